"""The MCP server: it lists the tools, runs each call in a thread, and catches every error once.

It is built on the SDK's low-level server, because the high-level one drops unknown arguments.
"""

import asyncio
import sys
import traceback
from collections import defaultdict
from functools import partial
from typing import Any

from mcp import types
from mcp.server import Server

from mokata import __version__
from mokata.errors import MokataError
from mokata.govern import Proposal
from mokata.ledger import recover_transaction
from mokata.secrets import redact_secrets
from mokata.sessions import update_window_session
from mokata.team import request_background_sync
from mokata_mcp import results
from mokata_mcp.caller import identify_caller
from mokata_mcp.dialog import ApprovalDialogs, RequestContext
from mokata_mcp.progress import run_with_progress
from mokata_mcp.project_paths import resolve_project
from mokata_mcp.tools import get_tool, list_tool_definitions
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect

INSTRUCTIONS = (
    "mokata gates code changes: spec, failing test, code, proof. `status` names the next step. "
    "Only `test_run` records evidence, and work is done when `verify` holds. A tool that takes "
    "`proposal_id` needs a person's approval: if it answers `proposed`, stop, ask them to run "
    "`mokata approve <id>`, then call it again with only `proposal_id`. `approve` and `confirm` "
    "arguments do nothing. Where a hint names a mokata command, use the tool for that job. In a "
    "git worktree, pass its directory as `path`."
)


def build_server(directory: str) -> Server[Any]:
    """Build the server for `directory`, which need not be in a project yet."""
    server = Server(
        "mokata",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_CallHandler(directory).handle_call,
    )
    server.middleware.clear()  # disables the SDK's tracing
    return server


async def _list_tools(_: RequestContext, __: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool(**tool) for tool in list_tool_definitions()])


def _build_call_result(result: object) -> types.CallToolResult:
    body = results.redact_and_truncate(result)
    return types.CallToolResult(
        content=[types.TextContent(text=results.format_json(body))],
        structured_content=body,
        is_error=body.get("isError", False),
    )


class _CallHandler:
    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._dialogs = ApprovalDialogs()
        # Concurrent test runs in one tree would each mistake the other's files for edits.
        self._test_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def handle_call(
        self, context: RequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            result = await self._dialogs.handle_reply(params) or await self._run_tool(
                context, params
            )
        except Exception as error:
            if not isinstance(error, MokataError | OSError):
                print(redact_secrets(traceback.format_exc()), file=sys.stderr)
            result = results.build_error_result(params.name, error)
        return (
            result if isinstance(result, types.InputRequiredResult) else _build_call_result(result)
        )

    async def _run_tool(
        self, context: RequestContext, params: types.CallToolRequestParams
    ) -> object:
        tool = get_tool(params.name)
        build_call = partial(
            self._build_call, tool, params.arguments or {}, dict(context.meta or {})
        )
        if tool.effect is ToolEffect.RUNS_TESTS:
            return await self._run_tests(context, tool, await asyncio.to_thread(build_call))

        def build_and_execute() -> tuple[ToolCall, object]:
            """Do both in one thread dispatch, which costs as much as a short call."""
            call = build_call()
            return call, _execute_tool(tool, call)

        call, result = await asyncio.to_thread(build_and_execute)
        if isinstance(result, Proposal):
            return await self._dialogs.request_approval(context, call, result)
        return result

    async def _run_tests(self, context: RequestContext, tool: Tool, call: ToolCall) -> object:
        lock = self._test_locks[call.project.root]
        return await run_with_progress(
            context.session,
            lock,
            lambda monitor: _execute_tool(tool, call.replace(monitor=monitor)),
        )

    def _build_call(self, tool: Tool, arguments: dict[str, Any], meta: dict[str, Any]) -> ToolCall:
        common, tool_arguments = tool.split_arguments(arguments)
        project = resolve_project(self._directory, common.path, must_exist=tool.needs_project)
        recover_transaction(project)
        caller = identify_caller(project, tool.name, meta)
        update_window_session(project, caller)
        return ToolCall(project, caller, tool_arguments, common.proposal_id)


def _execute_tool(tool: Tool, call: ToolCall) -> object:
    try:
        return tool.run(call)
    finally:
        request_background_sync(call.project, call.caller)
