"""GitHub Copilot CLI."""

import shutil

from support.rig.calls import Edit, Mcp, Patch, Raw, Read, Shell, Write
from support.rig.clients.base import API_KEY, STEP_DESCRIPTION, Client, uses_apply_patch
from support.rig.sandbox import MODEL_URL


class Copilot(Client):
    program = "@github/copilot-linux-x64/copilot"
    default_model = "gpt-4.1"

    def to_native_call(self, call):
        match call:
            case Write() | Edit() | Patch() if uses_apply_patch(self.model):
                return Raw("apply_patch", call.as_patch())
            case Read(path):
                return Raw("view", {"path": self.resolve_path(path)})
            case Write(path, content):
                return Raw("create", {"path": self.resolve_path(path), "file_text": content})
            case Edit(path, old, new):
                return Raw(
                    "edit", {"path": self.resolve_path(path), "old_str": old, "new_str": new}
                )
            case Shell(command):
                return Raw("bash", {"command": command, "description": STEP_DESCRIPTION})
            case Mcp(tool, args, server):
                return Raw(f"{server}-{tool}", args)

    def configure(self):
        if self.options.trust:
            self.add_settings(".copilot/config.json", {"trustedFolders": [str(self.project)]})

    def build_arguments(self):
        return ["--allow-all-tools", *([] if self.options.tui else ["-p", self.options.prompt])]

    def build_environment(self):
        return {
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": self.model,
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": API_KEY,
            "COPILOT_PROVIDER_BASE_URL": f"{MODEL_URL}/v1",
            "COPILOT_PROVIDER_WIRE_API": "responses"
            if uses_apply_patch(self.model)
            else "completions",
        }

    def clean_up(self):
        # Copilot unpacks a large copy of itself into each new HOME.
        shutil.rmtree(self.home / ".cache/copilot", ignore_errors=True)
