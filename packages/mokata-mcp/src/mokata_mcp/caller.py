"""Identifying the agent session that made a tool call."""

import os
from collections.abc import Mapping

from mokata.admin import InitRequest
from mokata.project import Project
from mokata.scaffold import has_manifest
from mokata.sessions import Caller, Interface, claim_tool_call

# Approvals are bound to a session. Without an id, any other server could consume them.
_PROCESS_SESSION_ID = f"mcp-{os.urandom(8).hex()}"


def identify_caller(project: Project, tool: str, meta: Mapping[str, object]) -> Caller:
    """Return the caller of `tool`, given the call's `_meta`. Call it once for each tool call."""
    caller = Caller.detect(project, Interface.MCP)
    session = claim_tool_call(project, tool, meta)
    if tool == InitRequest.tool and not has_manifest(project):
        # The hook records no call until a project exists, and proposing `init` creates the state
        # directory.
        session = _PROCESS_SESSION_ID
    if session:
        return caller.replace(session=session)
    return caller if caller.scope else caller.replace(session=_PROCESS_SESSION_ID)
