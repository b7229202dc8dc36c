"""The comparison of a head with its base, which every check of the engine reads."""

from collections.abc import Iterable
from functools import cached_property

from mokata.config.policy import FileRole
from mokata.gates.decision import FileChange
from mokata.git.repo import decode_blob
from mokata.git.trees import EXECUTABLE_MODE, REGULAR_MODE, get_mode, list_changed_paths
from mokata.languages import has_inline_tests
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY
from mokata.runs.base import read_base
from mokata.runs.blobs import BlobStore
from mokata.runs.model import Run
from mokata.testing.analysis.compare import DifferenceKind, SuiteComparison, compare_suites
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.analysis.suite import ParsedSuite, TestSignature
from mokata.testing.ids import get_test_names, get_test_path
from mokata.testing.registry import build_suite, has_same_production_code
from mokata.testing.runner.results import FileReads
from mokata.verification.evidence.committed_files import apply_checkout_filters
from mokata.verification.evidence.data_files import InputClassifier
from mokata.verification.evidence.file_classification import is_mokata_file
from mokata.verification.evidence.ignored_data import find_changed_ignored_inputs
from mokata.verification.evidence.model import Evidence, FileUsage
from mokata.verification.evidence.proof_input import ProofInput
from mokata.verification.evidence.prose import find_inert_prose
from mokata.verification.evidence.tree_source import CommitTree
from mokata.verification.evidence.workspace import Workspace


