"""OpenCode."""

from support.rig.calls import Edit, Mcp, Patch, Raw, Read, Shell, Write
from support.rig.clients.base import API_KEY, STEP_DESCRIPTION, Client, uses_apply_patch
from support.rig.sandbox import MODEL_URL


class OpenCode(Client):
    program = "opencode-linux-x64/bin/opencode"
    default_model = "fake"

    def to_native_call(self, call):
        match call:
            case Write() | Edit() | Patch() if uses_apply_patch(self.model):
                return Raw("apply_patch", {"patchText": call.as_patch()})
            case Read(path):
                return Raw("read", {"filePath": self.resolve_path(path)})
            case Write(path, content):
                return Raw("write", {"filePath": self.resolve_path(path), "content": content})
            case Edit(path, old, new):
                change = {"oldString": old, "newString": new}
                return Raw("edit", {"filePath": self.resolve_path(path), **change})
            case Shell(command):
                return Raw("bash", {"command": command, "description": STEP_DESCRIPTION})
            case Mcp(tool, args, server):
                return Raw(f"{server}_{tool}", args)

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {self.model: {}},
            "options": {"baseURL": f"{MODEL_URL}/v1", "apiKey": API_KEY},
        }
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": f"fake/{self.model}",
            "provider": {"fake": provider},
        }
        self.add_settings(".config/opencode/opencode.json", settings)

    def build_arguments(self):
        return [] if self.options.tui else ["run", "--format", "json", self.options.prompt]

    def build_environment(self):
        downloads = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
        disabled = {f"OPENCODE_DISABLE_{name}": "1" for name in downloads}
        return {**disabled, "npm_config_offline": "true"}
