"""Finding what may have kept tests from running, from outside the compared tree.

The runners' own variables never reach them. This finds the project's: a variable that was set, or
an ignored file that was written, after the run opened. Running the suite without it would be more
exact, but it may be all that keeps a test away from a real database.
"""

import os
import posixpath
import re
from collections.abc import Iterator

from mokata.git.repo import LIST_IGNORED
from mokata.testing.runner.results import Outcome
from mokata.verification.evidence.model import SuiteResults
from mokata.verification.evidence.tree_diff import TreeDiff

_RUNNER_FILE_PATTERN = re.compile(
    r"(conftest|sitecustomize)\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml"
    r"|(jest|vitest|vite)\.(config|workspace)\.\w+|\.mocharc.*|(maven|jvm)\.config"
    r"|junit-platform\.properties"
)
_SELECTION_PATTERN = re.compile(
    r"(?i)skip|xfail|deselect|collect_ignore|ignore_collect|modifyitems|IgnorePatterns|testMatch"
    r"|exclude|runIf|assume|IfEnvironment"
)
_CONTEXT_LINE_COUNT = 3


def find_narrowing_causes(tree_diff: TreeDiff, results: SuiteResults) -> tuple[str, ...]:
    """Return the variables and ignored files that may have narrowed the full suite's `results`."""
    if tree_diff.base is None:
        return ()
    files = list(_iter_new_ignored_files(tree_diff))
    initial_names = tree_diff.proof_input.start.variable_names
    # Agents set CI to keep a runner from watching for changes.
    variables = os.environ.keys() - {*initial_names, "CI"} if initial_names else set()
    names = {name: f"the variable {name}" for name in variables if len(name) > 2}
    names |= {posixpath.basename(path): f"the ignored file {path}" for path in files}
    config_names = {name for name in names if _RUNNER_FILE_PATTERN.fullmatch(name)}
    cause_names = config_names.union(*_iter_condition_names(tree_diff, results, set(names)))
    return tuple(sorted(names[name] for name in cause_names))


def _iter_new_ignored_files(tree_diff: TreeDiff) -> Iterator[str]:
    for path in (
        tree_diff.workspace.repo.read_records(*LIST_IGNORED) if tree_diff.workspace.repo else ()
    ):
        file = tree_diff.project.get_path(path)
        if os.path.isfile(file) and os.path.getmtime(file) > tree_diff.proof_input.started_at:
            yield path


def _iter_condition_names(
    tree_diff: TreeDiff, results: SuiteResults, names: set[str]
) -> Iterator[set[str]]:
    """Yield the `names` in the condition of each test of the base that did not run."""
    suite = tree_diff.base_suite
    for path in filter(tree_diff.is_copied_with_tests, tree_diff.base_tree if names else ()):
        if not (
            _is_readable(tree_diff, path)
            and _find_names_in_conditions(tree_diff.read_base_text(path), names)
        ):
            continue
        file_tests = suite.list_tests(path) if path in suite.tree.paths else ()
        tests = file_tests or (
            test for test_path in suite.tree.paths for test in suite.list_tests(test_path)
        )
        for test in (test for test in tests if _is_not_run(tree_diff, results, test.id)):
            signature = suite.compute_signature(test.path, test.names) if file_tests else None
            yield _find_names_in_conditions(
                signature.source if signature else tree_diff.read_base_text(path), names
            )
            if not file_tests:
                break


def _is_readable(tree_diff: TreeDiff, path: str) -> bool:
    is_config = bool(_RUNNER_FILE_PATTERN.fullmatch(posixpath.basename(path)))
    return is_config or tree_diff.base_suite.tree.is_code(path)


def _find_names_in_conditions(text: str | None, names: set[str]) -> set[str]:
    """Return the `names` that are near a keyword which skips or selects tests."""
    if not text or not any(name in text for name in names):
        return set()
    lines = text.splitlines()
    match_indexes = (index for index, line in enumerate(lines) if _SELECTION_PATTERN.search(line))
    context = "\n".join(
        line
        for index in match_indexes
        for line in lines[max(index - _CONTEXT_LINE_COUNT, 0) : index + _CONTEXT_LINE_COUNT]
    )
    return names & {*re.findall(r"\w+", context), *re.findall(r"[\w.-]+", context)}


def _is_not_run(tree_diff: TreeDiff, results: SuiteResults, test: str) -> bool:
    cases = results.cases.get(tree_diff.comparison.moved.get(test, test))
    return not cases or Outcome.SKIPPED in cases.values()
