"""Source that git ignores: no gate has seen it, and no commit will contain it."""

import glob
import posixpath
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from mokata.config.policy import FileRole
from mokata.digests import hash_json
from mokata.gates.imports import adds_import
from mokata.gates.roles import get_file_role, has_source_extension
from mokata.git.repo import join_records, split_records
from mokata.text import format_diff, format_list
from mokata.verification.evidence.ignored_source import IgnoredFile, list_ignored_source
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.model import Deviation, DeviationKind

_EXEMPT_REASON = "git ignores it, and it appears to be generated code or local settings"
_OMITTED_REASON = (
    "git ignores it, so the replay ran without it; track it, or list it in "
    "`settings.paths.generated` if a build creates it"
)


class IgnoredSourceCheck:
    """Finds the ignored source files that a change depends on."""

    def __init__(self, tree_diff: TreeDiff) -> None:
        self._tree_diff = tree_diff
        self._workspace = tree_diff.workspace

    def find_deviations(self) -> Iterator[Deviation]:
        """Yield the handwritten source that is newly ignored, or ignored and used."""
        handwritten = [file for file in self._files if not file.is_reproducible]
        if newly_ignored := self._find_newly_ignored([file.path for file in handwritten]):
            summary = f"New ignore rules hide source from the gates: {format_list(newly_ignored)}."
            content = hash_json(newly_ignored)
            yield Deviation(DeviationKind.NEWLY_IGNORED, newly_ignored[0], summary, "", content)
        for file in handwritten:
            if self._is_part_of_change(file):
                yield self._build_deviation(file.path)

    def describe_exemptions(self) -> dict[str, str]:
        """Return the `not_checked` reason of each generated or local file that the change uses."""
        reproducible = (file for file in self._files if file.is_reproducible)
        return {file.path: _EXEMPT_REASON for file in reproducible if self._is_part_of_change(file)}

    def describe_replay_omissions(self) -> dict[str, str]:
        """Return the `not_checked` reason of each ignored file that a replayed branch uses."""
        return {
            file.path: _EXEMPT_REASON if file.is_reproducible else _OMITTED_REASON
            for file in self._files
            if self._is_part_of_change(file)
        }

    @cached_property
    def _files(self) -> list[IgnoredFile]:
        return list_ignored_source(self._workspace) if self._tree_diff.base else []

    def _build_deviation(self, path: str) -> Deviation:
        text = self._workspace.read_text(path) or ""
        summary = (
            f"The change uses {path}, which git ignores, so no commit will contain it. Track it, "
            "or list it in `settings.paths.generated` if a build creates it."
        )
        diff, content = format_diff("", text, path), hash_json([path, text])
        return Deviation(DeviationKind.IGNORED_SOURCE, path, summary, diff, content)

    def _is_part_of_change(self, file: IgnoredFile) -> bool:
        if self._is_newly_imported(file.path):
            return True
        if file.modified_at <= self._tree_diff.proof_input.started_at:
            return False
        if self._is_loaded_dynamically(file.path):
            return True
        return not file.is_reproducible and self._is_loaded_statically(file.path)

    def _is_loaded_statically(self, path: str) -> bool:
        """An import from an ignored directory names it, so one search serves all of its files."""
        directory = posixpath.dirname(path)
        keyword = "" if directory in self._tracked_directories else posixpath.basename(directory)
        return self._workspace.classification.classifier.is_loaded(path, keyword)

    @cached_property
    def _tracked_directories(self) -> set[str]:
        return set(map(posixpath.dirname, self._workspace.tree))

    def _is_newly_imported(self, path: str) -> bool:
        return any(adds_import(*change, path) for change in self._changed_source)

    @cached_property
    def _changed_source(self) -> list[tuple[str, str, str]]:
        """The path, base text and current text of each changed source file."""
        return [
            (
                path,
                self._tree_diff.read_base_text(path) or "",
                self._workspace.read_text(path) or "",
            )
            for path in filter(has_source_extension, self._tree_diff.changed_paths)
            if self._workspace.get_role(path) in (FileRole.IMPLEMENTATION, FileRole.TEST)
        ]

    def _is_loaded_dynamically(self, path: str) -> bool:
        """Some runners open every file, so an open counts only beside tracked implementation."""
        is_beside_code = path.partition("/")[0] in self._source_roots
        if not (is_beside_code and self._is_code(path)):
            return False
        # Python does not open a module whose bytecode is cached.
        file = Path(self._tree_diff.project.get_path(path))
        bytecode_files = file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.pyc")
        return path in self._tree_diff.opened_paths or any(bytecode_files)

    @cached_property
    def _source_roots(self) -> set[str]:
        return self._workspace.classification.list_source_roots(self._workspace.tree)

    def _is_code(self, path: str) -> bool:
        return get_file_role(path, self._workspace.policy.paths) is FileRole.IMPLEMENTATION

    def _find_newly_ignored(self, paths: list[str]) -> list[str]:
        tree_diff, repo = self._tree_diff, self._workspace.repo
        if not (paths and repo and tree_diff.base):
            return []
        rule_files = [
            path for path in tree_diff.differing_paths if posixpath.basename(path) == ".gitignore"
        ]
        before = _parse_rules(
            tree_diff.proof_input.start.excludes, *map(tree_diff.read_base_text, rule_files)
        )
        after = _parse_rules(
            repo.read_local_excludes(), *map(self._workspace.read_text, rule_files)
        )
        if not (new_rules := after - before):
            return []
        request = join_records(filter(self._is_code, paths))
        output = repo.run("check-ignore", "-z", "-v", "--stdin", stdin=request, check=False)
        fields = split_records(output)  # four for each file: rule file, line, pattern and path
        pairs = zip(fields[2::4], fields[3::4], strict=True)
        return [path for pattern, path in pairs if pattern in new_rules]


def _parse_rules(*texts: str | None) -> set[str]:
    return {line.strip() for text in texts if text for line in text.splitlines()}
