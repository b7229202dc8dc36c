"""Parse the output of Maven and Gradle for compile errors, crashes and empty runs."""

import posixpath
import re
from functools import cached_property

from mokata import globs
from mokata.testing.runner.compile_errors import (
    CompilerDiagnostic,
    convert_compile_error,
    extract_defined_names,
    extract_identifiers,
)
from mokata.testing.runner.failure_classification import FailureKind
from mokata.testing.runner.load_errors import build_load_error_results
from mokata.testing.runner.parse_state import ParseState, strip_ansi_colors
from mokata.testing.runner.sources import ProjectSources

_ERROR_PATTERN = re.compile(
    r"^(?:\[ERROR\] /?(?=[A-Za-z]:)|\[ERROR\] |)(\S[^\n]*?\.java):"
    r"(?:\[(\d{1,9}),\d+\]|(\d{1,9}): error:)"
    r" (?:error: )?(.*(?:\n(?:\[ERROR\] )?[ \t](?!.*\.java:).*){0,8})",
    re.MULTILINE,
)
_CRASH_PATTERN = re.compile(
    r"forked VM terminated without|Gradle Test Executor \d+' finished with non-zero"
    r"|Test process encountered an unexpected problem"
)
_SYNTAX_ERROR_PATTERN = re.compile(
    r"expected$|illegal |reached end of file|not a statement|unclosed |without '"
)
_COMMON_CLASS_PATTERN = re.compile(
    r"(?:Array|Linked|Hash|Tree)?(?:List|Map|Set)|Arrays|Collections|Collectors|Optional|Stream"
    r"|Big(?:Decimal|Integer)|Local(?:Date|Time|DateTime)|Instant|Duration|UUID|Files?|Paths?"
    r"|IOException|\w*Test|(?:Before|After)\w*|Nested|Disabled|DisplayName|Assertions|Mockito"
)


def parse_build_output(output: str, sources: ProjectSources, state: ParseState) -> None:
    """Add the compile errors and JVM crashes in `output` to `state`."""
    output = strip_ansi_colors(output)
    if re.search(r"^(?:\[INFO\] )?BUILD SUCCESS", output, re.MULTILINE):
        state.is_recognized |= bool(
            re.search(r"No tests to run|T E S T S|:test\b|surefire", output)
        )
    if _CRASH_PATTERN.search(output):
        state.is_recognized = True
        state.mark_incomplete("the test JVM exited")
    by_module: dict[str, list[CompilerDiagnostic]] = {}
    for error in _JavaErrorParser(sources).parse_errors(output):
        by_module.setdefault(_get_module_root(error.path), []).append(error)
    for module, errors in by_module.items():
        state.is_recognized = True
        error_paths = {error.path for error in errors}
        paths = [
            path
            for path in sorted(sources.test_files)
            if path.endswith(".java") and _get_module_root(path) == module
            if sources.suite.list_tests(path) or path in error_paths
        ]
        causes = [convert_compile_error(error, sources) for error in errors]
        state.results += build_load_error_results(sources, paths, causes)


def _get_module_root(path: str) -> str:
    return f"/{path}".rpartition("/src/")[0]