class TreeDiff:
    """The files and tests that differ between `inputs.base` and `inputs.head`."""

    def __init__(self, inputs: ProofInput, parent: TreeDiff | None = None) -> None:
        self.proof_input = inputs
        self.workspace = inputs.head
        self.project = inputs.head.project
        self.specs = inputs.specs
        self.evidence = inputs.evidence
        self.base = inputs.base
        self.base_tree = self.base.tree if self.base else {}
        self._parent = parent
        self.differing_paths: list[str] = (
            parent.differing_paths
            if parent
            else list_changed_paths(self.base_tree, self.workspace.tree)
        )
        if not parent:
            self.workspace.load_sparse_files(self.differing_paths)

    def replace_inputs(self, **changes: object) -> TreeDiff:
        """Return a diff of the same trees with another `proof_input`, reusing the comparison."""
        return TreeDiff(self.proof_input.replace(**changes), self)

    @cached_property
    def digest(self) -> str:
        """The hash of the working tree, with `inert_doc_paths` as they are on the base.

        It includes an ignored input only while that differs from the last test run's version.
        """
        if self._parent:
            return self._parent.digest
        tree = dict(self.workspace.tree)
        for path in self.inert_doc_paths:
            if path in self.base_tree:
                tree[path] = self.base_tree[path]
            else:
                del tree[path]
        tree |= find_changed_ignored_inputs(self.project, self.evidence.file_usage.ignored_inputs)
        return self.workspace.hash_tree(tree, self.evidence.file_usage)

    @cached_property
    def opened_paths(self) -> frozenset[str]:
        """The files that a recorded test run may have opened."""
        return frozenset(
            (*self.evidence.file_usage.reads.paths, *self.evidence.file_usage.tested_docs)
        )

    @cached_property
    def inert_doc_paths(self) -> set[str]:
        return find_inert_prose(
            self.workspace, self.base_tree, self.differing_paths, self.opened_paths
        )

    @cached_property
    def base_key(self) -> str:
        return self.workspace.hash_tree(self.base_tree, FileUsage())

    @cached_property
    def changed_paths(self) -> list[str]:
        """The differing files, except mokata's own, test output and nested projects."""
        artifacts, nested = set(self.evidence.file_usage.artifacts), self.nested_projects
        return [
            path
            for path in self.differing_paths
            if not (is_mokata_file(path) or path in artifacts or path.startswith(nested))
        ]

    @cached_property
    def nested_projects(self) -> tuple[str, ...]:
        """The directory of each nested project, with a trailing slash."""
        mokata_files = sorted(self.workspace.classification.list_mokata_files(self.base_tree))
        return tuple(
            p.removesuffix(MANIFEST_PATH) for p in mokata_files if p.endswith(f"/{MANIFEST_PATH}")
        )

    @cached_property
    def has_code_changes(self) -> bool:
        """Whether a replay would run other code than the working tree's."""
        return self.base is not None and any(map(self._is_code_change, self.changed_paths))

    @cached_property
    def input_classifier(self) -> InputClassifier:
        scope = tuple(pattern for spec in self.specs for pattern in spec.scope.authorized)
        return InputClassifier(
            self.workspace, self.evidence.file_usage.reads, scope, self.written_tests
        )

    @cached_property
    def test_inputs(self) -> frozenset[str]:
        """The changed data files that belong to the tests, in any directory."""
        return frozenset(
            filter(self.input_classifier.is_input, self.changed_paths if self.base else ())
        )

    def with_reads(self, reads: FileReads) -> TreeDiff:
        """Return a diff that classifies data files by `reads`, and has the same `digest`."""
        file_usage = self.evidence.file_usage.replace(reads=reads)
        return self.replace_inputs(evidence=self.evidence.replace(file_usage=file_usage))

    def get_change(self, path: str) -> FileChange:
        """Return the base and head text of `path`."""
        change = FileChange(path, self.read_base_text(path), self.workspace.read_text(path))
        modes = [get_mode(tree.get(path, "")) for tree in (self.base_tree, self.workspace.tree)]
        is_lost = modes == [EXECUTABLE_MODE, REGULAR_MODE] and change.after is not None
        return change.replace(loses_executable_bit=is_lost)

    @cached_property
    def committable_changes(self) -> list[FileChange]:
        """Each differing file outside mokata's state, including client wiring and test output."""
        return [
            self.get_change(path)
            for path in self.differing_paths
            if STATE_DIRECTORY not in path.split("/")
        ]

    @cached_property
    def blobs(self) -> BlobStore:
        assert self.workspace.repo, "only a repository has blobs"
        return BlobStore(self.project, self.workspace.repo)

    def is_copied_with_tests(self, path: str) -> bool:
        """Return whether a replay on the base uses the head's version of `path`."""
        is_test_file = self.workspace.get_role(path) is FileRole.TEST or path in self.test_inputs
        return is_test_file or is_build_file(path)

    def read_base_text(self, path: str) -> str | None:
        """Return the text of `path` on the base, or None if the base lacks it."""
        if path not in self.base_tree:
            return None
        if self.base_tree[path] == self.workspace.tree.get(path):
            return self.workspace.read_text(path)
        return self._replaced_texts[path]

    @cached_property
    def _replaced_texts(self) -> dict[str, str]:
        if self._parent:
            return self._parent._replaced_texts
        return {
            path: decode_blob(data)
            for path, data in self.read_base_contents(self.differing_paths).items()
        }

    def read_base_contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the checked-out content of each of `paths` that the base has."""
        repo, base = self.workspace.repo, self.base
        if not (repo and base):
            return {}
        return apply_checkout_filters(repo, base.commit, base.tree, base.read_contents(paths))

    @cached_property
    def base_suite(self) -> ParsedSuite:
        if self._parent:
            return self._parent.base_suite
        paths = self.workspace.classification.list_test_files(self.base_tree, self.read_base_text)
        return build_suite(paths, self.read_base_text)

    @cached_property
    def comparison(self) -> SuiteComparison:
        if self._parent:
            return self._parent.comparison
        return compare_suites(self.base_suite, self.workspace.suite, self.changed_paths)

    @cached_property
    def written_tests(self) -> frozenset[str]:
        """The ids of the tests that are new or changed since the base."""
        comparison = self.comparison
        changed = (d.tests for d in comparison.differences if d.kind is DifferenceKind.CHANGED)
        edited = (comparison.moved.get(test, test) for tests in changed for test in tests)
        return frozenset((*comparison.added, *comparison.extended, *edited))

    def is_new_or_changed(self, test: str) -> bool:
        """Return whether `test` is new or changed. One that cannot be located follows its file."""
        path, names = get_test_path(test), get_test_names(test)
        if test in self.written_tests:
            return True
        if not names or self.base_tree.get(path) == self.workspace.tree.get(path):
            return False
        return self.workspace.suite.locate_test(path, names) is None

    def select_new_or_changed(self, tests: Iterable[str]) -> list[str]:
        """Return those of `tests` that are new or changed."""
        files = {*self.differing_paths, *map(get_test_path, self.written_tests)}
        return [
            test for test in tests if get_test_path(test) in files and self.is_new_or_changed(test)
        ]

    def is_on_base(self, test: str) -> bool:
        """Return whether the base has `test`."""
        return get_test_path(test) in self.base_tree and test not in self.comparison.added

    def compute_signature(self, test: str) -> TestSignature | None:
        """Return the signature of `test` on the head, or None if it is not there."""
        return self.workspace.suite.compute_signature(get_test_path(test), get_test_names(test))

    def _is_code_change(self, path: str) -> bool:
        if self.is_copied_with_tests(path):
            return False
        if self.workspace.get_role(path) is FileRole.DOCS:
            return (
                path not in self.inert_doc_paths
                and path not in self.evidence.file_usage.tested_docs
            )
        if not has_inline_tests(path):
            return True
        before, after = self.read_base_text(path), self.workspace.read_text(path)
        return not has_same_production_code(path, before or "", after or "")


class RunTreeDiff(TreeDiff):
    """The working tree compared with the base of `run`."""

    def __init__(self, workspace: Workspace, run: Run, evidence: Evidence) -> None:
        project, repo = workspace.project, workspace.repo
        specs = (run.spec,) if run.spec else ()
        inputs = ProofInput(
            None, workspace, specs, evidence, run.accepted, started_at=run.opened_at
        )
        if (base := read_base(project, run, lambda: workspace.tree)) and repo:
            source = CommitTree(project, repo, base.start.commit, base.tree)
            inputs = inputs.replace(base=source, start=base.start)
        super().__init__(inputs)
        self.run = run
