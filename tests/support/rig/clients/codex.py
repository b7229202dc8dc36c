"""Codex CLI."""

import shlex

from support.rig.calls import Edit, Mcp, Patch, Raw, Read, Shell, Write
from support.rig.clients.base import API_KEY, Client
from support.rig.sandbox import MODEL_URL


class Codex(Client):
    program = "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"
    default_model = "gpt-5.5"

    def to_native_call(self, call):
        match call:
            case Write() | Edit() | Patch():
                return Raw("apply_patch", call.as_patch())
            case Read(path):
                return Raw("exec_command", {"cmd": shlex.join(["cat", path])})
            case Shell(command):
                return Raw("exec_command", {"cmd": command})
            case Mcp(tool, args, server):
                return Raw(tool, args, namespace=f"mcp__{server}")

    def configure(self):
        path = self.home / ".codex/config.toml"
        lines = [
            f'model = "{self.model}"',
            'model_provider = "fake"',
            "check_for_update_on_startup = false",
            # By default, the first turn may start before the MCP server has connected.
            "mcp_optional_startup_grace_ms = 60000",
            path.read_text(encoding="utf-8") if path.exists() else "",
            "[analytics]",
            "enabled = false",
            "[model_providers.fake]",
            'name = "fake"',
            f'base_url = "{MODEL_URL}/v1"',
            'env_key = "FAKE_KEY"',
            'wire_api = "responses"',
        ]
        if self.options.trust:
            lines += [f'[projects."{self.project}"]', 'trust_level = "trusted"']
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines), encoding="utf-8")

    def build_arguments(self):
        common = ["-s", "danger-full-access"]
        if self.options.trust and self.options.hook_trust:
            common.append("--dangerously-bypass-hook-trust")
        if self.options.tui:
            return common
        return ["exec", "--json", "--skip-git-repo-check", *common, self.options.prompt]

    def build_environment(self):
        return {"FAKE_KEY": API_KEY}
