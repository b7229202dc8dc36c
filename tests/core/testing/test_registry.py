"""Every row of the language registry has its code, and loads only when a file needs it."""

import subprocess
import sys

import pytest

from mokata.languages import ANALYZED_LANGUAGES, INDEXED_LANGUAGES
from mokata.testing.registry import build_suite, list_runners
from mokata_graph.languages import get_language


@pytest.mark.parametrize(("extension", "spec"), ANALYZED_LANGUAGES.items())
def test_extension_has_the_analyzer_of_its_language(extension, spec):
    analyzer = build_suite([], {}.get).tree.get_analyzer(f"a{extension}")
    assert type(analyzer).__module__ == f"mokata.testing.languages.{spec.name}.language"


@pytest.mark.parametrize(("extension", "spec"), INDEXED_LANGUAGES.items())
def test_extension_has_the_graph_module_of_its_language(extension, spec):
    assert type(get_language(f"a{extension}")).__module__ == f"mokata_graph.languages.{spec.name}"


def test_runners_have_distinct_event_extensions():
    extensions = [runner.event_extension for runner in list_runners() if runner.event_extension]
    assert sorted(extensions) == ["cargo", "go", "javascript", "python"]


def test_suite_imports_only_the_language_that_it_reads():
    script = """
import sys
from mokata.testing.registry import build_suite
assert build_suite(["test_a.py"], lambda path: "def test_a(): pass").list_tests("test_a.py")
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    prefix = "mokata.testing.languages."
    assert {name.split(".")[3] for name in modules if name.startswith(prefix)} == {"python"}
