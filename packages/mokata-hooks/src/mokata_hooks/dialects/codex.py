"""Codex CLI. A shell call's `cwd` is the directory that the model chose for it."""

from mokata_hooks.dialects.model import Dialect

DIALECT = Dialect(
    "codex", root_paths=("workspace_cwd",), starts_in_root=True, has_unseen_input=True
)
