"""Following a shipped criterion's tests through the commits that moved or renamed them."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from mokata.git.repo import Repo
from mokata.git.trees import list_changed_paths, read_commit_tree
from mokata.graph.files import is_test_path
from mokata.languages import has_inline_tests
from mokata.specs.corpus import get_binding_specs
from mokata.specs.model import PlannedTest
from mokata.specs.stored import StoredSpec
from mokata.testing.analysis.compare import DifferenceKind, compare_suites
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.ids import get_test_names, get_test_path
from mokata.testing.registry import build_suite

_MAX_MOVE_COUNT = 20
"""A test that is renamed back and forth would otherwise be followed for ever."""


def apply_test_moves(
    specs: Mapping[str, StoredSpec], repo: Repo | None, commit: str, tests: Collection[str]
) -> dict[str, StoredSpec]:
    """Return `specs` with their tests under the ids that they have in `commit`.

    `tests` are those that the caller is about to look for. With none, history is not read.
    """
    if not (repo and commit and tests):
        return dict(specs)
    shipped = {path: stored for path, stored in get_binding_specs(specs).items() if stored.shipped}
    proved = {path: _list_shipped_tests(stored) for path, stored in shipped.items()}
    history = _TestHistory(repo, commit)
    missing_tests = history.find_missing_tests(
        set().union(*proved.values()) - set(tests), near=tests
    )
    updated_specs = dict(specs)
    for path, stored in shipped.items():
        if moves := history.find_moves(proved[path] & missing_tests, path):
            updated_specs[path] = _rename_tests(stored, moves)
    return updated_specs


class _TestHistory:
    def __init__(self, repo: Repo, commit: str) -> None:
        self._repo = repo
        self._commit = commit
        self._get_tree = cache(lambda commit: read_commit_tree(repo, commit))
        self._get_suite = cache(self._build_suite)
        self._get_moves = cache(self._detect_moves)

    def find_missing_tests(self, tests: set[str], near: Collection[str]) -> set[str]:
        """Parsing is slow, so outside the files of `near`, finding a test's names is enough."""
        requested_paths = set(map(get_test_path, near))
        paths = sorted(set(map(get_test_path, tests)))
        texts = dict(zip(paths, self._repo.read_texts_at(self._commit, paths), strict=True))
        suite = build_suite([path for path in paths if texts[path]], texts.get)

        def is_in_text(test: str) -> bool:
            text = texts[get_test_path(test)] or ""
            return all(
                re.search(rf"{re.escape(name)}(?!\w)", text) for name in get_test_names(test)
            )

        candidates = (
            t
            for t in tests
            if get_test_names(t) and (get_test_path(t) in requested_paths or not is_in_text(t))
        )
        return {test for test in candidates if not _contains_test(suite, test)}

    def find_moves(self, missing_tests: set[str], spec_file: str) -> dict[str, str]:
        shipping_commits = (
            self._list_commits("-1", self._commit, "--", spec_file) if missing_tests else []
        )
        if not shipping_commits:
            return {}
        # excludes the commit's parents and their history
        before = f"^{shipping_commits[0]}^@"
        return {
            test: new_id for test in missing_tests if (new_id := self._follow_moves(test, before))
        }

    def _follow_moves(self, test: str, before: str) -> str:
        for _ in range(_MAX_MOVE_COUNT):
            test = self._find_next_id(test, before)
            if not test or _contains_test(self._get_suite(self._commit), test):
                return test
        return ""

    def _find_next_id(self, test: str, before: str) -> str:
        names = "|".join(re.sub(r"[^\w ]", ".", name) for name in get_test_names(test))
        search = ("--full-history", "--no-merges", "--no-renames", f"-G{names}")
        for commit in self._list_commits(*search, self._commit, before, "--", get_test_path(test)):
            parent = self._repo.query("rev-parse", "--quiet", "--verify", f"{commit}^")
            if _contains_test(self._get_suite(parent), test) and not _contains_test(
                self._get_suite(commit), test
            ):
                return self._get_moves(parent, commit).get(test, "")
        return ""

    def _detect_moves(self, parent: str, commit: str) -> dict[str, str]:
        """A test that was edited as it moved is matched by name, if only one new test has it."""
        changed = list_changed_paths(self._get_tree(parent), self._get_tree(commit))
        comparison = compare_suites(self._get_suite(parent), self._get_suite(commit), changed)
        moves = dict(comparison.moved)
        for deleted_test in (
            d.subject for d in comparison.differences if d.kind is DifferenceKind.DELETED
        ):
            same_name_tests = [
                test
                for test in comparison.added
                if get_test_names(test)[-1:] == get_test_names(deleted_test)[-1:]
            ]
            if len(same_name_tests) == 1:
                moves[deleted_test] = same_name_tests[0]
        return moves

    def _build_suite(self, commit: str) -> ParsedSuite:
        paths = [
            path for path in self._get_tree(commit) if is_test_path(path) or has_inline_tests(path)
        ]
        return build_suite(paths, lambda path: self._repo.read_text_at(commit, path))

    def _list_commits(self, *args: str) -> list[str]:
        return self._repo.query("--literal-pathspecs", "log", "--format=%H", *args).split()


def _list_shipped_tests(stored: StoredSpec) -> set[str]:
    assert stored.shipped
    return {test for item in stored.spec.criteria for test in stored.shipped.tests.get(item.id, ())}


def _rename_tests(stored: StoredSpec, moves: dict[str, str]) -> StoredSpec:
    assert stored.shipped
    spec, shipped = stored.spec, stored.shipped
    proved = {
        criterion_id: tuple(moves.get(t, t) for t in tests)
        for criterion_id, tests in shipped.tests.items()
    }
    named = (
        PlannedTest(new, planned.ac_ids)
        for old, new in moves.items()
        for planned in spec.tests
        if planned.matches_test(old)
    )
    spec = spec.replace(tests=(*spec.tests, *named))
    return stored.replace(spec=spec, shipped=shipped.replace(tests=proved))


def _contains_test(suite: ParsedSuite, test: str) -> bool:
    return (
        get_test_path(test) in suite.tree.paths
        and suite.locate_test(get_test_path(test), get_test_names(test)) is not None
    )
