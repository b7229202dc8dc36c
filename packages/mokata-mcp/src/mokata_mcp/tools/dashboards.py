"""Tools that write a page for the person. A page is a cache, so they count as reads."""

from mokata.dashboards import (
    DASHBOARD_DISABLED_MESSAGE,
    create_govern_page,
    is_dashboard_enabled,
    write_page_snapshot,
    write_watch_snapshot,
)
from mokata.records import Record
from mokata_mcp.tools.base import RunArguments, Tool, ToolCall, ToolEffect

_LIVE_PAGE_HINT = (
    "For a live page, the person runs `mokata govern --live --open` in their own terminal."
)


class GovernArguments(Record):
    live: bool = False
    """A tool call must return, so this only adds the command that starts a live writer."""


def _write_run_page(call: ToolCall) -> object:
    return write_watch_snapshot(call.project, call.caller, call.parse(RunArguments).run)


def _write_govern_page(call: ToolCall) -> object:
    is_live = call.parse(GovernArguments).live
    result = write_page_snapshot(create_govern_page(call.project))
    if not is_live:
        return result
    prefix = "" if is_dashboard_enabled(call.project) else f"{DASHBOARD_DISABLED_MESSAGE} "
    return {**result, "live": False, "next_step": prefix + _LIVE_PAGE_HINT}


TOOLS = (
    Tool(
        "watch",
        "Write a local page of the run for the person.",
        ToolEffect.READS,
        RunArguments,
        _write_run_page,
    ),
    Tool(
        "govern",
        "Sum up rules, memory and recent changes, and write their page.",
        ToolEffect.READS,
        GovernArguments,
        _write_govern_page,
    ),
)
