"""Find the source text that names a data file, and what a test that names one exercises."""

import posixpath
import re
import sys
from collections.abc import Container

from mokata.languages import JAVASCRIPT, PYTHON
from mokata.testing.analysis.suite import LocatedTest, ParsedSuite

_EXTERNAL_CALL_PATTERN = re.compile(
    r"(?i)subprocess|child_process|popen|^system$|^exec|^spawn|^run(py|ner)?$|import_module"
    r"|client|^requests?$|^fetch$|^https?x?$|urllib|socket|^page$|browser|pytester"
)


def contains_file_name(text: str, path: str) -> bool:
    """Return whether `text` contains the base name of `path` as a complete name."""
    name = posixpath.basename(path)
    return name in text and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text))


def has_file_import(text: str, path: str) -> bool:
    """Return whether JavaScript `text` imports `path`, so that the runner reads it."""
    name = re.escape(posixpath.basename(path))
    return bool(re.search(rf"""\b(from|import|require)[\s(]*["'][^"'\n]*/{name}["'?]""", text))


def contains_directory_literal(text: str, path: str) -> bool:
    """Return whether a string literal in `text` ends in the directory of `path`, or globs it."""
    name = posixpath.basename(posixpath.dirname(path))
    pattern = rf"""["'`/\\]{re.escape(name)}([/\\]*["'`]|[/\\]+[*{{$%])"""
    return bool(name) and name in text and bool(re.search(pattern, text))


def contains_relative_directories(text: str, source_path: str, path: str) -> bool:
    """Return whether `text` names each directory between `source_path` and `path`."""
    relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{source_path}"))
    return all(name in text for name in relative.split("/")[:-1] if name != "..")


def uses_data_file(suite: ParsedSuite, test: LocatedTest, path: str) -> bool:
    """Return whether a string literal of `test` or its support names `path` or its directory."""
    literals = " ".join(
        f'"{text}"' for unit in suite.get_dependencies(test).origins for text in unit.strings
    )
    return contains_file_name(literals, path) or contains_directory_literal(literals, path)


def has_production_import(
    suite: ParsedSuite, test: LocatedTest, module_names: Container[str]
) -> bool:
    """Return whether `test` imports production code.

    `module_names` has the stem of each production file and the names of its directories.
    """
    if not test.path.endswith(PYTHON.extensions + JAVASCRIPT.extensions):
        return True  # The test shares a package with product code, and needs no import.
    dependencies, analyzer = suite.get_dependencies(test), suite.tree.get_analyzer(test.path)
    for unit in dependencies.origins:
        origin = unit
        while parent := dependencies.origins[origin]:
            origin = parent
        if origin.file.path != test.path:
            continue  # An autouse fixture of conftest.py says nothing about this test.
        for link in unit.links:
            names = re.findall(r"[\w-]+", link.specifier or link.module) or [link.member]
            is_stdlib = test.path.endswith(".py") and names[0] in sys.stdlib_module_names
            is_external = is_stdlib or link.module.startswith("node:") or names[-1] == "json"
            is_project_module = not is_external and any(name in module_names for name in names)
            if is_project_module and not analyzer.resolve_import(unit, link):
                return True
    return False


def has_external_call(suite: ParsedSuite, test: LocatedTest) -> bool:
    """Return whether `test` may call production code via a process, client or dynamic import."""
    return any(map(_EXTERNAL_CALL_PATTERN.search, suite.collect_used_names(test)))
