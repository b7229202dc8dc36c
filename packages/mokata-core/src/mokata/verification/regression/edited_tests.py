"""Resolving the test files of a touch set to the tests in them."""

from mokata.git.repo import Repo
from mokata.graph.files import is_test_path
from mokata.project import Project
from mokata.storage.files import read_regular_file
from mokata.testing.analysis.compare import compare_suites
from mokata.testing.registry import build_suite
from mokata.verification.regression.model import ReachedSymbol, TouchSet


def resolve_test_files(project: Project, touch_set: TouchSet) -> TouchSet:
    """Narrow each file that was edited since the last commit to its changed tests.

    Any other file keeps all of its tests, since any of them may still change.
    """
    paths = list(filter(is_test_path, touch_set.files))
    repo = Repo.find(project.root)
    before = dict(zip(paths, repo.read_texts_at("", paths), strict=True)) if repo else {}
    after = {path: read_regular_file(project.get_path(path)) for path in paths}
    base = build_suite([path for path in paths if before.get(path)], before.get)
    head = build_suite([path for path in paths if after[path]], after.get)
    edited = [p for p in paths if before.get(p) and before[p] != after[p] and base.list_tests(p)]
    comparison = compare_suites(base, head, edited)
    changed = (test for difference in comparison.differences for test in difference.tests)
    unedited_tests = (
        test.id for p in paths if after[p] and p not in edited for test in head.list_tests(p)
    )
    return touch_set.replace(
        files=tuple(path for path in touch_set.files if path not in edited),
        changed_tests=tuple(dict.fromkeys(changed)),
        # An added test counts, because its spec may have shipped since the last commit.
        reached_tests=tuple(
            ReachedSymbol(test, "", test) for test in (*unedited_tests, *comparison.added)
        ),
    )
