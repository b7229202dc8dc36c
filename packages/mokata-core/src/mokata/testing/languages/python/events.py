"""Parse the events that the probe writes from inside pytest or unittest."""

import posixpath

from mokata.testing.analysis.language import is_under_directory
from mokata.testing.runner.failure_classification import (
    FALSE_FAILURE_VERDICT,
    UNEXPECTED_PASS_VERDICT,
    CaseVerdict,
    FailureInfo,
    FailureKind,
    StackFrame,
    build_overridden_verdict,
    build_skipped_verdict,
    build_xfail_verdict,
    classify_failure,
)
from mokata.testing.runner.load_errors import (
    CaseLocation,
    LoadError,
    build_file_results,
    build_load_error_results,
)
from mokata.testing.runner.parse_state import ParseState, ProbeEvent, iter_json_objects
from mokata.testing.runner.results import CaseResult, Outcome
from mokata.testing.runner.sources import ProjectSources, SourceCategory
lazy from mokata.testing.languages.python.import_errors import FailedImport, diagnose_python_import


def parse_python_events(text: str, sources: ProjectSources, state: ParseState) -> None:
    """Add the results in the probe file content `text` to `state`."""
    parser = _EventParser(sources, state)
    events = list(iter_json_objects(text))
    for event in events:
        if event["event"] in _HANDLERS:
            _HANDLERS[event["event"]](parser, event)
    kinds = [event["event"] for event in events]
    has_ended = kinds[-1:] == ["end"]
    # Loading tests is no evidence by itself: an unsupported runner may run them.
    state.is_recognized |= "loading" not in kinds or bool(state.results) or not has_ended
    if not has_ended:
        state.mark_incomplete("the Python process ended in the middle of the run")


