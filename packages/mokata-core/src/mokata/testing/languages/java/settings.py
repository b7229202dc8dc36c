"""The test settings of Maven and Gradle."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from mokata.testing.analysis.setting_values import (
    RunnerSetting,
    SettingsReaders,
    parse_lines_as_setting,
)
from mokata.testing.languages.c_family.normalizer import SyntaxRules, TokenNormalizer
from mokata.testing.languages.c_family.tokens import Token, list_word_tokens, walk_tokens
from mokata.testing.languages.java.syntax_rules import JavaLexer

_TEST_PROPERTY_PATTERN = re.compile(
    r"skip\w*(Tests?|ITs)|maven\.test\..*|surefire\.(?!.*version).*|test|(excludedG|g)roups"
)


def parse_pom_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the Surefire and Failsafe configuration, test properties and modules of pom.xml."""
    try:
        project = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise ValueError(error) from error
    for element in project.iter():
        element.tag = element.tag.rpartition("}")[2]
    for plugin in project.iter("plugin"):
        name = (plugin.findtext("artifactId") or "").strip()
        if name in ("maven-surefire-plugin", "maven-failsafe-plugin"):
            parts = [*plugin.findall("configuration/*"), *plugin.findall("executions")]
            yield from (
                RunnerSetting(f"{name}.{part.tag}", _serialize_element(part)) for part in parts
            )
    properties = [
        node
        for node in project.findall(".//properties/*")
        if _TEST_PROPERTY_PATTERN.fullmatch(node.tag)
    ]
    path_tags = ("testSourceDirectory", "testExcludes", "testIncludes")
    for element in [*properties, *(node for tag in path_tags for node in project.iter(tag))]:
        yield RunnerSetting(element.tag, _serialize_element(element))
    for module in project.iter("module"):
        yield RunnerSetting(f"module {_serialize_element(module)}", "built", is_safe_to_add=True)


def _serialize_element(element: ElementTree.Element) -> str:
    inner = "".join(f"<{child.tag}>{_serialize_element(child)}</{child.tag}>" for child in element)
    return " ".join((element.text or "").split()) + inner


def parse_gradle_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the statements that configure a Gradle test task."""
    for code in _iter_test_statements(JavaLexer(text).read_tokens()):
        for group in walk_tokens(code):
            lines = _split_lines(group.items)
            group.items = [
                token
                for line in lines
                if line[0].text not in ("testLogging", "reports", "finalizedBy")
                for token in line
            ]
        yield RunnerSetting(
            "test",
            TokenNormalizer(SyntaxRules(), code).normalize(code),
            text[code[0].start : code[-1].end],
        )


def _iter_test_statements(items: list[Token]) -> Iterator[list[Token]]:
    for line in _split_lines(items):
        block = line[-1] if line[-1].text == "{" else None
        header = line[:-1] if block else line
        names = {
            *list_word_tokens(header),
            *(token.text.strip("'\"") for token in walk_tokens(header)),
        }
        is_test_task = line[0].text in ("test", "tasks", "gradle") and names & {"test", "Test"}
        if is_test_task and "register" not in names:
            yield line
        elif block and line[0].text != "dependencies":
            yield from _iter_test_statements(block.items)


def _split_lines(items: list[Token]) -> list[list[Token]]:
    lines: list[list[Token]] = []
    for token in items:
        if not lines or (token.newline and token.text not in (".", "{")):
            lines.append([])
        lines[-1].append(token)
    return lines


JAVA_SETTINGS_READERS = SettingsReaders(
    {
        r"pom\.xml": parse_pom_settings,
        r"build\.gradle(\.kts)?": parse_gradle_settings,
        r"junit-platform\..*|maven\.config": parse_lines_as_setting,
    }
)
