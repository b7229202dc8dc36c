"""Parse the events that the shim writes for `cargo test`."""

import os
import posixpath
import re
from collections import Counter

from mokata.testing.languages.rust.compile_errors import RustErrorParser
from mokata.testing.languages.rust.module_paths import RustModuleResolver
from mokata.testing.runner import compile_errors as compiling
from mokata.testing.runner.failure_classification import (
    PASSED_VERDICT,
    CaseVerdict,
    FailureInfo,
    FailureKind,
    build_skipped_verdict,
    build_verdict,
    classify_failure,
)
from mokata.testing.runner.load_errors import CaseLocation, build_load_error_results
from mokata.testing.runner.parse_state import ParseState, ProbeEvent
from mokata.testing.runner.results import Outcome
from mokata.testing.runner.sources import ProjectSources

_HEADER_PATTERN = re.compile(r"^ {3,5}(?:Running|Doc-tests) (.*)$", re.MULTILINE)
_BLOCK_PATTERN = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_STATUS_PATTERN = re.compile(r"\btest (\S[^\n]{0,500}?) \.\.\. (?:(ignored)(?:, ([^\n]*))?)?")
_MODE_PATTERN = re.compile(r" - (?:should panic|compile fail|compile)$")
_DOCTEST_PATTERN = re.compile(r"(.+?) - (.*?) ?\(line (\d{1,9})\)")
_UNKNOWN_NAME_PATTERN = re.compile(r"E0(?:425|432|433|599)")
_PANIC_PATTERN = re.compile(r"panicked at (?:'.*', )?([^\n]+?):(\d{1,9}):\d+:?\n?")


def parse_cargo_events(text: str, sources: ProjectSources, state: ParseState) -> None:
    """Add the results in the probe file content `text` to `state`."""
    events = state.load_events(text, "cargo")
    calls = [event for event in events if event["event"] == "cargo"]
    parser = _EventParser(
        sources, state, [message for call in calls for message in call["messages"]]
    )
    for call in calls:
        _, *sections = _HEADER_PATTERN.split(call["output"])
        for header, section in zip(sections[::2], sections[1::2], strict=True):
            for block in _BLOCK_PATTERN.split(section)[1:]:
                parser.parse_block(header, block)
    parser.handle_compile_errors()


