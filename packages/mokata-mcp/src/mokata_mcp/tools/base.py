"""A tool: a name, a record of its arguments, and a function over core."""

from collections.abc import Callable, Sequence
from enum import Enum, StrEnum, auto
from typing import Any

from mokata.codec import get_key_types, load, suggest
from mokata.errors import InvalidInputError, RefusedError
from mokata.govern import (
    Proposal,
    ReceiptStatus,
    Request,
    get_proposal,
    redeem_proposal,
    submit_request,
)
from mokata.project import Project
from mokata.records import Record
from mokata.sessions import Caller
from mokata.verification.evidence import TestRunMonitor
from mokata_mcp import results
from mokata_mcp.schemas import build_object_schema

_MAX_INTEGER = 10**9


class ToolEffect(Enum):
    READS = auto()
    RUNS_TESTS = auto()
    RECORDS = auto()
    GATED = auto()


class ResponseFormat(StrEnum):
    CONCISE = "concise"
    DETAILED = "detailed"


class CommonArguments(Record):
    """The arguments that tools share. All but `path` apply only to gated tools."""

    path: str = "."
    proposal_id: str = ""
    # The model sets these two, so they are accepted but never count as consent.
    approve: bool = False
    confirm: bool = False


class ToolCall(Record):
    project: Project
    caller: Caller
    arguments: dict[str, Any]
    """The tool-specific arguments, unparsed."""
    proposal_id: str = ""
    monitor: TestRunMonitor = TestRunMonitor()

    def parse[R: Record](self, record_type: type[R]) -> R:
        """Validate the call's arguments, and return them as a `record_type`."""
        return load(record_type, self.arguments)

    @property
    def is_redeem_only(self) -> bool:
        """Whether only `proposal_id` is set. Some models send every argument, so empty is unset."""
        return bool(self.proposal_id) and _is_empty(self.arguments)


class Tool(Record):
    name: str
    description: str
    effect: ToolEffect
    arguments: type[Record]
    run: Callable[[ToolCall], object]
    """Returns a record or a dict for the agent, or a proposal that waits for a person."""
    unlisted: tuple[str, ...] = ()
    needs_project: bool = True
    is_destructive: bool = False
    """It can replace or remove what is stored, where other writes only add."""

    def build_listing(self) -> dict[str, Any]:
        """Build the tool's entry in `tools/list`."""
        hints = {"readOnlyHint": self.effect is ToolEffect.READS}
        if self.effect is not ToolEffect.READS:
            hints["destructiveHint"] = self.is_destructive  # clients default to true
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": build_object_schema(self._get_argument_types(), self.unlisted),
            "annotations": hints,
        }

    def split_arguments(self, arguments: dict[str, Any]) -> tuple[CommonArguments, dict[str, Any]]:
        """Separate common from tool-specific `arguments`, and reject unknown keys."""
        accepted = self._get_argument_types()
        if unknown := [key for key in arguments if key not in accepted]:
            raise InvalidInputError(
                f"`{unknown[0]}` is not a known key.", suggest(unknown[0], accepted)
            )
        for key, value in arguments.items():
            if isinstance(value, int) and abs(value) > _MAX_INTEGER:
                raise InvalidInputError(f"`{key}` is too large.", f"Keep it to {_MAX_INTEGER:,}.")
        specific = {
            key: value for key, value in arguments.items() if key in get_key_types(self.arguments)
        }
        common = {key: arguments[key] for key in arguments.keys() - specific.keys()}
        return load(CommonArguments, common), specific

    def _get_argument_types(self) -> dict[str, Any]:
        shared = (
            get_key_types(CommonArguments) if self.effect is ToolEffect.GATED else {"path": str}
        )
        return {**get_key_types(self.arguments), **shared}


class RunArguments(Record):
    run: str = ""


class FormatArguments(Record):
    response_format: ResponseFormat = ResponseFormat.CONCISE


class RunReportArguments(RunArguments):
    response_format: ResponseFormat = ResponseFormat.CONCISE


class PageArguments(Record):
    """The arguments of a tool that returns a list."""

    limit: int = 50
    offset: int = 0

    def validate(self) -> None:
        """Raise InvalidInputError if `limit` is below 1 or `offset` is negative."""
        if self.limit < 1 or self.offset < 0:
            raise InvalidInputError(
                "`limit` or `offset` is out of range.", "`limit` starts at 1, and `offset` at 0."
            )

    def paginate(self, key: str, items: Sequence[object]) -> results.ToolResult:
        """Return one page of `items` under `key`, with `total` and `next_offset`."""
        self.validate()
        page = results.take_fitting_items(
            items[self.offset :][: min(self.limit, results.MAX_PAGE_SIZE)]
        )
        end = self.offset + len(page)
        return {key: page, "total": len(items), "next_offset": end if end < len(items) else None}


def build_gated_tool(
    request: type[Request], description: str, *, is_destructive: bool = False
) -> Tool:
    """Build a gated tool whose arguments are the fields of `request`."""

    def run(call: ToolCall) -> object:
        return submit_or_redeem(call, request.tool, lambda: call.parse(request))

    return Tool(
        request.tool, description, ToolEffect.GATED, request, run, is_destructive=is_destructive
    )


def submit_or_redeem(
    call: ToolCall, tool: str, build: Callable[[], Request]
) -> results.ToolResult | Proposal:
    """Propose the request that `build` makes, or commit the approved one that the call names."""
    project, caller = call.project, call.caller
    if not call.proposal_id:
        receipt = submit_request(project, caller, build())
        if receipt.status is ReceiptStatus.PROPOSED:
            return get_proposal(project, receipt.proposal_id)
        return results.build_receipt_result(receipt)
    if (owner := get_proposal(project, call.proposal_id).tool) != tool:
        cause = f"{call.proposal_id} is a proposal of {owner}, not of {tool}."
        raise RefusedError("content-changed", cause, "Commit it the way that it was proposed.")
    request = None if call.is_redeem_only else build()
    return results.build_receipt_result(redeem_proposal(project, caller, call.proposal_id, request))


def _is_empty(value: object) -> bool:
    return all(map(_is_empty, value.values())) if isinstance(value, dict) else not value
