"""The settings of npm scripts, Jest, Vitest and Mocha."""

import json
import re
from collections.abc import Iterator

from mokata.testing.analysis.setting_values import (
    RunnerSetting,
    SettingsReaders,
    build_json_setting,
    get_nested_table,
    parse_lines_as_setting,
)
from mokata.testing.languages.c_family.normalizer import TokenNormalizer, canonicalize_tokens
from mokata.testing.languages.c_family.tokens import (
    EMPTY_TOKEN,
    Token,
    get_token,
    list_word_tokens,
    split_tokens,
    walk_tokens,
)
from mokata.testing.languages.javascript.lexer import JavaScriptLexer
from mokata.testing.languages.javascript.syntax_rules import (
    VARIABLE_KEYWORDS,
    JavaScriptSyntaxRules,
)

_IGNORED_KEY_PATTERN = re.compile(
    r"(collectC|c)overage\w*|reporters?|verbose|silent|displayName|watch\w*|cache\w*|outputFile"
    r"|maxWorkers|colors?|notify|\$schema"
)
_IGNORED_ARGUMENT_PATTERN = re.compile(r" --(coverage|verbose|colors?|silent)(?!\S)")


def parse_package_json_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the test scripts of package.json, the scripts they call, and runner options."""
    document = get_nested_table(json.loads(text))
    scripts = {
        name: str(command) for name, command in get_nested_table(document, "scripts").items()
    }
    reachable = ["test"]
    for name in reachable:  # The loop appends the called scripts.
        called = [f"pre{name}", f"post{name}", *re.findall(r"[\w:.-]+", scripts.get(name, ""))]
        reachable += [
            script
            for script in dict.fromkeys(called)
            if script in scripts and script not in reachable
        ]
    for name, command in scripts.items():
        if name in reachable or name.startswith("test:"):
            value = _IGNORED_ARGUMENT_PATTERN.sub("", " ".join(command.split()))
            yield RunnerSetting(f"scripts.{name}", value, is_safe_to_add=name not in reachable)
    for runner in ("jest", "vitest", "mocha", "ava"):
        yield from _iter_options(f"{runner}.", get_nested_table(document, runner))


def parse_json_config_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the options of a Jest or Mocha JSON configuration file."""
    yield from _iter_options("", get_nested_table(json.loads(text)))


def _iter_options(prefix: str, options: dict[str, object]) -> Iterator[RunnerSetting]:
    return (
        build_json_setting(prefix + key, value)
        for key, value in options.items()
        if not _IGNORED_KEY_PATTERN.fullmatch(key)
    )


def parse_script_config_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield a runner's configuration script as one setting, without its reporting options."""
    rules, tokens = _tokenize_config(text)
    code = [
        token
        for statement in rules.split_statements(tokens)
        if statement[0].text != "import"
        for token in statement
    ]
    if any(token.items for token in walk_tokens(code)):
        yield RunnerSetting("configuration", TokenNormalizer(rules, code).normalize(code), text)


def parse_vite_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the `test` and `alias` entries, and the constants that they use."""
    rules, tokens = _tokenize_config(text)
    entries = [
        entry
        for group in walk_tokens(tokens)
        if group.text == "{"
        for entry in split_tokens(group.items)
        if entry[0].text in ("test", "alias") and get_token(entry, 1).text == ":"
    ]
    used_names = {word for entry in entries for word in list_word_tokens(entry)}
    constants = [
        statement
        for statement in rules.split_statements(tokens)
        if statement[0].text in VARIABLE_KEYWORDS and get_token(statement, 1).text in used_names
    ]
    for code in [*entries, *constants]:
        if code[-1].text != "{" or code[-1].items:
            key = (code[1] if code[0].text in VARIABLE_KEYWORDS else code[0]).text
            yield RunnerSetting(
                key,
                TokenNormalizer(rules, code).normalize(code),
                text[code[0].start : code[-1].end],
            )


def _tokenize_config(text: str) -> tuple[JavaScriptSyntaxRules, list[Token]]:
    rules = JavaScriptSyntaxRules("config.ts")
    tokens = canonicalize_tokens(rules, JavaScriptLexer(text, jsx=False).read_tokens())
    for group in walk_tokens(tokens):
        if group.text == "{":
            entries = (
                entry
                for entry in split_tokens(group.items)
                if not _IGNORED_KEY_PATTERN.fullmatch(entry[0].text)
            )
            group.items = [
                token
                for entry in entries
                for token in (*entry, EMPTY_TOKEN.copy_with("operator", ","))
            ]
    return rules, tokens


JAVASCRIPT_SETTINGS_READERS = SettingsReaders(
    {
        r"package\.json": parse_package_json_settings,
        r"(jest\..*|\.mocharc)\.json": parse_json_config_settings,
        r"(jest\..*|ava\..*|vitest\.workspace|\.mocharc)\.[cm]?[jt]s": parse_script_config_settings,
        r"vite(st)?\..*\.[cm]?[jt]s": parse_vite_settings,
        r"\.mocharc.*|vitest\..*": parse_lines_as_setting,
    }
)