class _EventParser:
    def __init__(self, sources: ProjectSources, state: ParseState) -> None:
        self.sources = sources
        self.state = state
        self.import_diagnoses: dict[object, tuple[FailureKind, str]] = {}

    def handle_passed(self, event: ProbeEvent) -> None:
        path = self._register_path(event)
        self.state.results += (
            CaseResult(path, tuple(names), case, Outcome.PASSED, "", line)
            for names, case, line in event["tests"]
        )

    def handle_test(self, event: ProbeEvent) -> None:
        location = CaseLocation(
            self._register_path(event), tuple(event["names"]), event["case"], event["line"]
        )
        self.state.results.append(location.build_result(self._get_verdict(event)))

    def handle_skipped(self, event: ProbeEvent) -> None:
        for path in self._list_affected_files(self._register_path(event)):
            verdict = build_skipped_verdict(event["reason"])
            self.state.results += build_file_results(self.sources, path, verdict)

    def handle_load_failure(self, event: ProbeEvent) -> None:
        if event["script"] and not self.sources.suite.list_tests(
            self.sources.get_relative_path(event["file"])
        ):
            return
        paths = self._list_affected_files(self._register_path(event))
        # During loading, assertions come from pytest itself, such as on a mismatched parameter
        # list.
        kind = event["fault"]["kind"].replace(FailureKind.ASSERTION, FailureKind.TYPO)
        verdict = self._classify_facts({**event["fault"], "kind": kind})
        causes = [
            LoadError(verdict, is_fatal=not verdict.is_red),
            *filter(None, map(self._parse_load_error, event["gaps"])),
        ]
        if not paths:
            self.state.mark_incomplete(
                f"{self._register_path(event) or 'a module'} does not load: {verdict.detail}"
            )
        container = tuple(name for name in event["within"] if name != "()")
        self.state.results += build_load_error_results(self.sources, paths, causes, container)

    def handle_end(self, event: ProbeEvent) -> None:
        self.state.mark_incomplete(event["stopped"])

    def handle_loaded_files(self, event: ProbeEvent) -> None:
        self.state.loaded_files += event["files"]

    def handle_shadowed_packages(self, event: ProbeEvent) -> None:
        self.state.shadowed_packages += map(tuple, event["pairs"])

    def _register_path(self, event: ProbeEvent) -> str:
        path = self.sources.get_relative_path(event["file"])
        is_known = path in self.sources.test_files
        if not is_known and self.sources.suite.tree.get_analyzer(path).is_collected(path):
            self.sources.test_files.add(path)
        return path

    def _list_affected_files(self, path: str) -> list[str]:
        """Return the test files that cannot load if `path` does not."""
        if posixpath.basename(path) in ("conftest.py", "__init__.py"):
            path = posixpath.dirname(path)
        elif posixpath.splitext(path)[1]:
            return [path]
        tree = self.sources.suite.tree
        return [
            other
            for other in sorted(tree.paths)
            if other.endswith(".py") and is_under_directory(other, path)
            if tree.get_analyzer(other).is_collected(other) and self.sources.suite.list_tests(other)
        ]

    def _get_verdict(self, event: ProbeEvent) -> CaseVerdict:
        match event["status"]:
            case "skipped":
                return build_skipped_verdict(event["reason"])
            case "xfailed":
                return build_xfail_verdict(event.get("reason", ""))
            case "xpassed":
                return UNEXPECTED_PASS_VERDICT
            case "false-failure":
                return FALSE_FAILURE_VERDICT
            case "overridden":
                return build_overridden_verdict(event["reason"])
        return self._classify_facts(event["fault"])

    def _parse_load_error(self, entry: ProbeEvent) -> LoadError | None:
        """Skip a red error in a helper: the helper's own entry identifies the tests
        more precisely.
        """
        path = self.sources.get_relative_path(entry["file"])
        frames = [
            file for file, _ in entry["fault"]["frames"] if self.sources.get_relative_path(file)
        ]
        is_in_helper = (
            frames[-1:] != [entry["file"]]
            and self.sources.get_category(frames[-1]) is SourceCategory.TESTS
        )
        verdict = self._classify_facts(entry["fault"])
        if path not in self.sources.test_files or (is_in_helper and verdict.is_red):
            return None
        return LoadError(
            verdict,
            frozenset(entry["names"]),
            path,
            entry["line"],
            entry["top"] and not verdict.is_red,
        )

    def _classify_facts(self, facts: ProbeEvent) -> CaseVerdict:
        frames = tuple(StackFrame(file, line) for file, line in facts["frames"])
        kind, message = facts["kind"], facts["message"]
        if kind == "import":
            kind, note = self._diagnose_import(facts, frames)
            message += f" ({note})" if note else ""
        elif kind == FailureKind.ERROR or message.startswith("Failed: "):
            # The runner refused to call the test, as pytest does with `async def` and no plugin.
            has_project_frame = any(self.sources.get_relative_path(frame.file) for frame in frames)
            kind = kind if has_project_frame else FailureKind.SETUP
        failure = FailureInfo(
            FailureKind(kind),
            message,
            frames,
            tuple(facts.get("owners", ())),
            is_in_fixture=facts.get("in_fixture", False),
            is_caused_by_test=facts.get("self_made", False),
        )
        return classify_failure(failure, self.sources)

    def _diagnose_import(
        self, facts: ProbeEvent, frames: tuple[StackFrame, ...]
    ) -> tuple[FailureKind, str]:
        importers = (
            frame.file
            for frame in frames
            if self.sources.get_category(frame.file) is SourceCategory.IMPLEMENTATION
        )
        owners, requested_names, search_path = (
            tuple(facts[key]) for key in ("owners", "attributes", "search")
        )
        failed = FailedImport(facts["name"], owners, requested_names, search_path, tuple(importers))
        if failed not in self.import_diagnoses:
            self.import_diagnoses[failed] = diagnose_python_import(failed, self.sources)
        return self.import_diagnoses[failed]


_HANDLERS = {
    "passed": _EventParser.handle_passed,
    "test": _EventParser.handle_test,
    "skipped": _EventParser.handle_skipped,
    "unloaded": _EventParser.handle_load_failure,
    "end": _EventParser.handle_end,
    "namesakes": _EventParser.handle_shadowed_packages,
    "loaded": _EventParser.handle_loaded_files,
}
