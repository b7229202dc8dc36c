"""The options and the report of `mokata ci-check`."""

from enum import StrEnum

from mokata.records import Record, Views
from mokata.verification.proof.model import CriterionResult, CriterionTest, Finding, FindingLevel

_REPORT_VIEWS: Views = frozendict(
    {CriterionTest: frozendict(id="id", base="base", head="head", detail="detail")}
)


class CiQuery(Record):
    base: str = ""
    """A ref. The default is the default branch, or else the previous commit."""
    files: tuple[str, ...] = ()
    """Check only these files, as they are in the working tree."""
    symbols: tuple[str, ...] = ()
    uncommitted: bool = False
    """Check the working tree, not HEAD."""
    replay: bool = False
    default_branch: str = ""
    """The default branch's ref, if the caller knows it. Otherwise it is inferred from the clone."""


class CiVerdict(StrEnum):
    PASS = "pass"
    REVIEW = "review"
    """Nothing blocks, but the result depends on something that the branch itself declares."""
    BLOCK = "block"
    ERROR = "error"
    """The check could not be made."""


class SpecResult(Record):
    path: str
    title: str
    version: int
    shipped: bool
    criteria: tuple[CriterionResult, ...]


class CiReport(Record, keys={"directory": "folder"}, views=_REPORT_VIEWS):
    verdict: CiVerdict
    summary: str
    base: str = ""
    head: str = ""
    """Empty for the working tree."""
    directory: str = ""
    """The project's path in its repository, with a trailing `/`. Other paths are relative to it."""
    changed_files: tuple[str, ...] = ()
    replayed: bool = False
    specs: tuple[SpecResult, ...] = ()
    new_tests: tuple[CriterionTest, ...] = ()
    """The replay's results for a branch that has no spec."""
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[str, ...] = ()

    def list_findings(self, level: FindingLevel) -> list[Finding]:
        """Return the findings at `level`."""
        return [finding for finding in self.findings if finding.level is level]

    @property
    def has_compared(self) -> bool:
        return bool(self.base or self.head or self.changed_files)

    @property
    def exit_code(self) -> int:
        return {CiVerdict.PASS: 0, CiVerdict.REVIEW: 0, CiVerdict.BLOCK: 1, CiVerdict.ERROR: 2}[
            self.verdict
        ]
