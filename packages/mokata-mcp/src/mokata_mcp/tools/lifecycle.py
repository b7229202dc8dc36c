"""The `tour`, `reconfigure` and `reset` tools."""

from mokata.admin import ReconfigureRequest, ResetRequest
from mokata.codec import load_value
from mokata.config import Profile
from mokata.playbook import run_tour
from mokata.records import Record
from mokata.text import split_commas
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect, submit_or_redeem


class ReconfigureArguments(Record):
    profile: str = ""
    add: str = ""
    remove: str = ""


class ResetArguments(Record):
    keep_config: bool = False


def _reconfigure_project(call: ToolCall) -> object:
    def build_request() -> ReconfigureRequest:
        args = call.parse(ReconfigureArguments)
        profile = load_value(Profile, args.profile, "profile") if args.profile else None
        return ReconfigureRequest(profile, split_commas(args.add), split_commas(args.remove))

    return submit_or_redeem(call, ReconfigureRequest.tool, build_request)


def _reset_project(call: ToolCall) -> object:
    return submit_or_redeem(
        call, ResetRequest.tool, lambda: ResetRequest(call.parse(ResetArguments).keep_config)
    )


TOOLS = (
    Tool(
        "tour",
        "Show a graph query, a recall and a blocked secret on a sample.",
        ToolEffect.READS,
        Record,
        lambda _: {"stops": run_tour()},
        needs_project=False,
    ),
    Tool(
        ReconfigureRequest.tool,
        "Propose another profile, or tools to add or remove (comma-separated).",
        ToolEffect.GATED,
        ReconfigureArguments,
        _reconfigure_project,
        is_destructive=True,
    ),
    Tool(
        ResetRequest.tool,
        "Propose removing .mokata/ and its wiring, or only local state.",
        ToolEffect.GATED,
        ResetArguments,
        _reset_project,
        is_destructive=True,
    ),
)
