"""A durable change as a value, and the request that it is planned from."""

from collections.abc import Callable
from enum import StrEnum

from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
lazy from mokata.govern.authorization import Authorization


class FileContent(Record):
    """Text that the change would store. What `before` already holds is not scanned again."""

    path: str
    after: str
    before: str = ""


class Change(Record):
    target: str
    summary: str
    """One line that says what happens, for lists and the ledger."""
    preview: str
    """Everything that the person is approving. It must be the same each time it is planned."""
    apply: Callable[[Transaction], None] | None
    """None when the project is already as requested."""
    contents: tuple[FileContent, ...] = ()
    hashed_state: str = ""
    """State that the approval depends on and that the preview does not show."""
    review_reason: str = ""
    """Why `--yes` is not enough, when the person cannot know beforehand what they would accept."""
    is_tightening_only: bool = False
    """The change is local and only enables gates, so it needs no approval."""
    next_step: str = ""
    send: Callable[[], None] | None = None
    """The part that another program performs. It must be idempotent. It runs after approval, with
    no lock held, and before `apply`, which must then read the project again.
    """
    upload: "Callable[[Authorization], None] | None" = None  # noqa: UP037
    """A write to the team's database. It runs instead of `apply`, with no lock held, and applies
    and logs the change itself, through `mokata.team.uploads`.
    """


class Request(Record):
    """The arguments of one gated operation. A proposal stores them until they are approved."""

    tool = ""
    """The operation's name: its MCP tool, and its key on the trust dial."""

    def on_submit(self, project: Project, caller: Caller) -> None:
        """Perform the side effects that happen on submission, whether or not it is approved."""

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        """Return the function that plans the change. Server queries go here, outside the lock."""
        return lambda: self.plan(project, caller)

    def plan(self, project: Project, caller: Caller) -> Change:
        """Compute the change from the current state of the project, without writing."""
        raise NotImplementedError


class ReceiptStatus(StrEnum):
    COMMITTED = "committed"
    UNCHANGED = "unchanged"
    PROPOSED = "proposed"
    DECLINED = "declined"


class Receipt(Record):
    status: ReceiptStatus
    action: str
    summary: str
    preview: str
    next_step: str = ""
    proposal_id: str = ""
    expires_in: int = 0
