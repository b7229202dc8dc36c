"""Resolving a capability to the first tool of its chain that is enabled and present."""

import os
import shutil
from enum import StrEnum
from importlib.util import find_spec
from itertools import islice

from mokata.codec import suggest
from mokata.config.profiles import TOOL_CATALOG
from mokata.config.stack import Stack, Tool, ToolProbe
from mokata.errors import InvalidInputError
from mokata.languages import INDEXED_LANGUAGES
from mokata.records import Record

_MAX_DIRECTORY_COUNT = 500
INDEXED_EXTENSIONS = tuple(INDEXED_LANGUAGES)
"""The extensions that the built-in index reads. The `python_files` probe accepts any of them."""


class ToolState(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    DISABLED = "disabled"


class RouteAttempt(Record):
    tool: str
    state: ToolState


class Route(Record, keys={"capability": "need", "is_degraded": "degraded"}):
    capability: str
    tool: str | None
    is_degraded: bool
    reason: str
    attempts: tuple[RouteAttempt, ...] = ()


class ToolPresence(Record, keys={"is_present": "present"}):
    tool: str
    provides: str
    is_present: bool


def detect_tools(root: str) -> tuple[ToolPresence, ...]:
    """Return whether each catalog tool is present."""
    return tuple(
        ToolPresence(name, t.provides, is_tool_present(t, root)) for name, t in TOOL_CATALOG.items()
    )


def resolve_routes(stack: Stack, root: str) -> tuple[Route, ...]:
    """Resolve each capability of `stack`."""
    return tuple(resolve_route(stack, name, root) for name in stack.capabilities)


def resolve_route(stack: Stack, capability_name: str, root: str) -> Route:
    """Select the first enabled and present tool in a capability's fallback chain."""
    if capability_name not in stack.capabilities:
        fix = (
            suggest(capability_name, stack.capabilities)
            if stack.capabilities
            else "It declares none."
        )
        raise InvalidInputError(f"The manifest declares no capability `{capability_name}`.", fix)
    capability = stack.capabilities[capability_name]
    if not stack.layers.get(capability.layer, True):
        return Route(capability_name, None, False, f"the {capability.layer} layer is off")
    attempts: list[RouteAttempt] = []
    for name in capability.fallback:
        tool = stack.tools[name]
        if tool.enabled and is_tool_present(tool, root):
            reason = _format_attempts(attempts) or "first choice"
            tried = (*attempts, RouteAttempt(name, ToolState.PRESENT))
            return Route(capability_name, name, bool(attempts), reason, tried)
        attempts.append(
            RouteAttempt(name, ToolState.ABSENT if tool.enabled else ToolState.DISABLED)
        )
    return Route(capability_name, None, True, _format_attempts(attempts), tuple(attempts))


def is_tool_present(tool: Tool, root: str) -> bool:
    """Return whether the probe of `tool` succeeds."""
    match tool.probe:
        case ToolProbe.COMMAND:
            return shutil.which(tool.probe_name) is not None
        case ToolProbe.PYTHON_MODULE:
            # Only the top package, because looking for a submodule would run its parent's code.
            package = tool.probe_name.partition(".")[0]
            return package.isidentifier() and find_spec(package) is not None
        case ToolProbe.PATH:
            return os.path.exists(os.path.join(root, os.path.expanduser(tool.probe_name)))
        case ToolProbe.PYTHON_FILES:
            return _has_indexed_files(root)
        case _:
            return tool.probe is ToolProbe.ALWAYS


def _format_attempts(attempts: list[RouteAttempt]) -> str:
    return ", ".join(f"{attempt.tool} is {attempt.state}" for attempt in attempts)


def _has_indexed_files(root: str) -> bool:
    for _, directories, files in islice(os.walk(root), _MAX_DIRECTORY_COUNT):
        if any(name.lower().endswith(INDEXED_EXTENSIONS) for name in files):
            return True
        directories[:] = [f for f in directories if not f.startswith(".") and f != "node_modules"]
    return False
