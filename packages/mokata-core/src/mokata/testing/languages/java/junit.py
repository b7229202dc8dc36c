"""Classify failures in the JUnit reports of JVM test runners."""

import re
from xml.etree.ElementTree import Element

from mokata.testing.runner.failure_classification import FailureInfo, StackFrame
from mokata.testing.runner.junit_dialect import JUnitDialect
from mokata.testing.runner.sources import SourceCategory

_FRAME_PATTERN = re.compile(r"^[ \t]*at (?:\S*/)?([\w.$]+)\.[\w$<>]+\((\w+\.\w+):(\d{1,9})\)", re.M)
_FIXTURE_PATTERN = re.compile(r"@(?:Before|After)\w*\b")


class JvmDialect(JUnitDialect):
    extensions = (".java", ".kt", ".groovy", ".scala")
    has_class_paths = True
    is_file_a_class = True

    def parse_frames(self, trace: str) -> tuple[StackFrame, ...]:
        frames, paths = [], self.sources.list_files(*self.extensions)
        for owner, name, line in _FRAME_PATTERN.findall(trace.partition("\nCaused by")[0])[:100]:
            tail = "/".join(["", *owner.split(".")[:-1], name])
            files = (path for path in paths if f"/{path}".endswith(tail))
            if not owner.startswith(("java.", "jdk.", "org.junit.")) and (file := next(files, "")):
                frames.append(StackFrame(self.sources.get_absolute_path(file), int(line)))
        return tuple(reversed(frames))

    def is_caused_by_test(self, element: Element, frames: tuple[StackFrame, ...]) -> bool:
        """Return whether the test method throws unconditionally."""
        code = self._read_method_prefix(frames[-1]) if frames else ""
        return "throw " in code.rpartition("\n")[2] and not re.search(r"\b(?:if|catch)\b", code)

    def is_in_fixture(self, failure: FailureInfo) -> bool:
        code = self._read_method_prefix(failure.frames[0]) if failure.frames else ""
        return bool(_FIXTURE_PATTERN.match(code))

    def _read_method_prefix(self, frame: StackFrame) -> str:
        """Return a test method's text, from its annotation to the line of `frame`."""
        if self.sources.get_category(frame.file) is not SourceCategory.TESTS:
            return ""
        lines = self.sources.read_lines(self.sources.get_relative_path(frame.file))
        text = "\n".join(lines[: frame.line])
        annotations = list(re.finditer(r"@(?:Before|After|\w{0,20}Test)", text))
        return text[annotations[-1].start() :] if annotations else ""
