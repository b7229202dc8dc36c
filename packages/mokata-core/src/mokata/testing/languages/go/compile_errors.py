"""Classify the errors of the Go compiler."""

import os
import posixpath
import re
from functools import cached_property

from mokata.testing.runner.compile_errors import (
    CompilerDiagnostic,
    extract_defined_names,
    extract_identifiers,
    extract_nearby_identifiers,
)
from mokata.testing.runner.failure_classification import FailureKind, is_one_edit_apart
from mokata.testing.runner.sources import ProjectSources

_ERROR_PATTERN = re.compile(r"^(?:vet: )?(\S[^\n]*?\.go):(\d{1,9})(?::\d+)?: (.*)", re.MULTILINE)
_NO_PACKAGE_PATTERN = re.compile(
    r"(?:provides package|providing package|^package|cannot find package) \"?([^\s;:\"]+)"
    r"|^no (?:non-test )?Go files in (.+)"
)
_SYNTAX_ERROR_PATTERN = re.compile(
    r"syntax error|^expected |^missing ','|not terminated|^illegal |^newline in"
)
_TYPO_PATTERN = re.compile(r"not used|redeclared|no new variables|format %|formatting directive")
_IMPORT_PATTERN = re.compile(r'^(?:import)?[ \t]*([\w.]+ )?"([^"\n]+)"', re.MULTILINE)
_NO_MEMBER_PATTERN = re.compile(
    r"\(type (.{1,200}?) has no field or method|in struct literal of type (.+)"
)


class GoErrorParser:
    def __init__(self, sources: ProjectSources, modules: dict[str, str]) -> None:
        self.sources = sources
        self.modules = modules

    def parse_errors(self, output: str, cwd: str) -> list[CompilerDiagnostic]:
        """Return the classified errors in `output`, whose paths are relative to `cwd`."""
        errors = []
        for file, line_number, message in dict.fromkeys(_ERROR_PATTERN.findall(output)):
            if path := self.sources.get_relative_path(os.path.join(cwd, file)):
                kind, names = self._classify_error(path, int(line_number), message[:1000])
                is_in_tests = path.endswith("_test.go")
                errors.append(
                    CompilerDiagnostic(path, int(line_number), message, kind, names, is_in_tests)
                )
        return errors

    @cached_property
    def defined_names(self) -> set[str]:
        """The functions and types of the project's own code."""
        paths = (path for path in self.sources.list_files(".go") if not path.endswith("_test.go"))
        texts = (self.sources.read_text(path) for path in paths if "vendor" not in path.split("/"))
        return {name for text in texts for name in extract_defined_names(text)}

    def _classify_error(
        self, path: str, line_number: int, message: str
    ) -> tuple[FailureKind, tuple[str, ...]]:
        line = self.sources.read_line(path, line_number)
        if _SYNTAX_ERROR_PATTERN.search(message):
            return FailureKind.SYNTAX, ()
        if package := _NO_PACKAGE_PATTERN.search(message):
            name = package[1] or "".join(re.findall(r'"([^"]+)"', line)[:1])
            return self._classify_package(name, message), (name,)
        if message.startswith("undefined: "):
            name = message.removeprefix("undefined: ").partition(" ")[0]
            is_missing = self._is_missing_symbol(path, line_number, line, name)
            return (
                (FailureKind.MODULE, (name.rpartition(".")[2],))
                if is_missing
                else (FailureKind.TYPO, ())
            )
        if member := _NO_MEMBER_PATTERN.search(message):
            return FailureKind.MODULE if self._is_project_type(
                path, member[1] or member[2]
            ) else FailureKind.TYPO, ()
        if _TYPO_PATTERN.search(message):
            return FailureKind.TYPO, ()
        # The remaining errors are type errors, which are red if they involve a project name.
        uses_project = extract_identifiers(f"{message} {line}") & self.defined_names
        return FailureKind.MODULE if uses_project else FailureKind.TYPO, ()

    def _classify_package(self, name: str, message: str) -> FailureKind:
        if self._is_project_package(name):
            return FailureKind.MODULE
        return FailureKind.TYPO if "is not in" in message else FailureKind.PACKAGE

    def _is_project_package(self, name: str) -> bool:
        return any(f"{name}/".startswith(f"{module}/") for module in self.modules)

    def _is_project_qualifier(self, path: str, qualifier: str) -> bool:
        packages = [
            name
            for alias, name in _IMPORT_PATTERN.findall(self.sources.read_text(path))
            if (alias.strip() or posixpath.basename(name)) == qualifier
        ]
        # A package's name may differ from its directory's, so an unknown one may be in the project.
        return any(map(self._is_project_package, packages)) or not packages

    def _is_project_type(self, path: str, type_text: str) -> bool:
        qualifier, _, name = (
            type_text.lstrip("*").partition("[")[0].partition(",")[0].rpartition(".")
        )
        qualifier = posixpath.basename(qualifier.strip('"'))
        return name in self.defined_names and (
            not qualifier or self._is_project_qualifier(path, qualifier)
        )

    def _is_missing_symbol(self, path: str, line_number: int, line: str, name: str) -> bool:
        if "." in name:
            return self._is_project_qualifier(path, name.partition(".")[0])
        escaped_name = re.escape(name)
        if re.search(rf"\b{escaped_name}[({{]|(?:\]|\*|var \w+ ){escaped_name}\b", line):
            return True
        # A test shares its package's scope, so only letter case separates a constant from a local.
        nearby = extract_nearby_identifiers(self.sources, path, line_number)
        is_typo = name[:1].islower() and any(is_one_edit_apart(name, word) for word in nearby)
        return not is_typo and not name.islower()
