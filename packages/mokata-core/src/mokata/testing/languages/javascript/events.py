"""Parse the events that the probes write from inside Jest, Vitest or `node --test`."""

import re

from mokata.testing.languages.javascript.failures import JavaScriptFailureClassifier
from mokata.testing.languages.javascript.load_errors import JavaScriptLoadErrorFinder
from mokata.testing.runner.failure_classification import (
    PASSED_VERDICT,
    UNEXPECTED_PASS_VERDICT,
    CaseVerdict,
    build_overridden_verdict,
    build_skipped_verdict,
    build_xfail_verdict,
)
from mokata.testing.runner.load_errors import CaseLocation, build_load_error_results
from mokata.testing.runner.parse_state import ParseState, ProbeEvent
from mokata.testing.runner.results import CaseResult
from mokata.testing.runner.sources import ProjectSources

_PROCESS_EXIT_PATTERN = re.compile(
    r"process\.exit|worker (?:encountered|process)|child process exc"
)
_LITERAL_TITLE_PATTERN = re.compile(
    r"""\b(?:it|test|describe|suite)(?:\.\w+){0,3}\(\s*['"`]([^'"`\n]*)"""
)


def parse_javascript_events(text: str, sources: ProjectSources, state: ParseState) -> None:
    """Add the results in the probe file content `text` to `state`."""
    events = state.load_events(text, "the Node process")
    sources.test_files.update(
        sources.get_relative_path(event["file"]) for event in events if "file" in event
    )
    parser = _EventParser(sources, state)
    for event in events:
        parser.handle_event(event)


class _EventParser:
    def __init__(self, sources: ProjectSources, state: ParseState) -> None:
        self.sources = sources
        self.state = state
        self.classifier = JavaScriptFailureClassifier(sources, state.loaded_files)
        self.titles: dict[str, dict[str, int]] = {}

    def handle_event(self, event: ProbeEvent) -> None:
        path = self.sources.get_relative_path(event.get("file", ""))
        match event["event"]:
            case "tests":
                self._handle_tests(path, event["tests"])
            case "unloaded":
                self._handle_load_failure(path, event["error"])
            case "file":
                self._handle_file_result(path, event)
            case "end":
                self.state.mark_incomplete(event.get("stopped", ""))

    def _handle_tests(self, path: str, tests: list[ProbeEvent]) -> None:
        for test in tests:
            if test.get("status") == "undeclared":
                self._handle_load_failure(path, test["error"], tuple(test["names"]))
            elif "status" in test:
                self.state.results.append(self._build_result(path, test))

    def _handle_file_result(self, path: str, event: ProbeEvent) -> None:
        """Node reports a file as a test when it ran none, or when its process failed."""
        if path in self.titles:
            self.state.mark_incomplete(f"the process of {path} failed outside its tests")
        elif event["failed"] and "Error" in event["error"]:
            self._handle_load_failure(path, event["error"])
        elif event["failed"] or self.sources.suite.list_tests(path):
            self.state.mark_incomplete(f"the process of {path} ended before it ran a test")

    def _handle_load_failure(self, path: str, error: str, container: tuple[str, ...] = ()) -> None:
        if _PROCESS_EXIT_PATTERN.search(error[:300]):
            self.state.mark_incomplete(f"the process of {path} ended early")
        elif "must contain at least one test" not in error[:300]:
            causes = JavaScriptLoadErrorFinder(self.classifier).find_load_errors(path, error)
            self.state.results += build_load_error_results(self.sources, [path], causes, container)

    def _build_result(self, path: str, test: ProbeEvent) -> CaseResult:
        names, case = tuple(test["names"]), test.get("case", "")
        titles = self._get_literal_titles(path)
        line = titles.get(names[-1], 0)
        # Parsing is slow, and only a title that is made at run time needs it.
        is_dynamic = not all(name in titles for name in names)
        if is_dynamic and (located := self.sources.suite.locate_test(path, names)):
            dynamic_title = " ".join(name for name in names if name not in located.names)
            names, case, line = (
                located.names,
                "/".join(filter(None, (dynamic_title, case))),
                located.first_line,
            )
        return CaseLocation(path, names, case, line).build_result(self._get_verdict(path, test))

    def _get_literal_titles(self, path: str) -> dict[str, int]:
        """Map each literal title in `path` to its line, or to 0 if it occurs more than once."""
        if path not in self.titles:
            text, titles = self.sources.read_text(path), self.titles.setdefault(path, {})
            line, position = 1, 0
            for match in _LITERAL_TITLE_PATTERN.finditer(text):
                line, position = line + text.count("\n", position, match.start()), match.start()
                titles[match[1]] = 0 if match[1] in titles else line
        return self.titles[path]

    def _get_verdict(self, path: str, test: ProbeEvent) -> CaseVerdict:
        match test["status"]:
            case "passed" if test.get("rawFailure"):
                return build_overridden_verdict(test["rawFailure"])
            case "passed":
                return PASSED_VERDICT
            case "skipped":
                return build_skipped_verdict()
            case "xfailed":
                return build_xfail_verdict()
        error = test.get("error") or ""
        if "process.exit unexpectedly called" in error[:100]:
            self.state.mark_incomplete(f"a test of {path} called process.exit")
        if re.search(r"Failing test passed|Expect test to fail", error[:100]):
            return UNEXPECTED_PASS_VERDICT
        return self.classifier.classify_error(path, error, is_in_hook=test.get("hook", False))
