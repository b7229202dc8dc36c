"""A branch and its base: their diff, the settings that apply, and the branch's specs."""

from functools import cached_property

from mokata.config.manifest import Manifest
from mokata.config.policy import Policy
from mokata.errors import InvalidInputError
from mokata.git.repo import decode_blob
from mokata.git.trees import Tree
from mokata.project import MANIFEST_PATH, Project
from mokata.specs.corpus import SpecCorpus, parse_corpus
from mokata.specs.stored import SPECS_DIRECTORY, StoredSpec
from mokata.specs.validation import validate_spec
from mokata.testing.execution.detect import detect_test_command
from mokata.testing.ids import get_test_names, get_test_path
from mokata.verification.ci.branch_specs import BranchSpec, list_branch_specs
from mokata.verification.ci.commits import WORKING_TREE, CommitStore
from mokata.verification.ci.model import CiQuery
from mokata.verification.evidence.proof_input import ProofInput
from mokata.verification.evidence.tree_diff import TreeDiff


class Branch:
    """The subject of one `ci-check`."""

    def __init__(self, commits: CommitStore, base: str, head: str | None, query: CiQuery) -> None:
        self.commits = commits
        self.base = base
        self.head = head
        self.query = query
        self.not_checked: list[str] = []
        self.manifest = self._read_manifest(base) or self._read_manifest(head)
        """The base's, so that a branch cannot weaken its own check."""
        workspace = commits.build_workspace(head, self._build_policy())
        self.tree_diff = TreeDiff(ProofInput(commits.get_source(base), workspace))

    @cached_property
    def configured_project(self) -> Project:
        """The project, for code that reads its settings from the disk."""
        commit = self.base if MANIFEST_PATH in self.tree_diff.base_tree else self.head
        return self.commits.overlay_files(commit, [MANIFEST_PATH])

    def is_selected(self, path: str) -> bool:
        """Return whether `--files` includes `path`, or was not given."""
        return not self.query.files or path in self.query.files

    def find_test_line(self, test: str) -> int:
        """Return the first line of `test` on the head, or 0."""
        path, names = get_test_path(test), get_test_names(test)
        code = self.tree_diff.workspace.suite.locate_test(path, names) if names else None
        return code.first_line if code else 0

    def read_base_json_files(self, directory: str) -> dict[str, str]:
        """Return the text of each JSON file that the base has under `directory`."""
        source = self.commits.get_source(self.base)
        contents = source.read_contents(_list_json_files(source.tree, directory))
        return {path: decode_blob(content) for path, content in contents.items()}

    @cached_property
    def base_corpus(self) -> SpecCorpus:
        return parse_corpus(self.read_base_json_files(SPECS_DIRECTORY))

    @cached_property
    def changed_corpus(self) -> SpecCorpus:
        """The spec files that the branch adds or changes."""
        tree_diff = self.tree_diff
        paths = (
            p
            for p in _list_json_files(tree_diff.workspace.tree, SPECS_DIRECTORY)
            if p in tree_diff.differing_paths
        )
        corpus = parse_corpus({path: tree_diff.workspace.read_text(path) or "" for path in paths})
        errors = {
            p: error for p, stored in corpus.specs.items() if (error := _find_spec_error(stored))
        }
        valid_specs = {path: stored for path, stored in corpus.specs.items() if path not in errors}
        return SpecCorpus(valid_specs, {**corpus.unreadable, **errors})

    @cached_property
    def specs(self) -> list[BranchSpec]:
        return list_branch_specs(self.changed_corpus.specs, self.base_corpus.specs)

    def list_other_specs(self, branch_spec: BranchSpec) -> list[BranchSpec]:
        """Return the branch's specs except `branch_spec`."""
        return [other for other in self.specs if other is not branch_spec]

    def diff_commits(self, base: str, head: str | None) -> TreeDiff:
        """Return the diff of one range of the branch's commits."""
        if (base, head) == (self.base, self.head):
            return self.tree_diff
        workspace = self.tree_diff.workspace
        if head != self.head:
            workspace = self.commits.build_workspace(head, workspace.policy)
        return TreeDiff(ProofInput(self.commits.get_source(base), workspace))

    def list_commits(self, *paths: str) -> list[str]:
        """Return the branch's commits, or those that changed `paths`, oldest first."""
        revision_range = f"{self.base}..HEAD" if self.base else "HEAD"
        path_options = (
            ("--no-merges", "--", *(f":(literal){path}" for path in paths)) if paths else ()
        )
        return self.commits.repo.query(
            "rev-list", "--reverse", "--topo-order", revision_range, *path_options
        ).split()

    def list_spec_commits(self, branch_spec: BranchSpec) -> list[str]:
        """Return the commits in which a run wrote `branch_spec`."""
        repo, commits = self.commits.repo, self.list_commits(branch_spec.path)
        texts = {f"{c}.json": repo.read_text_at(c, branch_spec.path) or "" for c in commits}
        return [
            name.removesuffix(".json")
            for name, stored in parse_corpus(texts).specs.items()
            if branch_spec.after_version < stored.spec.version <= branch_spec.spec.version
        ]

    def find_start_commit(self, branch_spec: BranchSpec) -> str:
        """Return the commit that a run began on, if it has an earlier spec of the branch."""
        if not (paths := [other.path for other in self.list_other_specs(branch_spec)]):
            return ""
        before = next((f"{commit}^" for commit in self.list_spec_commits(branch_spec)), "HEAD")
        start = self.commits.repo.query("rev-parse", "--quiet", "--verify", before)
        tree, base_tree = self.commits.get_tree(start), self.tree_diff.base_tree
        return start if any(tree.get(path) != base_tree.get(path) for path in paths) else ""

    def _read_manifest(self, commit: str | None) -> Manifest | None:
        if commit is WORKING_TREE:
            return Manifest.find(self.commits.project)
        text = self.commits.repo.read_text_at(commit, MANIFEST_PATH) if commit else None
        return None if text is None else Manifest.parse(text)

    def _build_policy(self) -> Policy:
        policy = self.manifest.build_policy() if self.manifest else Policy()
        if policy.test_commands or not self.query.replay:
            return policy
        head_manifest = self._read_manifest(self.head)
        if head_manifest and (commands := head_manifest.build_policy().test_commands):
            return policy.replace(test_commands=commands)
        detected = detect_test_command(self.commits.project.root)
        return policy.replace(test_commands=frozendict({"": detected} if detected else {}))


def _list_json_files(tree: Tree, directory: str) -> list[str]:
    return [p for p in tree if p.startswith(f"{directory}/") and p.lower().endswith(".json")]


def _find_spec_error(stored: StoredSpec) -> str:
    try:
        for spec in (stored.spec, *(old.spec for old in stored.history)):
            validate_spec(spec)
    except InvalidInputError as error:
        return str(error)
    return ""
