"""Keys that nothing reads. A manifest may hold them, but `config set` adds none."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from mokata.codec import suggest
from mokata.config.manifest import Manifest
from mokata.config.profiles import TOOL_CATALOG
from mokata.config.reference import DESIGN_CHECKS
from mokata.config.settings import SETTINGS, TRUST_KEYS

_KNOWN_ENTRIES: dict[str, Collection[str]] = {
    "trust": TRUST_KEYS,
    "governance.karpathy": DESIGN_CHECKS,
}
_TOOL_CONFIG = {
    "sqlite": ("path",),
    "postgres": ("dsn_env",),
    "pgvector": ("dsn_env", "embedder"),
    "code-review-graph": ("timeout_seconds",),
    "serena": ("timeout_seconds",),
    "ripgrep": ("timeout_seconds",),
}
LIST_SETTINGS_HINT = "`mokata config list` shows the settings."


def find_unused_keys(manifest: Manifest) -> dict[str, str]:
    """Map each key that nothing reads to a suggested correction."""
    settings = manifest.get_optional(dict, "settings", default={})
    unused = {key: suggest_setting(key) for key in _iter_unknown_keys(settings, "")}
    for name, known in _KNOWN_ENTRIES.items():
        entries = manifest.get_optional(dict, "settings", *name.split("."), default={})
        unused |= {f"settings.{name}.{e}": suggest(e, known) for e in entries if e not in known}
    for tool in TOOL_CATALOG:
        known = _TOOL_CONFIG.get(tool, ())
        for entry in manifest.get_optional(dict, "tools", tool, "config", default={}):
            if entry not in known:
                fix = suggest(entry, known) if known else f"{tool} takes no configuration."
                unused[f"tools.{tool}.config.{entry}"] = fix
    return unused


def suggest_setting(key: str) -> str:
    """Return a hint that names the setting closest to `key`."""
    name = key.lower().removeprefix("settings.")
    suffix_matches = [known for known in SETTINGS if f".{known}".endswith(f".{name}")]
    candidates = suffix_matches or get_close_matches(name, SETTINGS, n=1, cutoff=0.8)
    return f"Did you mean `settings.{candidates[0]}`?" if candidates else LIST_SETTINGS_HINT


def _iter_unknown_keys(group: dict[str, object], prefix: str) -> Iterator[str]:
    for part, value in group.items():
        name = f"{prefix}{part}"
        # `stack` is the record of an installed stack, which `mokata stacks` keeps.
        if value is None or (name in (*SETTINGS, "stack") and "." not in part):
            continue
        if isinstance(value, dict):
            yield from _iter_unknown_keys(value, f"{name}.")
        else:
            yield f"settings.{name}"
