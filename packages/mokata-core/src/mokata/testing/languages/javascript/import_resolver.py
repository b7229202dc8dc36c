"""Parse the imports of a JavaScript or TypeScript file, and resolve them in the project."""

import os
import posixpath
import re

from mokata import globs
from mokata.records import Record
from mokata.testing.analysis.language import iter_parent_directories
from mokata.testing.runner.failure_classification import FailureKind
from mokata.testing.runner.sources import ProjectSources

MODULE_EXTENSIONS = (
    ".js",
    ".ts",
    ".jsx",
    ".tsx",
    ".mjs",
    ".cjs",
    ".mts",
    ".cts",
    ".json",
    ".vue",
    ".svelte",
)
JS_IDENTIFIER_PATTERN = re.compile(r"[A-Za-z_$][\w$]*")
_IMPORT_PATTERN = re.compile(
    r"""(?:^|(?<=;))[ \t]*(?:import\s+(?!type\b)(?:(?P<clause>[^'";]{1,2000}?)from\s*)?"""
    r"""|(?:const|let|var)\s+(?P<target>\{[^}]{0,2000}\}|[\w$]+)\s*=\s*"""
    r"""(?:require|await\s+import)\s*\(\s*)['"](?P<specifier>[^'"\n]{1,500})['"]""",
    re.MULTILINE,
)
_ALIAS_PATTERN = re.compile(r"(?:[@~]|\$lib|@src)/|#")
_TEST_DIRECTORY_PATTERN = re.compile(r"(?:^|/)(?:tests?|__tests__|__mocks__|spec)/")


class ScriptImport(Record):
    specifier: str
    exports: dict[str, str]
    """For each local name, the export that it stands for, or "" for the module itself."""
    line: int


def parse_script_imports(text: str) -> list[ScriptImport]:
    """Return the `import` and `require` declarations in `text`."""
    imports, line, position = [], 1, 0
    for match in _IMPORT_PATTERN.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        outer, _, braced = (match["clause"] or match["target"] or "").partition("{")
        exports = {name: "" for name in JS_IDENTIFIER_PATTERN.findall(outer) if name != "as"}
        for words in map(JS_IDENTIFIER_PATTERN.findall, re.sub(r"//.*", "", braced).split(",")):
            if words and (words[0] != "type" or len(words) == 1):
                exports[words[-1]] = "" if words[0] == "default" else words[0]
        imports.append(ScriptImport(match["specifier"], exports, line))
    return imports


class ScriptImportResolver:
    def __init__(self, sources: ProjectSources) -> None:
        self.sources = sources

    def list_locations(self, importer: str, specifier: str) -> list[str]:
        """Return the module's candidate paths in the project, or none for a third-party package."""
        directory = posixpath.dirname(importer)
        if specifier.startswith("."):
            return [posixpath.normpath(posixpath.join(directory, specifier))]
        if os.path.isabs(specifier):
            return list(filter(None, [self.sources.get_relative_path(specifier)]))
        if linked := self._resolve_workspace_package(importer, specifier):
            return [linked]
        package = self._find_package_directory(importer)
        tails = [specifier] if self.sources.exists(package + specifier.partition("/")[0]) else []
        if _ALIAS_PATTERN.match(specifier) or self._is_mapped(package, specifier):
            tail = specifier.lstrip("@~#$/")
            tails = [tail, tail.partition("/")[2] or tail]
        elif "/" not in specifier or self.find_installed_package(importer, specifier):
            return []
        return [package + layout + tail for tail in tails for layout in ("src/", "")]

    def resolve_file(self, importer: str, specifier: str) -> str:
        """Return the project file that `specifier` resolves to, or ""."""
        candidates = (
            path
            for location in self.list_locations(importer, specifier)
            for path in _list_candidate_files(location)
        )
        return next(
            (p for p in candidates if os.path.isfile(self.sources.get_absolute_path(p))), ""
        )

    def diagnose_import(self, importer: str, specifier: str) -> tuple[FailureKind, str]:
        """Return the failure kind and a note for a `specifier` that was not found."""
        locations = self.list_locations(importer, specifier)
        if not locations:
            return FailureKind.PACKAGE, ""
        if existing_path := self.resolve_file(importer, specifier):
            return (
                FailureKind.SETUP,
                f"{existing_path} exists, but the runner does not find it by that name",
            )
        candidates = [path for location in locations for path in _list_candidate_files(location)]
        job = self.sources.job
        if job.origin_root and any(
            os.path.isfile(os.path.join(job.origin_root, p)) for p in candidates
        ):
            is_planned = True
        else:
            is_planned = not job.scope_globs or any(
                globs.matches_globs(p, job.scope_globs) for p in candidates
            )
        if not is_planned:
            return FailureKind.TYPO, "the spec's scope has no place for such a module"
        if locations[0].startswith("../") or (
            _TEST_DIRECTORY_PATTERN.search(locations[0]) and not job.scope_globs
        ):
            return FailureKind.TYPO, "that would be no module of the project's code"
        return FailureKind.MODULE, ""

    def find_installed_package(self, importer: str, specifier: str) -> str:
        """Return the package's path under `node_modules`, or ""."""
        directories = (
            posixpath.join(ancestor, "node_modules")
            for ancestor in iter_parent_directories(importer)
        )
        locations = (
            posixpath.join(directory, _get_package_name(specifier)) for directory in directories
        )
        return next(filter(self.sources.exists, locations), "")

    def is_declared(self, importer: str, specifier: str) -> bool:
        """Return whether the nearest package.json lists the package as a dependency."""
        manifest = self.sources.read_text(self._find_package_directory(importer) + "package.json")
        return bool(
            re.search(rf'"{re.escape(_get_package_name(specifier))}"\s*:\s*"[\d^~*]', manifest)
        )

    def _resolve_workspace_package(self, importer: str, specifier: str) -> str:
        link = self.find_installed_package(importer, specifier)
        directory = link and self.sources.get_relative_path(
            os.path.realpath(self.sources.get_absolute_path(link))
        )
        return directory and directory + specifier.removeprefix(_get_package_name(specifier))

    def _find_package_directory(self, importer: str) -> str:
        directories = (
            posixpath.join(ancestor, "") for ancestor in iter_parent_directories(importer)
        )
        return next(
            (
                directory
                for directory in directories
                if self.sources.exists(directory + "package.json")
            ),
            "",
        )

    def _is_mapped(self, package: str, specifier: str) -> bool:
        settings = "".join(
            self.sources.read_text(f"{package}{kind}config.json") for kind in ("ts", "js")
        )
        return f'"{specifier.partition("/")[0]}/*"' in settings


def _get_package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _list_candidate_files(location: str) -> list[str]:
    """TypeScript imports `cart.ts` as `cart.js`."""
    stem = re.sub(r"\.[cm]?jsx?$", "", location)
    stems = (stem, f"{stem}/index", f"{stem}/src/index")
    return [location, *(prefix + extension for prefix in stems for extension in MODULE_EXTENSIONS)]
