"""Classify failures in the JUnit reports of JavaScript test runners."""

from xml.etree.ElementTree import Element

from mokata.testing.languages.javascript.failures import JavaScriptFailureClassifier
from mokata.testing.languages.javascript.import_resolver import MODULE_EXTENSIONS
from mokata.testing.languages.javascript.load_errors import JavaScriptLoadErrorFinder
from mokata.testing.runner.failure_classification import CaseVerdict
from mokata.testing.runner.junit_dialect import JUnitDialect, read_failure_text
from mokata.testing.runner.load_errors import build_load_error_results
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.results import CaseResult
from mokata.testing.runner.sources import ProjectSources


class JavaScriptDialect(JUnitDialect):
    extensions = MODULE_EXTENSIONS

    def __init__(self, sources: ProjectSources, state: ParseState) -> None:
        super().__init__(sources, state)
        self._classifier = JavaScriptFailureClassifier(sources, state.loaded_files)

    def classify_element(self, path: str, element: Element, is_entire_file: bool) -> CaseVerdict:
        message, trace = read_failure_text(element)
        return self._classifier.classify_error(path, trace.strip() or message)

    def build_file_results(self, path: str, verdict: CaseVerdict, trace: str) -> list[CaseResult]:
        if not trace:
            return super().build_file_results(path, verdict, trace)
        errors = JavaScriptLoadErrorFinder(self._classifier).find_load_errors(path, trace)
        return build_load_error_results(self.sources, [path], errors)
