"""The parsed file tree, and the base class that parses a language and resolves its names."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property

from mokata.languages import ANALYZED_LANGUAGES
from mokata.testing.analysis import UnparsableSourceError
from mokata.testing.analysis.units import CodeUnit, CollectedTest, FileUnit, ImportLink, UnitRole

_WORD_PATTERN = re.compile(r"\w+")

# An index of the tests' words costs as much as this many searches of their text.
_MAX_UNINDEXED_SEARCH_COUNT = 30

type AnalyzerFactory = Callable[[str, ParsedTree], SourceAnalyzer]


class ParsedTree:
    """The files of one tree, each read and parsed at most once."""

    def __init__(
        self,
        paths: Collection[str],
        read: Callable[[str], str | None],
        create_analyzer: AnalyzerFactory,
    ) -> None:
        self.paths = frozenset(paths)
        self._read = read
        self._create_analyzer = create_analyzer
        self._analyzers = {"": SourceAnalyzer(self)}
        self._texts: dict[str, str | None] = {}
        self._files: dict[str, FileUnit | None] = {}
        self._get_words = cache(lambda path: set(_WORD_PATTERN.findall(self.read_text(path) or "")))
        self._search_count = 0

    def get_analyzer(self, path: str) -> SourceAnalyzer:
        """Return the source analyzer for the language of `path`."""
        name = _get_analyzer_name(path)
        if name not in self._analyzers:
            self._analyzers[name] = self._create_analyzer(name, self)
        return self._analyzers[name]

    def is_code(self, path: str) -> bool:
        """Return whether `path` is in a language that has a source analyzer."""
        return bool(_get_analyzer_name(path))

    def read_text(self, path: str) -> str | None:
        """Return the text of `path` with LF newlines and no BOM, or None if it is unavailable."""
        if path not in self._texts:
            text = self._read(path)
            self._texts[path] = text and text.removeprefix("\ufeff").replace("\r\n", "\n")
        return self._texts[path]

    def parse_file(self, path: str) -> FileUnit | None:
        """Return the parsed file, or None if its text is unavailable."""
        if path not in self._files:
            text = self.read_text(path)
            self._files[path] = None if text is None else self._parse_text(path, text)
        return self._files[path]

    def parse_test_file(self, path: str) -> FileUnit | None:
        """Return the parsed file if `path` is in `paths`. Production code is never followed."""
        return self.parse_file(path) if path in self.paths else None

    @cached_property
    def paths_by_directory(self) -> dict[str, list[str]]:
        return self._group_paths(posixpath.dirname)

    @cached_property
    def paths_by_name(self) -> dict[str, list[str]]:
        return self._group_paths(posixpath.basename)

    def list_paths_under(self, directory: str) -> list[str]:
        """Return the paths under `directory`, at any depth."""
        return [path for path in self.paths if is_under_directory(path, directory)]

    def find_paths_containing(self, name: str) -> list[str]:
        """Return the code files whose text contains `name`."""
        word = max(_WORD_PATTERN.findall(name), key=len, default="")
        self._search_count += 1
        paths = (
            self._paths_by_word.get(word, ())
            if self._search_count > _MAX_UNINDEXED_SEARCH_COUNT
            else self._code_paths
        )
        return [
            path
            for path in paths
            if name in (self.read_text(path) or "") and word in self._get_words(path)
        ]

    @cached_property
    def _code_paths(self) -> list[str]:
        return list(filter(self.is_code, self.paths))

    @cached_property
    def _paths_by_word(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self._code_paths:
            for word in self._get_words(path):
                index.setdefault(word, []).append(path)
        return index

    def _group_paths(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in sorted(self.paths):
            groups.setdefault(key(path), []).append(path)
        return groups

    def _parse_text(self, path: str, text: str) -> FileUnit:
        lines = text.split("\n")
        file = FileUnit(UnitRole.FILE, "", last_line=len(lines), path=path, lines=lines)
        try:
            self.get_analyzer(path).read_units(file, text)
        except UnparsableSourceError, RecursionError:
            file.members.clear()
            file.is_parsed = False
        return file


class SourceAnalyzer:
    """Default rules for lexical scopes and imports. This base class parses no file."""

    can_wildcards_rebind = False  # Whether a wildcard import rebinds earlier names.

    def __init__(self, tree: ParsedTree) -> None:
        self.tree = tree
        self._mro_cache: dict[CodeUnit, list[CodeUnit]] = {}

    def read_units(self, file: FileUnit, text: str) -> None:
        """Parse `text` and add its units to `file`."""
        raise UnparsableSourceError

    def is_collected(self, path: str) -> bool:
        """Return whether a runner with default settings collects tests from `path`."""
        return True

    def has_shared_scope(self, path: str) -> bool:
        """Return whether a new name in `path` may shadow a name that other files use."""
        return not self.is_collected(path)

    def collect_tests(self, file: FileUnit) -> Iterable[CollectedTest]:
        """Return the tests of `file`, each with the scopes whose setup applies to it."""
        bodies: dict[tuple[str, ...], list[CodeUnit]] = {}
        for unit in file.iter_descendants():
            if unit.role is UnitRole.TEST:
                bodies.setdefault(unit.names, []).append(unit)
        for names, units in bodies.items():
            scopes = dict.fromkeys(scope for unit in units for scope in unit.iter_ancestors())
            yield CollectedTest(names, tuple(units), (*scopes, *self.find_setup_files(file)))

    def find_setup_files(self, file: FileUnit) -> list[FileUnit]:
        """Return the other files whose setup applies to the tests of `file` without an import."""
        return []

    def find_implicit_dependents(self, path: str) -> Iterable[str]:
        """Return the files that `path` can affect although they do not name it."""
        return ()

    def get_import_name(self, path: str) -> str:
        """Return a word that every file that imports `path` contains."""
        directory, name = posixpath.split(path)
        stem = name.partition(".")[0]
        return posixpath.basename(directory) if stem in ("__init__", "index", "mod") else stem

    def get_implicit_units(self, scope: CodeUnit) -> list[CodeUnit]:
        """Return the units that apply to every test in `scope` without a reference."""
        return scope.implicit_members

    def resolve_import(self, origin: CodeUnit, link: ImportLink) -> CodeUnit | None:
        """Return the file or group of test code that `link` refers to, if any."""
        return None

    def resolve_name(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        """Return the units that `name` refers to in `origin`, from the innermost scope."""
        for scope in origin.iter_ancestors():
            if units := self.find_member(scope, name):
                return units
        return []

    def find_wildcard_imports(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        """Return the wildcard imports that may provide `name`, which no test code defines."""
        return []

    def find_member(
        self, scope: CodeUnit, name: str, visited: frozenset[CodeUnit] = frozenset()
    ) -> list[CodeUnit]:
        """Return the units bound to `name` in `scope`, including through wildcard imports."""
        local_units = scope.members_by_name.get(name, [])
        for wildcard in reversed(scope.wildcard_imports):
            if local_units and not (
                self.can_wildcards_rebind and wildcard.first_line >= local_units[-1].first_line
            ):
                break
            target = self.resolve_import(wildcard, wildcard.references.links[0])
            is_unvisited = target is not None and target not in visited
            if (
                target
                and is_unvisited
                and (units := self.find_member(target, name, visited | {scope}))
            ):
                return local_units + units
        return local_units

    def resolve_definitions(self, units: list[CodeUnit], depth: int = 8) -> list[CodeUnit]:
        """Replace each import in `units` with the definitions that it refers to."""
        definitions = []
        for unit in units:
            if unit.role is not UnitRole.IMPORT:
                definitions.append(unit)
            elif depth and (target := self.resolve_import(unit, link := unit.references.links[0])):
                definitions += self.resolve_definitions(
                    self.find_member(target, link.member), depth - 1
                ) or [target]
        return definitions

    def find_base_classes(self, group: CodeUnit) -> Iterable[CodeUnit]:
        """Return the classes in test code that `group` extends."""
        return ()

    def compute_mro(self, group: CodeUnit) -> list[CodeUnit]:
        """Return `group` and its base classes in method resolution order."""
        if group not in self._mro_cache:
            self._mro_cache[group] = [group]  # Bases may form a cycle.
            order = [
                ancestor
                for base in self.find_base_classes(group)
                for ancestor in self.compute_mro(base)
            ]
            last_occurrences = dict.fromkeys(
                ancestor for ancestor in reversed(order) if ancestor is not group
            )
            self._mro_cache[group] = [group, *reversed(last_occurrences)]
        return self._mro_cache[group]

    def collect_members(self, mro: list[CodeUnit]) -> dict[str, list[CodeUnit]]:
        """Return the members of the classes in `mro` by name. The first definition wins."""
        members: dict[str, list[CodeUnit]] = {}
        for owner in mro:
            members |= {
                name: units for name, units in owner.members_by_name.items() if name not in members
            }
        return members

    def find_overrides(self, test: CollectedTest, unit: CodeUnit) -> Iterable[CodeUnit]:
        """Return the members that override `unit` in the class of `test`."""
        return ()

    def is_production_import(self, origin: CodeUnit, link: ImportLink) -> bool:
        """Return whether `link` refers to the production code of a file that also has test code."""
        return False

    def resolve_fixture(
        self, test: CollectedTest, requester: CodeUnit, name: str
    ) -> list[CodeUnit]:
        """Return the fixture that `requester` receives for `name` in `test`."""
        return []

    def find_modifiers(self, test: CollectedTest) -> Iterable[CodeUnit]:
        """Return the statements that modify `test`, or its group, through its name."""
        return ()

    def has_external_access(self, test: CollectedTest) -> bool:
        """Return whether code outside the tree may read the members of the class of `test`."""
        return False


def iter_parent_directories(path: str) -> Iterator[str]:
    """Yield the directory of `path` and each ancestor. The root is the empty string."""
    while path.strip("/"):
        path = posixpath.dirname(path)
        yield path


def is_under_directory(path: str, directory: str) -> bool:
    """Return whether `path` is under `directory`. The root is the empty string."""
    return not directory or path.startswith(directory + "/")


def _get_analyzer_name(path: str) -> str:
    spec = ANALYZED_LANGUAGES.get(posixpath.splitext(path)[1].lower())
    return spec.name if spec else ""
