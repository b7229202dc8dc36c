"""The input of the verification engine. Only the two trees are required."""

from mokata.records import Record
from mokata.runs.base import RunStart
from mokata.specs.acceptance import Acceptance
from mokata.specs.model import Spec
from mokata.verification.evidence.model import Evidence
from mokata.verification.evidence.tree_source import TreeSource
from mokata.verification.evidence.workspace import Workspace


class ProofInput(Record):
    """A change from `base` to `head`, and what is declared and recorded about it."""

    base: TreeSource | None
    """None outside a repository. Every file then counts as new, and no code as changed."""
    head: Workspace
    """A tree source, with the policy that classifies its files and runs its tests."""
    specs: tuple[Spec, ...] = ()
    """With none, any file may change, and each new or changed test is expected to fail on base."""
    evidence: Evidence = Evidence()
    acceptances: tuple[Acceptance, ...] = ()
    known_reds: frozenset[str] = frozenset()
    """Tests that fail on the base, according to a source other than `evidence`."""
    start: RunStart = RunStart()
    """The local state when the work began. Commits have none."""
    started_at: float = 0
    """Ignored files that were modified after this timestamp count as part of the change."""
