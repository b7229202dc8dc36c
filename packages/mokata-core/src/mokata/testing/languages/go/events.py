"""Parse the events that the shim writes for `go test`."""

import os
import posixpath
import re
from functools import cached_property

from mokata.testing.languages.go.compile_errors import GoErrorParser
from mokata.testing.runner.compile_errors import CompilerDiagnostic, convert_compile_error
from mokata.testing.runner.failure_classification import (
    PASSED_VERDICT,
    CaseVerdict,
    FailureInfo,
    FailureKind,
    StackFrame,
    build_missing_verdict,
    build_skipped_verdict,
    build_verdict,
    classify_failure,
)
from mokata.testing.runner.load_errors import (
    CaseLocation,
    LoadError,
    build_file_results,
    build_load_error_results,
)
from mokata.testing.runner.parse_state import ParseState, ProbeEvent
from mokata.testing.runner.results import Outcome
from mokata.testing.runner.sources import ProjectSources, SourceCategory

_TEST_PATTERN = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_FRAME_PATTERN = re.compile(r"^[ \t]+(\S[^\n]*\.go):(\d{1,9})\b(?!:)", re.MULTILINE)
_BUILD_FAILED_PATTERN = re.compile(r"\[(?:build|setup) failed\]")


def parse_go_events(text: str, sources: ProjectSources, state: ParseState) -> None:
    """Add the results in the probe file content `text` to `state`."""
    events = state.load_events(text, "go test")
    parser = _EventParser(sources, state)
    unbuilt = {
        event["package"]: event.get("culprit", "")
        for event in events
        if event["event"] == "package" and _BUILD_FAILED_PATTERN.search(event["output"])
    }
    for event in events:
        if event["event"] == "end":
            state.mark_incomplete(event["stopped"])
        elif event["event"] == "build":
            parser.handle_build(event, unbuilt)
        elif event["event"] == "package" and event["package"] not in unbuilt:
            parser.handle_package(event)