class _JavaErrorParser:
    def __init__(self, sources: ProjectSources) -> None:
        self.sources = sources

    @cached_property
    def source_paths(self) -> list[str]:
        return [
            path for path in self.sources.list_files(".java") if path not in self.sources.test_files
        ]

    @cached_property
    def class_names(self) -> set[str]:
        return {
            name
            for path in self.source_paths
            for name in extract_defined_names(self.sources.read_text(path))
        }

    def parse_errors(self, output: str) -> list[CompilerDiagnostic]:
        errors: dict[tuple[str, int, str], CompilerDiagnostic] = {}
        for file, maven_line, javac_line, text in _ERROR_PATTERN.findall(output):
            path, line_number = self.sources.get_relative_path(file), int(maven_line or javac_line)
            first_line = text.partition("\n")[0]
            symbol = re.search(r"symbol: +(\w+) ([\w$]+)", text)
            message = f"{first_line}: {symbol[1]} {symbol[2]}" if symbol else first_line
            if path and (path, line_number, message) not in errors:
                kind, names = self._classify_error(path, line_number, text, symbol)
                is_in_tests = path in self.sources.test_files
                errors[path, line_number, message] = CompilerDiagnostic(
                    path, line_number, message, kind, names, is_in_tests
                )
        # A name whose import failed is reported again at each use, as if it were unknown there.
        imported = {name for error in errors.values() for name in error.names}
        return [
            e for e in errors.values() if e.names or e.message.rpartition(" ")[2] not in imported
        ]

    def _classify_error(
        self, path: str, line_number: int, text: str, symbol: re.Match[str] | None
    ) -> tuple[FailureKind, tuple[str, ...]]:
        first_line, line = text.partition("\n")[0], self.sources.read_line(path, line_number)
        imported = re.match(r"\s*import (?:static )?([\w.]+?)(?:\.\*)?;", line)
        if _SYNTAX_ERROR_PATTERN.search(first_line):
            return FailureKind.SYNTAX, ()
        if imported:
            return self._classify_import(path, imported[1]), tuple(imported[1].split(".")[-1:])
        if package := re.match(r"package (\S+) does not exist", first_line):
            is_class = package[1][0].isupper()  # as in `Cart.Line`, with no `Cart`
            return FailureKind.MODULE if is_class else self._classify_import(path, package[1]), ()
        if symbol:
            return self._classify_symbol(path, symbol[1], symbol[2], text)
        return FailureKind.MODULE if self._has_project_reference(
            path, f"{text} {line}"
        ) else FailureKind.TYPO, ()

    def _has_project_reference(self, path: str, text: str) -> bool:
        declarations = re.findall(r"\b([A-Z]\w*) (\w+)\b", self.sources.read_text(path))
        variables = {name for type_name, name in declarations if type_name in self.class_names}
        return bool(extract_identifiers(text) & (self.class_names | variables))

    def _classify_import(self, path: str, name: str) -> FailureKind:
        if name.startswith(("java.", "javax.")):
            return FailureKind.TYPO
        declared = re.search(r"^package ([\w.]+);", self.sources.read_text(path), re.MULTILINE)
        package_parts, parts = (declared[1] if declared else "").split("."), name.split(".")
        directory = "/".join(part for part in parts if not part[:1].isupper())
        expected_path = (
            f"{_get_module_root(path)}/src/main/java/{directory}/{parts[-1]}.java".lstrip("/")
        )
        globs_in_package = tuple(
            entry for entry in self.sources.job.scope_globs if f"/{directory}/" in f"/{entry}"
        )
        has_sources = any(
            f"/{posixpath.dirname(entry)}".endswith(f"/{directory}") for entry in self.source_paths
        )
        has_same_prefix = package_parts[:2] == parts[: len(package_parts[:2])]
        return (
            FailureKind.MODULE
            if has_same_prefix
            or has_sources
            or globs.matches_globs(expected_path, globs_in_package)
            else FailureKind.PACKAGE
        )

    def _classify_symbol(
        self, path: str, symbol_kind: str, name: str, text: str
    ) -> tuple[FailureKind, tuple[str, ...]]:
        location = re.search(r"location: .*?(?:class|interface|of type|package) ([\w.]+)", text)
        owner = location[1].rpartition(".")[2] if location else ""
        if owner in self.class_names:
            return FailureKind.MODULE, ()
        if owner and owner not in extract_defined_names(self.sources.read_text(path)):
            return FailureKind.TYPO, ()
        if symbol_kind == "class" or (
            symbol_kind == "variable" and name[0].isupper() and not name.isupper()
        ):
            return (
                (FailureKind.TYPO, ())
                if _COMMON_CLASS_PATTERN.fullmatch(name)
                else (FailureKind.MODULE, (name,))
            )
        wildcards = re.findall(r"import static [\w.]*?(\w+)\.\*;", self.sources.read_text(path))
        from_project = self.class_names & set(wildcards) and not name.startswith("assert")
        is_local = symbol_kind == "variable" and name.islower()
        return FailureKind.MODULE if from_project and not is_local else FailureKind.TYPO, ()
