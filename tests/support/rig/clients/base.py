"""The base class of the client adapters."""

import json
from pathlib import Path

from support.rig.calls import Raw

API_KEY = "dummy-key-for-the-fake-model"
STEP_DESCRIPTION = "scripted step"


class Client:
    # Where `.ci/clients` installs. Read on import, before a test gets its scratch HOME.
    modules = Path.home() / ".cache/mokata-rig/clients/node_modules"
    runtime = ()
    program: str
    default_model: str

    def __init__(self, project, home, options):
        self.project = project
        self.home = home
        self.options = options
        self.model = options.model or self.default_model

    def build_launch_command(self):
        return [*self.runtime, str(self.modules / self.program)]

    def translate_call(self, call):
        native = call if isinstance(call, Raw) else self.to_native_call(call)
        assert native, f"{type(self).__name__} on {self.model} has no tool for {call}"
        return native

    def resolve_path(self, path):
        return str(self.project / path)

    def add_settings(self, name, settings):
        """Add to a JSON file in HOME, keeping what the test put there."""
        path = self.home / name
        existing = json.loads(path.read_bytes()) if path.exists() else {}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(_merge_settings(existing, settings), indent=1), encoding="utf-8")

    def clean_up(self):
        pass


def uses_apply_patch(model):
    """Clients give these models `apply_patch` instead of their write and edit tools."""
    return model.startswith("gpt-5")


def _merge_settings(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merge_settings(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + [item for item in new if item not in old]
    return new
