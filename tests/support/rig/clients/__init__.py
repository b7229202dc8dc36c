"""Per client: how to start it against the fake model, and its format of each tool call."""

from support.rig.clients.claude import Claude
from support.rig.clients.codex import Codex
from support.rig.clients.copilot import Copilot
from support.rig.clients.gemini import Gemini
from support.rig.clients.opencode import OpenCode

CLIENTS = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "copilot": Copilot,
    "opencode": OpenCode,
}
