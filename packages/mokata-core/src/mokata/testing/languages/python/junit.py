"""Classify failures in the JUnit reports of Python test runners."""

import re
from xml.etree.ElementTree import Element

from mokata.testing.languages.python.import_errors import FailedImport, diagnose_python_import
from mokata.testing.runner.failure_classification import (
    CaseVerdict,
    FailureInfo,
    FailureKind,
    StackFrame,
)
from mokata.testing.runner.junit_dialect import JUnitDialect
from mokata.testing.runner.load_errors import LoadError, build_load_error_results
from mokata.testing.runner.results import CaseResult

_FRAME_PATTERN = re.compile(r'^(?:[ \t]*File "([^"\n]+)", line |(\S[^\n:]*\.py):)(\d{1,9})', re.M)
_ERROR_PATTERN = re.compile(r"^(?:E +)?(\w{0,60}(?:Error|Exception)): (.*)", re.MULTILINE)


class PythonDialect(JUnitDialect):
    extensions = (".py",)
    has_class_paths = True

    def build_file_results(self, path: str, verdict: CaseVerdict, trace: str) -> list[CaseResult]:
        if not verdict.is_red:
            return super().build_file_results(path, verdict, trace)
        names = frozenset(re.findall(r"(?:import name|module named) '([\w.]+)'", trace))
        return build_load_error_results(self.sources, [path], [LoadError(verdict, names)])

    def parse_failure(self, element: Element, message: str, trace: str) -> FailureInfo:
        errors = _ERROR_PATTERN.findall(f"{message}\n{trace}")
        kind, text = errors[-1] if errors else ("", "")
        summary, quoted = f"{kind}: {text}", re.findall(r"'([\w.]+)'", text)
        if kind == "ModuleNotFoundError" and quoted:
            failed = FailedImport(quoted[0], self._find_module(quoted[0].rpartition(".")[0]))
            return FailureInfo(diagnose_python_import(failed, self.sources)[0], summary)
        if kind == "ImportError" and len(quoted) > 1:
            owners = self._find_module(quoted[1])
        elif kind == "AttributeError" and quoted and quoted[0] != "NoneType":
            owners = self._find_module(quoted[0]) or self._find_class(quoted[0])
        else:
            return super().parse_failure(element, message, trace)
        frames = self.parse_frames(trace)
        return FailureInfo(FailureKind.MEMBER, summary, frames, owners, is_caused_by_test=True)

    def parse_frames(self, trace: str) -> tuple[StackFrame, ...]:
        return tuple(StackFrame(a or b, int(line)) for a, b, line in _FRAME_PATTERN.findall(trace))

    def list_error_types(self, trace: str) -> list[str]:
        return [name for name, _ in _ERROR_PATTERN.findall(trace)]

    def is_caused_by_test(self, element: Element, frames: tuple[StackFrame, ...]) -> bool:
        return False

    def _find_module(self, name: str) -> tuple[str, ...]:
        stems = [root + name.replace(".", "/") for root in self.sources.import_roots if name]
        paths = (stem + suffix for stem in stems for suffix in (".py", "/__init__.py"))
        return tuple(map(self.sources.get_absolute_path, filter(self.sources.exists, paths)))

    def _find_class(self, name: str) -> tuple[str, ...]:
        pattern = re.compile(rf"\bclass {re.escape(name)}\b")
        return tuple(
            self.sources.get_absolute_path(path)
            for path in self.sources.list_files(".py")
            if pattern.search(self.sources.read_text(path))
        )
