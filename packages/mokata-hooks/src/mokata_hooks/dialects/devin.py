"""Devin, Windsurf's other agent. Its payloads are Claude Code's, without `cwd`."""

from mokata_hooks.dialects.model import Dialect

DIALECT = Dialect("devin", root_paths=("$DEVIN_PROJECT_DIR",))
