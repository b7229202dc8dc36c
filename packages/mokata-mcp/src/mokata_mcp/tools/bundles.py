"""Tools that hand a session to another machine."""

from mokata.errors import InvalidInputError
from mokata.govern import Request
from mokata.records import Record
from mokata.sharing import NameSession, PullIntoWorktree, PullSession, PushSession, list_bundles
from mokata_mcp.project_paths import resolve_project
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import (
    PageArguments,
    Tool,
    ToolCall,
    ToolEffect,
    build_gated_tool,
    submit_or_redeem,
)


class ListArguments(PageArguments):
    transport: str = ""


class PullArguments(Record):
    tag: str
    into: str = ""
    force: bool = False
    transport: str = ""


def _list_bundles(call: ToolCall) -> ToolResult:
    args = call.parse(ListArguments)
    listing = list_bundles(call.project, args.transport)
    note = {"note": listing.skipped} if listing.skipped else {}
    return args.paginate("bundles", listing.bundles) | note


def _pull_session(call: ToolCall) -> object:
    def build_request() -> Request:
        args = call.parse(PullArguments)
        pull = PullSession(args.tag, args.force, args.transport)
        try:
            into = resolve_project(call.project.root, args.into or ".", must_exist=True)
        except InvalidInputError:
            fix = "Leave it out, or ask a person to run `mokata session pull --into`."
            raise InvalidInputError(
                "`into` is outside the project and its worktrees.", fix
            ) from None
        return pull if into == call.project else PullIntoWorktree(pull, into.root)

    return submit_or_redeem(call, PullSession.tool, build_request)


TOOLS = (
    Tool(
        "session_list", "List the shared sessions.", ToolEffect.READS, ListArguments, _list_bundles
    ),
    build_gated_tool(
        PushSession, "Propose sharing the open runs under a tag.", is_destructive=True
    ),
    Tool(
        PullSession.tool,
        "Propose opening a shared session here or in a worktree. transport: local or postgres.",
        ToolEffect.GATED,
        PullArguments,
        _pull_session,
        is_destructive=True,
    ),
    build_gated_tool(NameSession, "Propose renaming a shared session.", is_destructive=True),
)
