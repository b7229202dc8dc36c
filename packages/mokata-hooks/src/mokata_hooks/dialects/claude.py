"""Claude Code, and any payload that matches no other client."""

from mokata_hooks.dialects.model import Dialect
from mokata_hooks.events import HookEventType

DIALECT = Dialect("claude", context_events=(*Dialect.context_events, HookEventType.BEFORE_TOOL))
