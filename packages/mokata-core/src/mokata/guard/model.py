"""The guard's inputs and results."""

from mokata.errors import RefusedError
from mokata.project import Project
from mokata.records import Record
lazy from mokata.gates.overrides import GateResult
lazy from mokata.runs.model import Run

SELF_PROTECT = "self-protect"
GIT_UNAVAILABLE = "git-unavailable"


class EnabledChecks(Record):
    """The checks of the guard that are evaluated."""

    gates: bool = True
    """Self-protection and the run-state gates."""
    secrets: bool = True


ALL_CHECKS = EnabledChecks()


class Violation(Record):
    path: str
    """Empty when it is the command itself that is refused."""
    refusal: RefusedError
    run: str = ""


class GuardResult(Record):
    project: Project | None
    """The project in whose ledger it is logged."""
    violations: tuple[Violation, ...] = ()
    overridden: "tuple[GateResult, ...]" = ()  # noqa: UP037
    """Changes that pass only because a person lifted a gate."""
    runs: "tuple[Run, ...]" = ()  # noqa: UP037
    notes: tuple[str, ...] = ()
    """Messages from advisory rules, which block nothing."""

    def prepend_violations(self, violations: tuple[Violation, ...]) -> GuardResult:
        """Return a copy with `violations` before the existing ones."""
        return self.replace(violations=(*violations, *self.violations))
