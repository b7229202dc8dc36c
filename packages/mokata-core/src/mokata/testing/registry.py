"""Map each language of `mokata.languages` to its code, which is imported on first use.

The hook imports this module.
"""

lazy from collections.abc import Callable, Collection

from mokata.languages import ANALYZED_LANGUAGES, has_inline_tests
from mokata.records import Record
lazy from mokata.testing.analysis.language import ParsedTree, SourceAnalyzer
lazy from mokata.testing.analysis.setting_values import SettingsReaders
lazy from mokata.testing.analysis.suite import ParsedSuite
lazy from mokata.testing.languages.go import settings as go_settings
lazy from mokata.testing.languages.go.language import GoAnalyzer
lazy from mokata.testing.languages.go.runner import GoRunner
lazy from mokata.testing.languages.java import settings as java_settings
lazy from mokata.testing.languages.java.junit import JvmDialect
lazy from mokata.testing.languages.java.language import JavaAnalyzer
lazy from mokata.testing.languages.java.runner import JvmRunner
lazy from mokata.testing.languages.javascript import settings as javascript_settings
lazy from mokata.testing.languages.javascript.junit import JavaScriptDialect
lazy from mokata.testing.languages.javascript.language import JavaScriptAnalyzer
lazy from mokata.testing.languages.javascript.runner import NodeRunner
lazy from mokata.testing.languages.python import settings as python_settings
lazy from mokata.testing.languages.python.junit import PythonDialect
lazy from mokata.testing.languages.python.language import PythonAnalyzer
lazy from mokata.testing.languages.python.runner import PythonRunner
lazy from mokata.testing.languages.rust import inline_tests as rust_inline_tests
lazy from mokata.testing.languages.rust import settings as rust_settings
lazy from mokata.testing.languages.rust.language import RustAnalyzer
lazy from mokata.testing.languages.rust.runner import CargoRunner
lazy from mokata.testing.runner.interface import TestRunner
lazy from mokata.testing.runner.junit_dialect import JUnitDialect

# `Record` evaluates its annotations, so only an alias keeps these imports lazy.
type _AnalyzerLoader = Callable[[], type[SourceAnalyzer]]
type _SettingsLoader = Callable[[], SettingsReaders]
type _TextComparison = Callable[[str, str], bool]
type _TextMerge = Callable[[str, str], str]


class _Plugin(Record):
    load_analyzer: _AnalyzerLoader
    load_settings_readers: _SettingsLoader
    compare_production_code: _TextComparison = str.__eq__
    graft_inline_tests: _TextMerge = lambda base, _head: base


_PLUGINS = {
    "python": _Plugin(lambda: PythonAnalyzer, lambda: python_settings.PYTHON_SETTINGS_READERS),
    "javascript": _Plugin(
        lambda: JavaScriptAnalyzer, lambda: javascript_settings.JAVASCRIPT_SETTINGS_READERS
    ),
    "go": _Plugin(lambda: GoAnalyzer, lambda: go_settings.GO_SETTINGS_READERS),
    "rust": _Plugin(
        lambda: RustAnalyzer,
        lambda: rust_settings.RUST_SETTINGS_READERS,
        lambda before, after: rust_inline_tests.is_inline_test_change(before, after),  # noqa: PLW0108
        lambda base, head: rust_inline_tests.merge_inline_tests(base, head),  # noqa: PLW0108
    ),
    "java": _Plugin(lambda: JavaAnalyzer, lambda: java_settings.JAVA_SETTINGS_READERS),
}


def list_runners() -> list[TestRunner]:
    """Return every runner. In command detection, the earlier one wins a tie."""
    return [PythonRunner(), NodeRunner(), GoRunner(), CargoRunner(), JvmRunner()]


def list_junit_dialects() -> list[type[JUnitDialect]]:
    """Return the dialects that read more from a JUnit report than the base class does."""
    return [PythonDialect, JavaScriptDialect, JvmDialect]


def get_junit_dialect(path: str) -> type[JUnitDialect]:
    """Return the dialect in which reports describe the tests of `path`."""
    dialects = (dialect for dialect in list_junit_dialects() if path.endswith(dialect.extensions))
    return next(dialects, JUnitDialect)


def build_suite(paths: Collection[str], read: Callable[[str], str | None]) -> ParsedSuite:
    """`paths` are the tree's test code, support and data, and its files with inline tests."""
    return ParsedSuite(paths, read, _create_analyzer, _list_settings_readers)


def has_same_production_code(path: str, before: str, after: str) -> bool:
    """Return whether two versions of `path` differ in nothing but inline tests."""
    if not has_inline_tests(path):
        return before == after
    return _get_plugin(path).compare_production_code(before, after)


def apply_inline_tests(path: str, base: str, head: str) -> str:
    """Return the production code of `base` with the inline tests of `head`."""
    return _get_plugin(path).graft_inline_tests(base, head) if has_inline_tests(path) else base


def _get_plugin(path: str) -> _Plugin:
    return _PLUGINS[ANALYZED_LANGUAGES["." + path.rpartition(".")[2].lower()].name]


def _create_analyzer(language_name: str, tree: ParsedTree) -> SourceAnalyzer:
    return _PLUGINS[language_name].load_analyzer()(tree)


def _list_settings_readers() -> list[SettingsReaders]:
    return [plugin.load_settings_readers() for plugin in _PLUGINS.values()]
