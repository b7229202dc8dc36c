"""Gemini CLI."""

from support.rig.calls import Edit, Mcp, Raw, Read, Shell, Write
from support.rig.clients.base import API_KEY, STEP_DESCRIPTION, Client
from support.rig.sandbox import MODEL_URL


class Gemini(Client):
    runtime = ("node",)
    program = "@google/gemini-cli/bundle/gemini.js"
    default_model = "gemini-2.5-flash"

    def to_native_call(self, call):
        match call:
            case Read(path):
                return Raw("read_file", {"file_path": self.resolve_path(path)})
            case Write(path, content):
                return Raw("write_file", {"file_path": self.resolve_path(path), "content": content})
            case Edit(path, old, new):
                change = {"instruction": STEP_DESCRIPTION, "old_string": old, "new_string": new}
                return Raw("replace", {"file_path": self.resolve_path(path), **change})
            case Shell(command):
                return Raw("run_shell_command", {"command": command})
            case Mcp(tool, args, server):
                return Raw(f"mcp_{server}_{tool}", args)

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.add_settings(".gemini/settings.json", settings)
        if self.options.trust:
            self.add_settings(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def build_arguments(self):
        common = ["-m", self.model, "--approval-mode", "yolo"]
        if self.options.tui:
            return common
        return [*common, "-o", "stream-json", "-p", self.options.prompt]

    def build_environment(self):
        return {"GOOGLE_GEMINI_BASE_URL": MODEL_URL, "GEMINI_API_KEY": API_KEY}
