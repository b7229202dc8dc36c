"""Copilot in VS Code. It ignores matchers, so every tool reaches the hook."""

from mokata_hooks.dialects.copilot import CONTEXT_REPLY
from mokata_hooks.dialects.model import Dialect
from mokata_hooks.events import HookEventType

DIALECT = Dialect(
    "vscode",
    root_paths=(),
    starts_in_root=True,
    context_reply=CONTEXT_REPLY,
    context_events=(HookEventType.SESSION_START, HookEventType.AFTER_TOOL),
)
