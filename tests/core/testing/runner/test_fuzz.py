"""The result parsers neither crash nor hang on arbitrary runner output or probe events."""

import json
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mokata.testing.execution import junit
from mokata.testing.execution.collect import parse_probe_file
from mokata.testing.execution.run import RunnerJob
from mokata.testing.languages.go import events as go
from mokata.testing.languages.java import build_output as java
from mokata.testing.languages.javascript import events as javascript
from mokata.testing.languages.rust import events as cargo
from mokata.testing.registry import list_runners
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.sources import ProjectSources
from support.toolchains import build_test_module, load_suite, write_files

FILES = {
    "tests/test_a.py": build_test_module(a="pass"),
    "a.test.js": "import {a} from './a';\nit('a', () => { a.b(); });",
    "go.mod": "module shop",
    "a_test.go": "package a\nfunc TestA(t *testing.T) { x.Y() }",
    "src/lib.rs": "mod a;\n#[test]\nfn a() { b(); }",
    "src/test/java/ATest.java": "import b.C;\nclass ATest { @Test void a() {} }",
}
FRAGMENTS = [
    *FILES,
    *"\n\n :1()[]'\"`./\0\ud800a$-",
    *[": ", "2:3", "99999999999", "..", "\x1b[31m", "::"],
    *["TypeError: ", "SyntaxError: ", " is not a function", "Cannot find module '", "    at "],
    *[" - error TS2305: ", "file://", "module './a' does not provide an export named 'b'"],
    *["a_test.go:2:1: ", "undefined: ", "panic: ", "provides package ", "[build failed]", "TestA"],
    *["(type a has no field or method", "     Running ", "running 1 test\n", "test a ... "],
    *["\nfailures:\n", "\ntest result: ", "---- a stdout ----", "panicked at ", " (line 3)"],
    *["[ERROR] ", "src/test/java/ATest.java:[1,2] ", "\n  symbol: class ", "location: ", "ATest"],
    *["ModuleNotFoundError: ", "AttributeError: ", "tests.test_a.C", "package a does not exist"],
]
text_strategy = st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join)
KEYS = "event file tests names status fault gaps error output package cwd messages stopped"
EVENTS = "passed test tests unloaded skipped file build package cargo loaded end"
json_strategy = st.recursive(
    st.none() | st.integers() | st.sampled_from([*EVENTS.split(), *FILES]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=10,
)
fuzz_settings = settings(max_examples=150)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("fuzz"), FILES)
    return ProjectSources(RunnerJob(command="x", root=str(root), timeout=1), load_suite(root))


def serialize_events(*events):
    return "\n".join(map(json.dumps, [*events, {"event": "end", "stopped": ""}]))


def run_all_parsers(sources, text, short_text):
    """Pass `text` to each parser, in every field that holds a tool's free text."""
    state, root = ParseState(), sources.root
    test = {"names": [short_text], "status": "failed", "error": text}
    events = [{"event": "tests", "tests": [test]}, {"event": "unloaded", "error": text}]
    javascript.parse_javascript_events(
        serialize_events(*({**event, "file": "a.test.js"} for event in events)), sources, state
    )
    package = {"event": "package", "package": "shop", "cwd": root, "failed": True, "unfinished": []}
    build = {"event": "build", "cwd": root, "output": text}
    go.parse_go_events(
        serialize_events(
            {**package, "output": short_text, "tests": [[short_text, "fail", text]]}, build
        ),
        sources,
        state,
    )
    span = {
        "is_primary": True,
        "file_name": "src/lib.rs",
        "line_start": 3,
        "column_start": 10,
        "column_end": 11,
    }
    error = {
        "level": "error",
        "message": short_text,
        "rendered": text,
        "code": {"code": "E0425"},
        "spans": [span],
    }
    message = {
        "reason": "compiler-message",
        "message": error,
        "manifest_path": "Cargo.toml",
        "target": {"src_path": "src/lib.rs"},
    }
    output = f"     Running a\nrunning 1 test\n{text}\ntest result: "
    cargo.parse_cargo_events(
        serialize_events({"event": "cargo", "messages": [message], "output": output}),
        sources,
        state,
    )
    java.parse_build_output(text, sources, state)
    cases_xml = "".join(
        f"<testcase classname={quoteattr(owner)} name={quoteattr(short_text)}>"
        f"<error message={quoteattr(short_text)}>{escape(text)}</error></testcase>"
        for owner in ("ATest", "tests.test_a.C", "a.test.js", short_text)
    )
    with open(sources.get_absolute_path("report.xml"), "wb") as file:
        file.write(f"<testsuite>{cases_xml}</testsuite>".encode(errors="replace"))
    junit.read_junit_report(sources.get_absolute_path("report.xml"), sources, state)
    return state.results


@fuzz_settings
@given(text_strategy, text_strategy)
def test_any_tool_output_gives_results_with_one_line_details(sources, text, other):
    results = run_all_parsers(sources, text, other)
    assert results
    assert not any("\n" in result.detail for result in results)


@pytest.mark.parametrize(
    "fragment", [" ", "\n", "a", "a.", "a:1", "    at (", "test ", "'", "/a.go"]
)
def test_long_repetitive_output_is_read(sources, fragment):
    assert run_all_parsers(sources, fragment * 40_000, fragment * 2000)


@fuzz_settings
@given(
    st.sampled_from([runner for runner in list_runners() if runner.event_extension]),
    st.lists(json_strategy, max_size=4),
    text_strategy,
)
def test_corrupt_event_file_marks_the_run_incomplete(sources, runner, events, tail):
    state = ParseState()
    parse_probe_file(
        runner, "\n".join([*map(json.dumps, events), '{"event": "start"}', tail]), sources, state
    )
    assert state.stop_reason
