"""Classify the errors of the Rust compiler."""

import re
from functools import cached_property

from mokata.testing.languages.rust.module_paths import RustModuleResolver
from mokata.testing.runner.compile_errors import (
    CompilerDiagnostic,
    extract_defined_names,
    extract_identifiers,
)
from mokata.testing.runner.failure_classification import FailureKind
from mokata.testing.runner.parse_state import ProbeEvent
from mokata.testing.runner.sources import ProjectSources

_NO_FILE_CODE = "E0583"
_UNRESOLVED_CODES = {"E0405", "E0412", "E0422", "E0425", "E0433", "E0531"}
_NO_MEMBER_CODES = {"E0026", "E0559", "E0560", "E0599", "E0609"}
_STANDARD_CRATES = {"std", "core", "alloc"}
_WELL_KNOWN_CRATE_PATTERN = re.compile(
    r"anyhow|chrono|insta|rand|regex|reqwest|serde_json|tempfile|tokio"
)
_TEST_FILE_PATTERN = re.compile(r"(?:^|/)(?:tests/|tests?\.rs$)|_tests?\.rs$")
_STANDARD_MACRO_PATTERN = re.compile(r"assert|print|format|vec|panic")
_TEST_MODULE_PATTERN = re.compile(r"#!?\[cfg\((?:all\()?test\b")


class RustErrorParser:
    def __init__(
        self, sources: ProjectSources, modules: RustModuleResolver, root: str, package: str
    ) -> None:
        self.sources = sources
        self.modules = modules
        self.root = root
        self.package = package

    def parse_errors(self, messages: list[ProbeEvent]) -> list[CompilerDiagnostic]:
        """Return the distinct classified errors in Cargo's compiler `messages`."""
        errors = (
            error for message in messages for error in self._parse_message(message["message"])
        )
        return list(dict.fromkeys(errors))

    def _parse_message(self, message: ProbeEvent) -> list[CompilerDiagnostic]:
        errors = []
        for span in (
            self._find_call_site(raw_span)
            for raw_span in message["spans"]
            if raw_span["is_primary"]
        ):
            if path := self.modules.resolve_path(self.root, span["file_name"]):
                line_number = span["line_start"]
                kind, names = self._classify_error(message, span, path)
                is_in_tests = (
                    self._is_test_code(path, line_number)
                    or _get_error_code(message) == _NO_FILE_CODE
                )
                errors.append(
                    CompilerDiagnostic(
                        path, line_number, message["message"], kind, names, is_in_tests
                    )
                )
        return errors

    def _find_call_site(self, span: ProbeEvent) -> ProbeEvent:
        """Attribute an error inside a macro such as `assert_eq!` to the macro's call site."""
        while span.get("expansion") and not self.modules.resolve_path(self.root, span["file_name"]):
            span = span["expansion"]["span"]
        return span

    def _is_test_code(self, path: str, line_number: int) -> bool:
        if _TEST_FILE_PATTERN.search(path.removeprefix(self.package)):
            return True
        above = self.sources.read_lines(path)[:line_number]
        for index in reversed(range(len(above))):
            if _TEST_MODULE_PATTERN.search(above[index]) or re.search(
                r"#\[[\w:]*test\b", above[index]
            ):
                return True
            if index < len(above) - 1 and re.match(r"\}|[a-z].*[;}]\s*$", above[index]):
                return False
        return False

    @cached_property
    def defined_names(self) -> set[str]:
        paths = (path for path in self.sources.list_files(".rs") if "tests" not in path.split("/"))
        texts = (
            self.sources.read_text(path).partition("#[cfg(test)]\nmod tests {")[0] for path in paths
        )
        return {name for text in texts for name in extract_defined_names(text)}

    @cached_property
    def crates(self) -> set[str]:
        texts = map(self.sources.read_text, self.sources.list_files("Cargo.toml"))
        names = (name for text in texts for name in re.findall(r'^name ?= ?"(.+)"', text, re.M))
        return {"crate", "super", "self", *(name.replace("-", "_") for name in names)}

    def _classify_error(
        self, message: ProbeEvent, span: ProbeEvent, path: str
    ) -> tuple[FailureKind, tuple[str, ...]]:
        code, text = _get_error_code(message), message["message"]
        quoted = re.findall(r"`([^`]+)`", text)
        line = self.sources.read_line(path, span["line_start"])
        before, after = line[: span["column_start"] - 1], line[span["column_end"] - 1 :]
        span_text = line[len(before) : len(line) - len(after)]
        if code == _NO_FILE_CODE:
            return FailureKind.MODULE, tuple(quoted)
        if code == "E0432" or (code == "E0433" and re.match(r"\s*(?:pub )?use ", line)):
            statement = self._read_use_statement(path, span["line_start"])
            subpath = after.partition(";")[0] if after.startswith("::") else ""
            leaves = extract_identifiers(span_text.rpartition("::")[2] + subpath)
            return self._classify_path(statement.partition("::")[0].strip()), tuple(sorted(leaves))
        if code in _UNRESOLVED_CODES:
            kind = self._classify_unresolved(message, before, span_text, after)
            return kind, (span_text,) if kind is FailureKind.MODULE else ()
        if text.startswith("cannot find"):
            is_project_macro = (
                "macro" in text
                and "derive" not in text
                and not _STANDARD_MACRO_PATTERN.match(span_text)
            )
            return FailureKind.MODULE if is_project_macro else FailureKind.TYPO, ()
        if not code.startswith("E"):
            return FailureKind.TYPO if code else FailureKind.SYNTAX, ()
        context = " ".join(quoted[1:] if code == "E0599" else quoted)
        if code not in _NO_MEMBER_CODES:
            context += f" {line} {message['rendered']}"
        return FailureKind.MODULE if extract_identifiers(
            context
        ) & self.defined_names else FailureKind.TYPO, ()

    def _read_use_statement(self, path: str, line_number: int) -> str:
        above = "\n".join(self.sources.read_lines(path)[:line_number])
        return above.rpartition("use ")[2].lstrip(":")

    def _classify_path(self, first_segment: str) -> FailureKind:
        if first_segment in self.crates or first_segment in self.defined_names:
            return FailureKind.MODULE
        return (
            FailureKind.TYPO
            if first_segment in _STANDARD_CRATES or first_segment == "common"
            else FailureKind.PACKAGE
        )

    def _classify_unresolved(
        self, message: ProbeEvent, before: str, name: str, after: str
    ) -> FailureKind:
        if re.search(r"\buse std::", message["rendered"] or ""):
            return FailureKind.TYPO
        if qualified := re.search(r"(\w+)(?:::\w+)*::$", before[-200:]):
            return FailureKind.TYPO if qualified[1] in _STANDARD_CRATES else FailureKind.MODULE
        if "crate" in message["message"] and _WELL_KNOWN_CRATE_PATTERN.fullmatch(name):
            return FailureKind.PACKAGE
        # A constant is in capitals, so a plain lower-case value can only be a local variable.
        is_local = name.islower() and not after.startswith(("(", "::"))
        return FailureKind.TYPO if is_local else FailureKind.MODULE


def _get_error_code(message: ProbeEvent) -> str:
    return str(message["code"]["code"]) if message["code"] else ""
