"""Classify a JavaScript failure from the error's text and the line that threw it."""

import re
from urllib.parse import unquote

from mokata.testing.languages.javascript.import_resolver import JS_IDENTIFIER_PATTERN
from mokata.testing.languages.javascript.source_lookup import ScriptSourceLookup
from mokata.testing.runner.failure_classification import (
    CaseVerdict,
    FailureInfo,
    FailureKind,
    StackFrame,
    classify_failure,
)
from mokata.testing.runner.parse_state import strip_ansi_colors
from mokata.testing.runner.sources import ProjectSources, SourceCategory

MAX_ERROR_LENGTH = 30_000
NO_EXPORT_PATTERN = re.compile(
    r"module '(?P<module>[^'\n]+)' does not provide an export named '(?P<name>[\w$]+)'"
    r"|Named export '(?P<cjs_name>[\w$]+)' not found\. The requested module '(?P<cjs>[^'\n]+)'"
)
_FRAME_PATTERN = re.compile(
    r"^[ \t]+at (?:[^(\n]* \()?(?:async )?(.+?):(\d{1,9}):\d+\)?(?: \{)?$", re.M
)
_ERROR_HEADER_PATTERN = re.compile(r"^\w{0,40}Error\b.*", re.MULTILINE)
_LOCATION_PATTERN = re.compile(
    r"^(?:SyntaxError: )?((?:file:|/|[A-Za-z]:).*?\.[cm]?[jt]sx?):", re.MULTILINE
)
_NO_MODULE_PATTERN = re.compile(
    r"""(?:Cannot find (?:module|package)|Failed to resolve import|Could not locate module"""
    r"""|Failed to load url) ['"]?([^'"\s][^'"\n]*?)(?:['"]| \(resolved| mapped as)"""
)
_NOT_CALLABLE_PATTERN = re.compile(r"TypeError: (.{1,300}?) is not a (?:function|constructor)")
_NO_SPY_TARGET_PATTERN = re.compile(r"does not exist|is not defined on the object|must be a method")
_SYNTAX_ERROR_PATTERN = re.compile(
    r"^SyntaxError|Jest encountered an unexpected token|Parse (?:failure|error)|Transform failed"
    r"|invalid JS syntax|PARSE_ERROR"
)
_ASSERTION_PATTERN = re.compile(r"\w*AssertionError|Error: (?:expect[(.]|Snapshot)|assert[.(]")
# What compilers turn an imported name into.
_TRANSPILED_NAME_PATTERN = re.compile(r"_\w|\w+_\d+$|import_|intermediate$|default$")