class _EventParser:
    def __init__(self, sources: ProjectSources, state: ParseState) -> None:
        self.sources = sources
        self.state = state

    @cached_property
    def modules(self) -> dict[str, str]:
        """The directory of each module of the project, longest name first."""
        directories = {}
        for path in self.sources.list_files("go.mod"):
            if name := re.search(
                r'^module\s+"?([^\s"]+)', self.sources.read_text(path), re.MULTILINE
            ):
                directories[name[1]] = posixpath.dirname(path)
        return dict(sorted(directories.items(), key=lambda item: -len(item[0])))

    def get_package_directory(self, package: str, cwd: str) -> str:
        for name, directory in self.modules.items():
            if f"{package}/".startswith(f"{name}/"):
                return f"{directory}/{package[len(name) + 1 :]}".strip("/")
        return self.sources.get_relative_path(cwd)

    def register_test_files(self, directory: str) -> list[str]:
        absolute = self.sources.get_absolute_path(directory)
        names = sorted(os.listdir(absolute)) if os.path.isdir(absolute) else []
        paths = [posixpath.join(directory, name) for name in names if name.endswith("_test.go")]
        self.sources.test_files.update(paths)
        return paths

    def handle_build(self, event: ProbeEvent, unbuilt: dict[str, str]) -> None:
        """`unbuilt` maps each package that was not built to the one that failed, if Go names it."""
        output, cwd = event["output"], event["cwd"]
        if not output.strip():
            return
        errors = GoErrorParser(self.sources, self.modules).parse_errors(output, cwd)
        # Before Go 1.24, these lines were not events.
        printed_packages = re.findall(
            r"^FAIL\s+(\S+) \[(?:build|setup) failed", output, re.MULTILINE
        )
        causes = {
            self.get_package_directory(package, cwd): failed_package
            for package, failed_package in {
                **dict.fromkeys(printed_packages, ""),
                **unbuilt,
            }.items()
        } or {posixpath.dirname(error.path): "" for error in errors}
        for directory, failed_package in sorted(causes.items()):
            package_errors = self._find_load_errors(directory, failed_package, errors, event)
            paths = [
                p
                for p in self.register_test_files(directory)
                if _TEST_PATTERN.search(self.sources.read_text(p))
            ]
            if package_errors:
                self.state.results += build_load_error_results(self.sources, paths, package_errors)
            else:
                self.state.mark_incomplete(f"{directory or 'the package'} was not built")

    def _find_load_errors(
        self,
        directory: str,
        failed_package: str,
        errors: list[CompilerDiagnostic],
        event: ProbeEvent,
    ) -> list[LoadError]:
        if local_errors := [
            error for error in errors if posixpath.dirname(error.path) == directory
        ]:
            return [convert_compile_error(error, self.sources) for error in local_errors]
        if failed_package and f"{failed_package}: no non-test Go files" in event["output"]:
            return [
                LoadError(
                    build_missing_verdict(f"package {failed_package}"), frozenset({failed_package})
                )
            ]
        failed_directory = self.get_package_directory(failed_package, event["cwd"])
        return [
            convert_compile_error(error, self.sources)
            for error in errors
            if not error.is_in_tests
            and (not failed_package or posixpath.dirname(error.path) == failed_directory)
        ]

    def handle_package(self, event: ProbeEvent) -> None:
        files = self.register_test_files(self.get_package_directory(event["package"], event["cwd"]))
        locations = self._locate_tests(files)
        tests = event["tests"]
        parents = {name.rpartition("/")[0] for name, _, _ in tests}
        failed_parents = {name.rpartition("/")[0] for name, action, _ in tests if action == "fail"}
        outputs = {name: output for name, _, output in tests}
        for name, action, output in tests:
            test_name, _, case = name.partition("/")
            if name in parents and (action == "pass" or name in failed_parents):
                continue
            path, line = locations.get(test_name, (files[0] if files else event["package"], 0))
            verdict = self._get_verdict(action, output, outputs.get(test_name, ""))
            self.state.results.append(
                CaseLocation(path, (test_name,), case, line).build_result(verdict)
            )
        if event["unfinished"]:
            self.state.mark_incomplete(f"the process ended during {event['unfinished'][0]}")
        elif not tests:
            self._handle_empty_package(event, [path for path, _ in locations.values()])

    def _handle_empty_package(self, event: ProbeEvent, paths: list[str]) -> None:
        if event["failed"]:
            verdict = self._classify_panic(event["output"], is_in_fixture=True)
            for path in dict.fromkeys(paths):
                self.state.results += build_file_results(self.sources, path, verdict)
        elif paths and "no test" not in event["output"]:
            self.state.mark_incomplete(f"{event['package']} exited before it ran a test")

    def _locate_tests(self, files: list[str]) -> dict[str, tuple[str, int]]:
        locations = {}
        for path in files:
            for line_number, line in enumerate(self.sources.read_lines(path), 1):
                if (test := _TEST_PATTERN.match(line)) and test[1] != "TestMain":
                    locations[test[1]] = path, line_number
        return locations

    def _get_verdict(self, action: str, output: str, parent_output: str) -> CaseVerdict:
        if action == "pass":
            return PASSED_VERDICT
        message = re.sub(r"^[ \t]*--- (?:FAIL|SKIP).*", "", output, flags=re.MULTILINE)
        if action == "skip":
            return build_skipped_verdict(message)
        trace = output if message.strip() else parent_output
        if re.search(r"^panic: ", trace, re.MULTILINE):
            return self._classify_panic(trace)
        return build_verdict(Outcome.FAILED, "", message)

    def _classify_panic(self, output: str, is_in_fixture: bool = False) -> CaseVerdict:
        matches = reversed(_FRAME_PATTERN.findall(output))
        frames = tuple(StackFrame(file, int(line)) for file, line in matches)
        self.state.loaded_files += (frame.file for frame in frames if os.path.isabs(frame.file))
        panic = re.search(r"^panic: .*", output, re.MULTILINE)
        test_frames = [
            frame
            for frame in frames
            if self.sources.get_category(frame.file) is SourceCategory.TESTS
        ]
        path, line_number = (
            (self.sources.get_relative_path(test_frames[-1].file), test_frames[-1].line)
            if test_frames
            else ("", 0)
        )
        is_direct_panic = self.sources.read_line(path, line_number).startswith("\tpanic(")
        message = panic[0] if panic else output
        failure = FailureInfo(
            FailureKind.ERROR,
            message,
            frames,
            is_in_fixture=is_in_fixture,
            is_caused_by_test=is_direct_panic,
        )
        return classify_failure(failure, self.sources)
