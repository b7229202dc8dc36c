"""The head's files, classified by a policy."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from mokata.config.policy import FileRole, Policy
from mokata.digests import hash_json, hash_text
from mokata.git.repo import Repo, decode_blob
from mokata.git.trees import Tree, get_blob_id
from mokata.project import STATE_DIRECTORY, Project
from mokata.specs.model import PlannedTest
from mokata.storage.files import read_regular_file
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.registry import build_suite
from mokata.testing.runner.sources import get_subpath
from mokata.verification.evidence.file_classification import FileClassification
from mokata.verification.evidence.model import FileUsage
from mokata.verification.evidence.tree_source import TreeSource, WorkingTree

_MAX_BINARY_BYTES = 1_000_000


class Workspace:
    """The files of one tree source, with their roles and tests."""

    def __init__(
        self,
        project: Project,
        policy: Policy,
        source: TreeSource | None = None,
        *,
        confine_links: bool = False,
    ) -> None:
        """`project` has the files of `source` on disk. The default source is the working tree.

        With `confine_links`, a link that leaves the tree reads as its target path. A published
        report then cannot contain other files of the machine.
        """
        self.project = project
        self.policy = policy
        self.repo = Repo.find(project.root)
        self.source = source or WorkingTree(project, self.repo)
        self.tree = self.source.tree
        self._confine_links = confine_links
        self.classification = FileClassification(policy, self.repo, self.read_text)
        self._sparse_texts: dict[str, str] = {}

    def get_role(self, path: str) -> FileRole:
        """Return whether `path` is implementation, a test, documentation or something else."""
        return self.classification.get_role(path)

    def reload(self) -> Workspace:
        """Return a workspace of the current files. It is this one if no file has changed."""
        current = Workspace(self.project, self.policy)
        return self if current.tree == self.tree else current

    def read_text(self, path: str) -> str | None:
        """Return the text of `path`. A large binary file is represented by its blob id."""
        file = self.project.get_path(path)
        is_confined = self._confine_links and os.path.islink(file)
        if is_confined and get_subpath(os.path.realpath(file), self.project.root) not in self.tree:
            return os.readlink(file)
        if path in self._sparse_texts:
            return self._sparse_texts[path]
        if os.path.isfile(file) and os.path.getsize(file) > _MAX_BINARY_BYTES:
            with open(file, "rb") as stream:
                if b"\0" in stream.read(8192):
                    return f"\0{self.tree.get(path)}"
        return read_regular_file(file)

    def load_sparse_files(self, paths: Iterable[str]) -> None:
        """Read from git those of `paths` that a sparse checkout omits."""
        absent = [
            p for p in paths if p in self.tree and not os.path.lexists(self.project.get_path(p))
        ]
        blobs = (
            self.repo.read_blobs([get_blob_id(self.tree[p]) for p in absent]) if self.repo else ()
        )
        pairs = zip(absent, blobs, strict=False)
        self._sparse_texts |= {path: decode_blob(blob) for path, blob in pairs if blob is not None}

    @cached_property
    def suite(self) -> ParsedSuite:
        return build_suite(self.classification.list_test_files(self.tree), self.read_text)

    def find_candidate_tests(self, planned: Collection[PlannedTest]) -> Iterator[str]:
        """Yield the test ids of each file that could contain one of `planned`, parsing no other."""
        # Match to the end of a word, since `test_save` may prefix many names.
        keywords = [re.compile(rf"{test.keyword}(?!\w)") for test in planned]
        for path in self.classification.list_test_files(self.tree) if planned else ():
            text = f"{path}\n{self.read_text(path)}"
            if any(keyword.search(text) for keyword in keywords):
                yield from (test.id for test in self.suite.list_tests(path))

    def hash_tree(self, tree: Tree, file_usage: FileUsage) -> str:
        """Hash `tree`, except test output and those of mokata's own files that no test opened."""
        opened = (
            path for path in file_usage.reads.paths if not path.startswith(f"{STATE_DIRECTORY}/")
        )
        excluded = (
            self.classification.list_mokata_files(tree)
            .difference(opened)
            .union(file_usage.artifacts)
        )
        paths = sorted(path for path in tree if path not in excluded)
        listing = "\0".join((*paths, *map(tree.__getitem__, paths)))
        return hash_json([hash_text(listing), self.policy.test_commands, self.policy.python])