class JavaScriptFailureClassifier:
    def __init__(self, sources: ProjectSources, loaded_files: list[str]) -> None:
        self.sources = sources
        self.lookup = ScriptSourceLookup(sources)
        self.loaded_files = loaded_files

    def classify_error(self, path: str, error: str, is_in_hook: bool = False) -> CaseVerdict:
        """Return the verdict for `error`, which a test in `path` threw."""
        failure = self.parse_failure(path, error)
        is_in_fixture = is_in_hook or self._is_in_hook(failure.frames)
        return classify_failure(failure.replace(is_in_fixture=is_in_fixture), self.sources)

    def parse_failure(self, path: str, error: str) -> FailureInfo:
        """Parse `error` into its kind, message and stack frames."""
        error = strip_ansi_colors(error[:MAX_ERROR_LENGTH])
        header = _ERROR_HEADER_PATTERN.search(error)
        error_text = error[header.start() :] if header else error
        message = re.split(r"\n[ \t]+at ", error_text)[0].strip()[:1000]
        first_line = message.partition("\n")[0]
        frames = tuple(
            StackFrame(_convert_url_to_path(file), int(n))
            for file, n in reversed(_FRAME_PATTERN.findall(error))
        )
        self.loaded_files += (frame.file for frame in frames)
        project_frames = [frame for frame in frames if self.sources.get_relative_path(frame.file)]
        site = (
            StackFrame(
                self.sources.get_relative_path(project_frames[-1].file), project_frames[-1].line
            )
            if project_frames
            else StackFrame(path)
        )
        if _ASSERTION_PATTERN.match(first_line):
            return FailureInfo(FailureKind.ASSERTION, message, frames)
        if import_failure := self._parse_import_failure(site.file, message, error):
            return import_failure.replace(frames=import_failure.frames or frames)
        if first_line.startswith("ReferenceError"):
            return FailureInfo(FailureKind.NAME, first_line, frames)
        if "Invalid Chai property" in first_line:
            return FailureInfo(FailureKind.TYPO, first_line, frames)
        return self._parse_runtime_failure(site, first_line).replace(frames=frames)

    def build_module_failure(self, importer: str, specifier: str) -> FailureInfo:
        """Return the failure for a `specifier` that `importer` cannot resolve."""
        kind, note = self.lookup.resolver.diagnose_import(importer, specifier)
        return FailureInfo(kind, f"cannot find module {specifier}" + (f" ({note})" if note else ""))

    def _parse_import_failure(self, importer: str, message: str, error: str) -> FailureInfo | None:
        first_line = message.partition("\n")[0]
        location = _LOCATION_PATTERN.search(error)
        if module := _NO_MODULE_PATTERN.search(message[:400]):
            importer_match = re.search(
                r"""(?:from|\) in) ['"]?([^'"\n]+?\.[cm]?[jt]sx?)\b""", first_line
            )
            importer = (
                importer_match and self._resolve_project_file(importer_match[1], importer)
            ) or importer
            frames = (StackFrame(self.sources.get_absolute_path(importer)),)
            return self.build_module_failure(importer, _convert_url_to_path(module[1])).replace(
                frames=frames
            )
        if export := NO_EXPORT_PATTERN.search(first_line):
            importer = (
                location and self.sources.get_relative_path(_convert_url_to_path(location[1]))
            ) or importer
            owner = self.lookup.resolver.resolve_file(importer, export["module"] or export["cjs"])
            return FailureInfo(
                FailureKind.MEMBER,
                first_line,
                (),
                (self.sources.get_absolute_path(owner),),
                is_caused_by_test=True,
            )
        if _SYNTAX_ERROR_PATTERN.search(message) and "JSON" not in first_line:
            return FailureInfo(
                FailureKind.SYNTAX,
                first_line,
                (StackFrame(_convert_url_to_path(location[1])),) if location else (),
            )
        return None

    def _resolve_project_file(self, reported_path: str, sibling_path: str) -> str:
        """Jest names files relative to its own root, which may be a package of the project."""
        directories = sibling_path.split("/")[:-1]
        candidates = (
            "/".join([*directories[:count], reported_path]) for count in range(len(directories) + 1)
        )
        return next(
            filter(
                self.sources.exists, (self.sources.get_relative_path(reported_path), *candidates)
            ),
            "",
        )

    def _parse_runtime_failure(self, site: StackFrame, message: str) -> FailureInfo:
        line = self.sources.read_line(site.file, site.line)
        if _NO_SPY_TARGET_PATTERN.search(message) and re.search(r"spyOn|mock\.method", line):
            owners = self.lookup.list_modules_on_line(site.file, site.line)
            return FailureInfo(FailureKind.MEMBER, message, (), owners, is_caused_by_test=True)
        uncallable = _NOT_CALLABLE_PATTERN.search(message)
        names = JS_IDENTIFIER_PATTERN.findall(uncallable[1]) if uncallable else []
        if not names:
            is_unconditional = self.lookup.is_unconditional_throw(site.file, site.line)
            return FailureInfo(FailureKind.ERROR, message, is_caused_by_test=is_unconditional)
        owners, is_certain = self.lookup.trace_name(site.file, _find_root_name(names, line))
        return FailureInfo(FailureKind.MEMBER, message, (), owners, is_caused_by_test=is_certain)

    def _is_in_hook(self, frames: tuple[StackFrame, ...]) -> bool:
        test_frames = (
            frame
            for frame in frames
            if self.sources.get_category(frame.file) is SourceCategory.TESTS
        )
        outermost = next(test_frames, None)
        if outermost is None:
            return False
        block_name = self.lookup.find_enclosing_block(
            self.sources.get_relative_path(outermost.file), outermost.line
        )[1]
        return block_name.startswith(("before", "after"))


def _find_root_name(names: list[str], line: str) -> str:
    """Return the first name of the uncallable expression, as the source `line` writes it."""
    root = names[0]
    starts_chain = re.search(rf"(?<![\w$.]){re.escape(root)}\b", line)
    on_other_line = root not in line and not _TRANSPILED_NAME_PATTERN.match(root)
    if len(names) > 1 and (starts_chain or on_other_line):
        return root
    call = r"(?:\([^()]*\))?"
    chain = rf"(?<![\w$.])([\w$]+){call}(?:\.[\w$]+{call})*\.{re.escape(names[-1])}\b"
    match = re.search(chain, line)
    return match[1] if match else names[-1]


def _convert_url_to_path(url: str) -> str:
    if not url.startswith("file://"):
        return url
    path = unquote(url.removeprefix("file://").partition("?")[0])
    return path[1:] if path[2:3] == ":" else path
