import random
import subprocess
import sys
from pathlib import Path

import pytest

from mokata.testing.analysis.compare import compare_suites
from mokata.testing.registry import apply_inline_tests, build_suite, has_same_production_code

TOKENS_BY_PATH = {
    "test/test_a.py": "def test_a class TestA @pytest.mark.parametrize pytest.fixture import from "
    "test_a * as for in if else assert lambda self f\"{ }\" ''' type del setattr \n\t",
    "test/a.test.tsx": "it describe .each .only import export from const function class default "
    "require './a.test' module.exports for of forEach => ` ${ <a> </a> / as new return ? t.test",
    "a/a_test.go": "package import func TestA var const type struct iota for range if := t.Run ` _",
    "tests/a.rs": "#[test] #[cfg(test)] #![cfg(a)] # fn mod use super :: * impl for in let const "
    "static match => | ! macro_rules 'a r#\" #[case] as /*",
    "test/ATest.java": "import static class ATest extends @Test @ValueSource @MethodSource @Nested "
    '@CsvSource @ void return for -> interface enum """ textBlock List.of final',
    "pyproject.toml": "[tool.pytest] [tool.poe.tasks] addopts test",
    "tox.ini": "[pytest] [testenv] commands addopts",
    "package.json": '"scripts" "test" "jest"',
    "vite.config.ts": "test alias const",
    "Makefile": "test $(A) A \n\t ifeq",
    "pom.xml": "<a> </a> <module/>",
    "build.gradle": "test tasks",
    "test/__snapshots__/a.test.tsx.snap": "exports[`a`] `",
}
COMMON_TOKENS = ["a", "b", "'a'", '"b"', "1", "\n", "\n ", "\0", "\udc80", *".,;:=<>+"]


def generate_source(rng, tokens, depth=3):
    if not depth or rng.random() < 0.5:
        return rng.choice(tokens)
    sequence = " ".join(generate_source(rng, tokens, depth - 1) for _ in range(rng.randint(0, 8)))
    return rng.choice(["%s", "%s", "(%s)", "[%s]", "{%s}"]) % sequence


def run_all_analyses(path, before, after):
    base, head = (build_suite([path], {path: text}.get) for text in (before, after))
    for test in base.list_tests(path):
        base.collect_used_names(test)
        assert base.compute_signature(path, test.names).is_compatible_with(
            base.compute_signature(path, test.names)
        )
    assert base.compute_signature(path, ("missing",)) is not None
    assert compare_suites(base, build_suite([path], {path: before}.get), [path]).differences == ()
    compare_suites(base, head, [path])
    if path.endswith(".rs"):
        has_same_production_code(path, before, after)
        apply_inline_tests(path, before, after)


@pytest.mark.parametrize("path", TOKENS_BY_PATH)
def test_random_source_is_analyzed_and_equals_itself(path, rounds=100):
    rng, tokens = random.Random(1), [*TOKENS_BY_PATH[path].split(" "), *COMMON_TOKENS]
    for _ in range(rounds):
        run_all_analyses(path, generate_source(rng, tokens), generate_source(rng, tokens))


@pytest.mark.parametrize("path", list(TOKENS_BY_PATH)[:5])
@pytest.mark.parametrize(
    "fragment", ["(", "<a>", "`${", "/*", "'", 'f"{', "a.", "a+", "let ", "#["]
)
def test_deeply_repeated_tokens_are_analyzed(path, fragment):
    run_all_analyses(path, "test " + fragment * 2000, "")


def test_syntax_fallback_terminates_on_an_unparsable_line():
    run_all_analyses("test/test_a.py", "@pytest.fixture\ndfe 'a'():\n    pass", "")


def test_a_definition_named_as_a_wildcard_is_no_import():
    run_all_analyses("tests/a.rs", "fn *() {} #[test] fn a() { b() }", "")


def test_imports_and_bases_may_form_cycles():
    files = {
        "tests/test_a.py": "from test_b import *\nfrom test_b import B, x\n"
        "class TestA(B):\n    def test_a(self): x()",
        "tests/test_b.py": "from test_a import *\nfrom test_a import TestA, x\nclass B(TestA): ...",
    }
    assert build_suite(files, files.get).compute_signature("tests/test_a.py", ("TestA", "test_a"))


def test_a_real_formatter_changes_none_of_these_tests():
    paths = {f"tests/{file.name}": file for file in Path(__file__).parent.glob("test_*.py")}
    base = {path: file.read_text(encoding="utf-8") for path, file in paths.items()}
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=30"]
    command += ["--config", "format.quote-style='single'", "-"]
    head = {
        path: subprocess.check_output(command, input=text, encoding="utf-8")
        for path, text in base.items()
    }
    assert head != base
    result = compare_suites(build_suite(base, base.get), build_suite(head, head.get), base)
    assert result.differences == result.added == ()
