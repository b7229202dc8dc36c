"""Find every reason why a JavaScript file does not load. The runner names only the first."""

import re

from mokata.testing.languages.javascript.failures import (
    MAX_ERROR_LENGTH,
    NO_EXPORT_PATTERN,
    JavaScriptFailureClassifier,
)
from mokata.testing.languages.javascript.import_resolver import JS_IDENTIFIER_PATTERN, ScriptImport
from mokata.testing.runner.failure_classification import (
    FailureInfo,
    FailureKind,
    StackFrame,
    build_missing_verdict,
    classify_failure,
)
from mokata.testing.runner.load_errors import LoadError
from mokata.testing.runner.parse_state import strip_ansi_colors

_TYPE_ERROR_PATTERN = re.compile(
    r"^(?:\w*Error: )?(\S.{0,300}?)(?::(\d{1,9}):\d+ -|\((\d{1,9}),\d+\):) error TS(\d+): (.*)",
    re.MULTILINE,
)
_NO_MODULE_CODE = "2307"
_UNKNOWN_NAME_CODES = ("2304", "2552")
_NO_EXPORT_CODES = ("2305", "2459", "2614", "2724")
_REEXPORT_PATTERN = re.compile(r"export \*|\.\.\.require|exports = require")


class JavaScriptLoadErrorFinder:
    def __init__(self, classifier: JavaScriptFailureClassifier) -> None:
        self.classifier = classifier
        self.sources = classifier.sources
        self.lookup = classifier.lookup
        self.resolver = classifier.lookup.resolver

    def find_load_errors(self, path: str, error: str) -> list[LoadError]:
        """Return the load error in `error`, and those of the other imports of `path`."""
        error = strip_ansi_colors(error[:MAX_ERROR_LENGTH])
        if type_errors := [
            self._parse_type_error(path, *groups) for groups in _TYPE_ERROR_PATTERN.findall(error)
        ]:
            return type_errors
        failure = self.classifier.parse_failure(path, error)
        verdict = classify_failure(failure, self.sources)
        first = LoadError(
            verdict, self._find_affected_names(path, failure, error), is_fatal=not verdict.is_red
        )
        imported_files = (
            self.resolver.resolve_file(path, entry.specifier)
            for entry in self.lookup.get_imports(path)
        )
        test_files = (file for file in (path, *imported_files) if file in self.sources.test_files)
        return [
            first,
            *(load_error for file in test_files for load_error in self._check_imports(file)),
        ]

    def _find_affected_names(self, path: str, failure: FailureInfo, error: str) -> frozenset[str]:
        """Return the names that depend on the code that raised the file's first error."""
        if export := NO_EXPORT_PATTERN.search(error):
            return frozenset({export["name"] or export["cjs_name"]})
        locations = [
            (self.sources.get_relative_path(frame.file), frame.line) for frame in failure.frames
        ]
        names: set[str] = set()
        for imported in self.lookup.get_imports(path):
            file = self.resolver.resolve_file(path, imported.specifier)
            is_involved = file in dict(locations) or (path, imported.line) in locations
            if file and is_involved and file not in self.sources.test_files:
                names.update(imported.exports)
        for line in (line for file, line in locations if file == path):
            names.update(
                re.findall(r"(?:const|let|var) ([\w$]+) =", self.sources.read_line(path, line))
            )
        return frozenset(names)

    def _check_imports(self, path: str) -> list[LoadError]:
        load_errors = []
        for imported in self.lookup.get_imports(path):
            if file := self.resolver.resolve_file(path, imported.specifier):
                load_errors += self._check_exports(path, imported, file)
            elif self._is_module_missing(path, imported.specifier):
                load_errors.append(self._build_module_error(path, imported))
        return load_errors

    def _build_module_error(self, path: str, imported: ScriptImport) -> LoadError:
        verdict = classify_failure(
            self.classifier.build_module_failure(path, imported.specifier), self.sources
        )
        return LoadError(verdict, frozenset(imported.exports), is_fatal=not verdict.is_red)

    def _is_module_missing(self, path: str, specifier: str) -> bool:
        if specifier.startswith("."):
            return "?" not in specifier
        known = self.resolver.list_locations(path, specifier) or self.resolver.is_declared(
            path, specifier
        )
        return bool(known) and not self.resolver.find_installed_package(path, specifier)

    def _check_exports(self, path: str, imported: ScriptImport, file: str) -> list[LoadError]:
        text = self.sources.read_text(file)
        if file in self.sources.test_files or _REEXPORT_PATTERN.search(text):
            return []
        requested = {local: export for local, export in imported.exports.items() if export}
        for local in imported.exports.keys() - requested.keys():
            call_pattern = rf"(?<![\w$./]){re.escape(local)}\.([\w$]+)\("
            requested.update(
                (name, name) for name in re.findall(call_pattern, self.sources.read_text(path))
            )
        present = set(JS_IDENTIFIER_PATTERN.findall(text))
        return [
            LoadError(build_missing_verdict(f"{file} has no {export}"), frozenset({local}))
            for local, export in requested.items()
            if export not in present
        ]

    def _parse_type_error(
        self, path: str, file: str, line: str, alternate_line: str, code: str, text: str
    ) -> LoadError:
        """ts-jest checks types before it runs a file."""
        line_number, file = (
            int(line or alternate_line),
            self.sources.get_relative_path(file) or path,
        )
        quoted = re.findall(r"""'"?([^'"]+)"?'""", text)
        if code == _NO_MODULE_CODE and quoted:
            imports = (
                imported
                for imported in self.lookup.get_imports(file)
                if imported.specifier == quoted[0]
            )
            return self._build_module_error(
                file, next(imports, ScriptImport(quoted[0], {}, line_number))
            )
        owners, names = self.lookup.list_modules_on_line(file, line_number), frozenset[str]()
        if code in _NO_EXPORT_CODES and len(quoted) > 1:
            owners = (self.sources.get_absolute_path(self.resolver.resolve_file(file, quoted[0])),)
            names = frozenset({quoted[1]})
        kind, frames = (
            _classify_type_error(code, text),
            (StackFrame(self.sources.get_absolute_path(file), line_number),),
        )
        verdict = classify_failure(
            FailureInfo(kind, text, frames, owners, is_caused_by_test=True), self.sources
        )
        is_fatal = kind is FailureKind.SYNTAX or file not in self.sources.test_files
        return LoadError(verdict, names, file, line_number, is_fatal)


def _classify_type_error(code: str, text: str) -> FailureKind:
    if re.fullmatch(r"1\d{3}", code):
        return FailureKind.SYNTAX
    return (
        FailureKind.TYPO
        if code in _UNKNOWN_NAME_CODES or "Matchers" in text
        else FailureKind.MEMBER
    )
