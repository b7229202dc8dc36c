"""The tests of one tree, and their content signatures."""

import re
from collections.abc import Callable, Collection

from mokata.digests import hash_json
from mokata.records import Record
from mokata.testing.analysis import data
from mokata.testing.analysis.dependencies import DependencyClosure
from mokata.testing.analysis.language import AnalyzerFactory, ParsedTree
from mokata.testing.analysis.line_fallback import extract_doctests, extract_significant_lines
from mokata.testing.analysis.name_matching import TitleIndex
from mokata.testing.analysis.units import (
    CodeUnit,
    CollectedTest,
    FileUnit,
    UnitRole,
    compute_short_hash,
)
from mokata.testing.ids import format_test_id
lazy from mokata.testing.analysis.setting_values import SettingsReaders


class TestSignature(Record):
    """The content identity of a test.

    `fingerprint` covers the test and the support code that it depends on, but not its name or file.
    `cases` has a hash for each item that may be added but not changed: parameter cases, code that
    only they reference, and snapshots. `data` has a hash of each data file that the test names.
    """

    fingerprint: str
    cases: tuple[str, ...]
    source: str
    data: tuple[str, ...] = ()

    def is_compatible_with(self, later: TestSignature) -> bool:
        """Return whether `later` has the same fingerprint and every one of these cases.

        A replay checks edits of data. Released evidence stores its data hashes in `cases`.
        """
        has_cases = {*later.cases, *later.data}.issuperset(self.cases)
        return self.fingerprint == later.fingerprint and has_cases


class LocatedTest(Record):
    """The source location of a test. A test inherited from another file has its class's lines."""

    id: str
    path: str
    names: tuple[str, ...]
    first_line: int
    last_line: int


class ParsedSuite:
    """The tests of one tree. Create it with `mokata.testing.registry.build_suite`."""

    def __init__(
        self,
        paths: Collection[str],
        read: Callable[[str], str | None],
        create_analyzer: AnalyzerFactory,
        list_settings_readers: Callable[[], list[SettingsReaders]],
    ) -> None:
        self.tree = ParsedTree(paths, read, create_analyzer)
        self.list_settings_readers = list_settings_readers
        self._title_indexes: dict[str, TitleIndex] = {}
        self._snapshots: dict[str, dict[tuple[str, ...], set[str]]] = {}
        self._dependencies: dict[str, DependencyClosure] = {}

    def list_tests(self, path: str) -> tuple[LocatedTest, ...]:
        """Return the tests that `path` defines or inherits."""
        return tuple(
            _build_located_test(path, test)
            for test in self._get_title_index(path).by_names.values()
        )

    def locate_test(self, path: str, names: tuple[str, ...], line: int = 0) -> LocatedTest | None:
        """Return the test that a runner reports as `names` in `path`, if any."""
        test = self._get_title_index(path).find_best_match(names, line)
        return _build_located_test(path, test) if test else None

    def find_snapshot_test(self, path: str, entry: str) -> LocatedTest | None:
        """Return the test in `path` that owns the snapshot `entry`, if any."""
        return next(
            filter(
                None,
                (self.locate_test(path, names) for names in data.list_snapshot_test_names(entry)),
            ),
            None,
        )

    def compute_signature(
        self, path: str, names: tuple[str, ...], line: int = 0
    ) -> TestSignature | None:
        """Return the signature of a test, or of its entire file if the test cannot be located."""
        file = self.tree.parse_file(path)
        if file is None:
            return None
        test = self.locate_test(path, names, line)
        if test is None:
            return self._compute_file_signature(file)
        dependencies = self.get_dependencies(test)
        cases = dependencies.collect_extensible_hashes() | self._get_snapshot_hashes(path).get(
            test.names, set()
        )
        source = format_unit_source([*dependencies.test.bodies, *dependencies.support], path)
        data_hashes = tuple(sorted(data.hash_referenced_data(self.tree, dependencies)))
        return TestSignature(
            dependencies.compute_fingerprint(), tuple(sorted(cases)), source, data_hashes
        )

    def collect_used_names(self, test: LocatedTest) -> frozenset[str]:
        """Return every identifier, attribute name and imported module that `test` depends on."""
        names: set[str] = set()
        for unit in self.get_dependencies(test).origins:
            names |= unit.identifiers
            for link in unit.links:
                module = link.module.lstrip(".")
                names |= {module, link.member, link.specifier, *re.split(r"[./:]", module)}
                if link.member:
                    names.add(f"{module}.{link.member}")
        return frozenset(names - {"", "*"})

    def get_bodies(self, test: LocatedTest) -> tuple[CodeUnit, ...]:
        """Return the units that define `test`."""
        return self._get_title_index(test.path).by_names[test.names].bodies

    def get_dependencies(self, test: LocatedTest) -> DependencyClosure:
        """Return the cached dependency closure of `test`."""
        if test.id not in self._dependencies:
            collected_test = self._get_title_index(test.path).by_names[test.names]
            self._dependencies[test.id] = DependencyClosure(
                self.tree.get_analyzer(test.path), collected_test
            )
        return self._dependencies[test.id]

    def _get_title_index(self, path: str) -> TitleIndex:
        if path not in self._title_indexes:
            file = self.tree.parse_file(path)
            self._title_indexes[path] = TitleIndex(
                self.tree.get_analyzer(path).collect_tests(file) if file else ()
            )
        return self._title_indexes[path]

    def _get_snapshot_hashes(self, path: str) -> dict[tuple[str, ...], set[str]]:
        """The hashes of a file's snapshots, by the names of their test."""
        if path not in self._snapshots:
            hashes = self._snapshots[path] = {}
            for entry, body in data.iter_snapshots(self.tree, path):
                if test := self.find_snapshot_test(path, entry):
                    hashes.setdefault(test.names, set()).add(compute_short_hash(body))
        return self._snapshots[path]

    def _compute_file_signature(self, file: FileUnit) -> TestSignature:
        text = "\n".join(file.lines)
        if not file.is_parsed or not (file.members or extract_doctests(file.path, text)):
            return TestSignature(hash_json(extract_significant_lines(file.path, text)), (), text)
        # A doctest's file is production code, which has to change between red and green.
        descendants = file.iter_descendants() if file.path in self.tree.paths else ()
        units = tuple(unit for unit in descendants if unit.role is not UnitRole.IMPORT)
        analyzer = self.tree.get_analyzer(file.path)
        dependencies = DependencyClosure(
            analyzer, CollectedTest((), units, (file, *analyzer.find_setup_files(file)))
        )
        doctests = extract_doctests(file.path, text)
        cases = dependencies.collect_extensible_hashes() | set(map(compute_short_hash, doctests))
        source = text if units else "\n\n".join(doctests)
        return TestSignature(
            hash_json(["file", dependencies.compute_fingerprint()]), tuple(sorted(cases)), source
        )


def format_unit_source(units: list[CodeUnit], path: str) -> str:
    """Join the unique texts of `units`. Prefix each with its file path unless that is `path`."""
    texts = (
        unit.text if unit.file.path == path else f"[{unit.file.path}]\n{unit.text}"
        for unit in dict.fromkeys(units)
    )
    return "".join(f"{text}\n" for text in dict.fromkeys(texts))


def _build_located_test(path: str, test: CollectedTest) -> LocatedTest:
    unit = next(
        candidate for candidate in (*test.bodies, *test.scopes) if candidate.file.path == path
    )
    return LocatedTest(
        format_test_id(path, test.names), path, test.names, unit.first_line, unit.last_line
    )
