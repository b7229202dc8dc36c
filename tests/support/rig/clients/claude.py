"""Claude Code."""

import json
import re

from support.rig.calls import Edit, Mcp, Raw, Read, Shell, Write
from support.rig.clients.base import API_KEY, Client
from support.rig.sandbox import MODEL_URL


class Claude(Client):
    program = "@anthropic-ai/claude-code-linux-x64/claude"
    default_model = "claude-sonnet-4-5"

    def to_native_call(self, call):
        match call:
            case Read(path):
                return Raw("Read", {"file_path": self.resolve_path(path)})
            case Write(path, content):
                return Raw("Write", {"file_path": self.resolve_path(path), "content": content})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new}
                return Raw("Edit", {"file_path": self.resolve_path(path), **change})
            case Shell(command):
                return Raw("Bash", {"command": command})
            case Mcp(tool, args, server):
                return Raw(f"mcp__{server}__{tool}", args)

    def configure(self):
        trust = self.options.trust
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": trust}},
        }
        self.add_settings(".claude.json", state)
        self.add_settings(".claude/settings.json", {"enableAllProjectMcpServers": trust})

    def build_arguments(self):
        servers = [f"mcp__{server}" for server in self.options.allowed_servers]
        allowed = ",".join(["Bash", "Read", "Skill", "Agent", *servers])
        common = ["--model", self.model, "--allowedTools", allowed]
        common += ["--permission-mode", "acceptEdits"]
        if self.options.tui:
            return common
        return [*common, "--output-format", "stream-json", "--verbose", "-p", self.options.prompt]

    def build_environment(self):
        return {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # On a loaded machine, the first turn would start before the MCP server has connected.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }


def list_slash_commands(transcript):
    """mokata's slash commands, as the client announces them when it starts."""
    names = json.loads(re.search(r'"slash_commands":(\[.*?\])', transcript.output)[1])
    return {name for name in names if name.startswith("mokata")}
