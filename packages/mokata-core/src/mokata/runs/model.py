"""The state of a run. The hook reads it on every edit, so it holds only what stays small."""

from enum import StrEnum

from mokata.config.policy import Policy
from mokata.errors import MokataError
from mokata.records import Record
from mokata.specs.acceptance import Acceptance
from mokata.specs.model import Spec


class RunGate(StrEnum):
    """The run-state gates, in evaluation order."""

    APPROACH = "approach-approval"
    SPEC = "spec-persisted"
    FAILING_TEST = "no-code-without-failing-test"
    SCOPE = "spec-scope"


class Landing(StrEnum):
    MERGED = "merged"
    PR = "pr"
    KEPT = "kept"
    DISCARDED = "discarded"


class Approach(Record):
    name: str
    summary: str = ""
    parts: tuple[str, ...] = ()
    """The saved approaches or refinements that it is made of."""
    plan: str = ""
    """The slug of its plan file."""


class Unlock(Record):
    """A test that gave the evidence required before code: red, or green for `keep`."""

    test: str
    criteria: tuple[str, ...]
    marker: str = ""
    """Text in the test's file which shows that the test is still there."""


class GateOverride(Record, keys={"is_cleared": "cleared"}):
    gate: RunGate
    reason: str
    by: str
    at: str
    session: str = ""
    """Empty until the first session that meets the gate claims it."""
    files: tuple[str, ...] = ()
    """The files that were written under it."""
    is_cleared: bool = False


class Review(Record):
    passed: bool
    tree: str
    at: str
    findings: str = ""
    independent: bool = False


class Lane(Record, keys={"is_merged": "merged", "is_dropped": "dropped"}):
    """A subset of a run's criteria, delegated to a separate run in its own worktree."""

    number: int
    criteria: tuple[str, ...]
    after: int = 0
    """The lane that is to end before this one starts."""
    is_merged: bool = False
    is_dropped: bool = False


class Run(
    Record,
    keys={
        "is_parked": "parked",
        "required_evidence": "owed",
        "amendment_reason": "amending",
        "is_refinement": "refines",
        "reported_stages": "marks",
        "parent_label": "lane_of",
    },
):
    id: str
    topic: str
    opened_at: float
    policy: Policy
    commit: str = ""
    branch: str = ""
    own_branches: tuple[str, ...] = ()
    """Branches known to derive from the run's branch."""
    older_branches: tuple[str, ...] = ()
    """Branches that were there before the run."""
    is_parked: bool = False
    approach: Approach | None = None
    spec: Spec | None = None
    spec_file: str = ""
    required_evidence: tuple[tuple[str, ...], ...] = ()
    """Groups of criteria: the spec's first, then each amendment's. Each group needs one unlock."""
    unlocks: tuple[Unlock, ...] = ()
    amendment_reason: str | None = None
    """The reason for the amendment in progress."""
    overrides: tuple[GateOverride, ...] = ()
    accepted: tuple[Acceptance, ...] = ()
    review: Review | None = None
    landing: Landing | None = None
    name: str = ""
    """The tag that it was last shared under."""
    is_refinement: bool = False
    """It began by reviewing code that exists, not with a new idea."""
    reported_stages: frozendict[str, str] = frozendict()
    """The stage that the agent reported, by the stage that the evidence showed at that time."""
    note: str = ""
    """The agent's note for whoever resumes the run."""
    lanes: tuple[Lane, ...] = ()
    parent_label: str = ""
    """The label of the run that this one is a lane of."""

    @property
    def open_lanes(self) -> tuple[Lane, ...]:
        return tuple(lane for lane in self.lanes if not (lane.is_merged or lane.is_dropped))

    @property
    def label(self) -> str:
        return self.id[:8] if len(self.id) == 32 else self.id

    @property
    def approved_spec(self) -> Spec:
        if self.spec is None:
            fix = "Emit one with `mokata spec emit --file <spec.json>`."
            raise MokataError(f"Run {self.label} has no spec yet.", fix)
        return self.spec

    @property
    def title(self) -> str:
        return " ".join((self.spec.title if self.spec else self.topic).split())

    @property
    def caption(self) -> str:
        """The label and title, for use in messages."""
        return f"{self.label} ({self.title})"