class _EventParser:
    def __init__(
        self, sources: ProjectSources, state: ParseState, messages: list[ProbeEvent]
    ) -> None:
        self.sources = sources
        self.state = state
        self.messages = messages
        self.modules = RustModuleResolver(sources)
        self.artifacts = [
            message for message in messages if message["reason"] == "compiler-artifact"
        ]
        self.doctest_counts: Counter[tuple[str, str]] = Counter()
        state.loaded_files += (
            message["target"]["src_path"]
            for message in self.artifacts
            if "path+" in message["package_id"]
        )

    def parse_block(self, header: str, text: str) -> None:
        listing, *details = re.split(r"^(?:failures|successes):$", text, maxsplit=1, flags=re.M)
        if "\ntest result: " not in text:
            self.state.mark_incomplete(f"the tests of {header.partition(' (')[0]} ended early")
            return
        summary = text.rpartition("\nfailures:\n")[2] if "\nfailures:\n" in text else ""
        failed = set(re.findall(r"^ {4}(\S.*)$", summary.partition("\ntest result: ")[0], re.M))
        parts = re.split(r"^---- (.+) stdout ----$", "".join(details), flags=re.MULTILINE)
        outputs = dict(zip(parts[1::2], parts[2::2], strict=True))
        root = self._find_crate_root(header)
        statuses = sorted(
            _STATUS_PATTERN.findall(listing), key=lambda status: _get_doctest_line(status[0])
        )
        for raw_name, ignored, reason in statuses:
            name = _MODE_PATTERN.sub("", raw_name)
            location = self._locate_test(root, name)
            verdict = build_skipped_verdict(reason) if ignored else PASSED_VERDICT
            if name in failed:
                # the last output includes the list of failures
                output = outputs.get(name, "")
                verdict = self._classify_output(
                    output.rpartition("\nfailures:\n")[0] or output, location
                )
            self.state.results.append(location.build_result(verdict))

    def _find_crate_root(self, header: str) -> str:
        """Return the root file of the crate that `header` names."""
        for artifact in self.artifacts:
            program, target = artifact.get("executable"), artifact["target"]
            is_doctest_target = target.get("doctest") and target["name"].replace("-", "_") == header
            if is_doctest_target or (program and os.path.basename(program) in header):
                return self.sources.get_relative_path(target["src_path"])
        return ""

    def _locate_test(self, root: str, name: str) -> CaseLocation:
        doctest = _DOCTEST_PATTERN.match(name)
        if not doctest:
            return self.modules.locate_test(root, name.split("::"))
        path, item = self.modules.resolve_path(root, doctest[1]), f"{doctest[2]} (doctest)".strip()
        # A doctest's name holds its line, which would change its id with every edit above it.
        self.doctest_counts[path, item] += 1
        count = self.doctest_counts[path, item]
        return CaseLocation(path, (item,), str(count) if count > 1 else "", int(doctest[3]))

    def _classify_output(self, output: str, location: CaseLocation) -> CaseVerdict:
        panic = _PANIC_PATTERN.search(output)
        message = (output[panic.end() :] if panic else output).partition("note: run with")[0]
        message = message.partition("stack backtrace:")[0]
        if "Couldn't compile the test" in output and not _UNKNOWN_NAME_PATTERN.search(output):
            return classify_failure(FailureInfo(FailureKind.TYPO, message), self.sources)
        is_placeholder = message.startswith(("not yet implemented", "not implemented"))
        if panic and is_placeholder and self._is_line_in_test(location, panic[1], int(panic[2])):
            return classify_failure(
                FailureInfo(FailureKind.ERROR, message, is_caused_by_test=True), self.sources
            )
        return build_verdict(Outcome.FAILED, "", message)

    def _is_line_in_test(self, location: CaseLocation, file: str, line: int) -> bool:
        """Return whether `line` of `file` belongs to the test at `location`."""
        return location.path.endswith(file.replace("\\", "/")) and any(
            test.first_line <= min(location.line, line)
            and max(location.line, line) <= test.last_line
            for test in self.sources.suite.list_tests(location.path)
        )

    def handle_compile_errors(self) -> None:
        by_root: dict[str, list[ProbeEvent]] = {}
        for message in self.messages:
            if message["reason"] == "compiler-message" and message["message"]["level"] == "error":
                root = self.sources.get_relative_path(message["target"]["src_path"])
                by_root.setdefault(root, []).append(message)
        reported = {result.path for result in self.state.results if "doctest" not in result.id}
        for root, messages in by_root.items():
            package = self.sources.get_relative_path(messages[0]["manifest_path"]).removesuffix(
                "Cargo.toml"
            )
            errors = RustErrorParser(self.sources, self.modules, root, package).parse_errors(
                messages
            )
            files = self.modules.list_crate_files(root)
            if not all(error.is_in_tests for error in errors):
                files = [
                    path for path in self.sources.list_files(".rs") if path.startswith(package)
                ]
            paths = [path for path in files if path not in reported and self._has_tests(path, root)]
            reported.update(paths)
            causes = [compiling.convert_compile_error(error, self.sources) for error in errors]
            if not causes:
                self.state.mark_incomplete(f"{root or 'a dependency'} does not compile")
                continue
            self.state.results += build_load_error_results(self.sources, paths, causes)

    def _has_tests(self, path: str, root: str) -> bool:
        is_test_target = path == root and posixpath.basename(posixpath.dirname(path)) == "tests"
        return is_test_target or bool(re.search(r"#\[[\w:]*test\b", self.sources.read_text(path)))


def _get_doctest_line(name: str) -> int:
    doctest = _DOCTEST_PATTERN.match(name)
    return int(doctest[3]) if doctest else 0
