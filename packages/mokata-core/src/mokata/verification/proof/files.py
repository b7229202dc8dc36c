"""The file checks: each changed file is in scope, and adds no rule violation."""

from collections.abc import Iterator, Sequence

from mokata.config.policy import FileRole
from mokata.digests import hash_json
from mokata.gates.decision import FileChange, GateBlock, find_scope_block
from mokata.gates.imports import adds_import
from mokata.gates.roles import has_source_extension
from mokata.gates.rule_model import Rule
from mokata.gates.rule_violations import find_added_violations
from mokata.git.trees import EXECUTABLE_MODE, REGULAR_MODE
from mokata.project import STATE_DIRECTORY
from mokata.runs.model import Run
from mokata.text import format_diff
from mokata.verification.evidence.ignored_data import describe_ignored_inputs
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.ignored_source import IgnoredSourceCheck
from mokata.verification.proof.model import (
    CheckKind,
    Deviation,
    DeviationKind,
    Finding,
    FindingLevel,
)
from mokata.verification.proof.not_checked import find_unchecked_files, format_unchecked_files


class FileCheck:
    """Checks the changed files. One that only the scope of another run allows is excluded."""

    def __init__(self, tree_diff: TreeDiff, other_runs: tuple[Run, ...]) -> None:
        self.tree_diff = tree_diff
        self.ignored_source = IgnoredSourceCheck(tree_diff)
        # A parked run permits nothing, but may have left work in the files that its scope names.
        self.other_runs = [
            r for r in other_runs if r.spec and (not r.is_parked or r.spec.scope.authorized)
        ]
        changes = self._mark_code(list(map(tree_diff.get_change, tree_diff.changed_paths)))
        self.changes = [change for change in changes if not self._belongs_to_other_run(change)]

    def find_scope_deviations(self) -> Iterator[Deviation]:
        """Yield the changed files that no spec allows."""
        for change in self.changes:
            if block := self._find_scope_block(change):
                diff = format_diff(change.before or "", change.after or "", change.path)
                content = hash_json([change.path, change.after])
                if change.loses_executable_bit:
                    diff = f"old mode {EXECUTABLE_MODE}\nnew mode {REGULAR_MODE}\n{diff}".rstrip()
                    content = hash_json([content, REGULAR_MODE])
                yield Deviation(DeviationKind.OUT_OF_SCOPE, change.path, block.cause, diff, content)

    def iter_premodified_paths(self) -> Iterator[str]:
        """Yield the source files that were already modified when the run opened."""
        source_roles = (FileRole.IMPLEMENTATION, FileRole.TEST)
        uncommitted = self.tree_diff.proof_input.start.uncommitted
        return (p for p in uncommitted if self.tree_diff.workspace.get_role(p) in source_roles)

    def list_unchecked(self) -> tuple[str, ...]:
        """Return the proof's `not_checked`: each changed file that no check covered."""
        tree_diff = self.tree_diff
        uncommitted = tree_diff.proof_input.start.uncommitted
        earlier = (path for path in uncommitted if not path.startswith(f"{STATE_DIRECTORY}/"))
        foreign = set(tree_diff.changed_paths).difference(change.path for change in self.changes)
        return format_unchecked_files(
            dict.fromkeys(earlier, "modified before the run opened")
            | find_unchecked_files(tree_diff, tree_diff.specs, tree_diff.differing_paths)
            | dict.fromkeys(foreign, "in the scope of another run")
            | self.ignored_source.describe_exemptions()
            | describe_ignored_inputs(
                tree_diff.project, tree_diff.evidence.file_usage.ignored_inputs
            )
        )

    def _mark_code(self, changes: list[FileChange]) -> list[FileChange]:
        """Set `is_code` by both versions of each file, and by the imports that `changes` add."""
        workspace = self.tree_diff.workspace
        importers = [c for c in changes if workspace.get_role(c.path) is FileRole.IMPLEMENTATION]
        # In Rust and Go, product files declare or share a package with their tests.
        importers = [c for c in importers if not c.path.endswith((".rs", ".go"))]

        def is_code(change: FileChange) -> bool:
            if workspace.get_role(change.path) is FileRole.IMPLEMENTATION:
                return True
            if workspace.classification.classifier.is_code(
                change.path, (change.before, change.after)
            ):
                return True
            return has_source_extension(change.path) and any(
                adds_import(importer.path, importer.before, importer.after, change.path)
                for importer in importers
            )

        return [change.replace(is_code=is_code(change)) for change in changes]

    def _belongs_to_other_run(self, change: FileChange) -> bool:
        other_blocks = (
            find_scope_block(r.approved_spec, r.policy, change) for r in self.other_runs
        )
        return self._find_scope_block(change) is not None and not all(other_blocks)

    def _find_scope_block(self, change: FileChange) -> GateBlock | None:
        """Return the first spec's block, unless some spec allows `change`."""
        policy = self.tree_diff.workspace.policy
        blocks = [find_scope_block(spec, policy, change) for spec in self.tree_diff.specs]
        return blocks[0] if blocks and all(blocks) else None


def check_rules(rules: Sequence[Rule], changes: Sequence[FileChange]) -> Iterator[Finding]:
    """Yield a finding for each violation of `rules` that `changes` add."""
    for violation in find_added_violations(rules, changes):
        level, step = FindingLevel.DECLARED if violation.is_waived else FindingLevel.NOTICE, ""
        if violation.is_blocking:
            level, step = FindingLevel.BLOCK, violation.to_refusal().fix
        yield Finding(CheckKind.RULES, level, str(violation), step, violation.path, violation.line)
