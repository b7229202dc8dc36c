"""The Claude Code plugin, rendered from the sources that `setup claude` uses.

`python -m mokata.harness.plugin DIRECTORY` writes it into a checkout of mokata.
"""

import os
import sys
from collections.abc import Iterator

from mokata import __version__
from mokata.errors import MokataError
from mokata.harness.clients import CLAUDE_HOOKS
from mokata.harness.components.prompts import get_command_file
from mokata.harness.components.scripts import read_asset
from mokata.harness.components.servers import SERVER_NAME
from mokata.harness.install_target import resolve_user_path
from mokata.harness.jsonc import JsoncDocument
from mokata.harness.launch_commands import SHARED_SERVER_ARGV, START_VARIABLE, build_plugin_command
from mokata.skills.catalog import list_bundled_definitions
from mokata.skills.render import command_markdown, render_skill_files
from mokata.storage.documents import render_json
from mokata.storage.files import read_text, write_atomic

_DESCRIPTION = "A seatbelt and a memory for AI coding agents."
_LAUNCHER = "plugin/launch.sh"


def render_plugin_files() -> dict[str, str]:
    """Return the files' texts by path in the repository, the plugin's root and marketplace."""
    metadata = {"name": SERVER_NAME, "description": _DESCRIPTION, "version": __version__}
    launcher = f"${{CLAUDE_PLUGIN_ROOT}}/{_LAUNCHER}"
    program, *args = SHARED_SERVER_ARGV
    manifest = {
        **metadata,
        "author": {"name": "The mokata project"},
        "license": "Apache-2.0",
        "skills": "./plugin/skills",
        "commands": "./plugin/commands",
        "hooks": "./plugin/hooks.json",
        "mcpServers": {
            SERVER_NAME: {"command": program, "args": args, "env": {START_VARIABLE: launcher}}
        },
    }
    marketplace = {
        "name": SERVER_NAME,
        "owner": manifest["author"],
        "metadata": {"description": _DESCRIPTION, "version": __version__},
        "plugins": [{**metadata, "source": "./"}],
    }
    return {
        ".claude-plugin/plugin.json": render_json(manifest),
        ".claude-plugin/marketplace.json": render_json(marketplace),
        "plugin/.gitattributes": "*.sh text eol=lf\n",
        "plugin/hooks.json": render_json({"hooks": _build_hooks(launcher)}),
        _LAUNCHER: f"{read_asset('plugin.sh')}\n{read_asset('launch.sh')}}}\n",
        "plugin/fallback.sh": read_asset("fallback.sh"),
        **dict(_render_prompts()),
    }


def is_plugin_enabled(root: str) -> bool:
    """Whether Claude Code's settings enable the plugin. Later files override earlier ones."""
    paths = [
        os.path.join(root, ".claude", name) for name in ("settings.json", "settings.local.json")
    ]
    enabled: dict[str, object] = {}
    for path in [resolve_user_path(".claude/settings.json"), *paths]:
        try:
            settings = JsoncDocument(read_text(path), path, allows_comments=False)
        except MokataError:
            continue
        plugins = settings.get(["enabledPlugins"])
        enabled |= plugins if isinstance(plugins, dict) else {}
    return any(
        is_enabled for name, is_enabled in enabled.items() if name.startswith(f"{SERVER_NAME}@")
    )


def _render_prompts() -> Iterator[tuple[str, str]]:
    """A plugin's skill is also a command, so only the other prompts get a command file."""
    for skill in list_bundled_definitions():
        if skill.is_skill:
            for path, text in render_skill_files(skill).items():
                yield f"plugin/skills/{skill.name}/{path}", text
        else:
            file = get_command_file(f"{skill.name}.md")
            yield f"plugin/commands/{file}", command_markdown(skill, only_for_people=True)


def _build_hooks(launcher: str) -> dict[str, list[object]]:
    events: dict[str, list[object]] = {}
    for hook in CLAUDE_HOOKS.hooks:
        command = build_plugin_command(launcher, hook.event_type)
        handler = {**CLAUDE_HOOKS.get_fields(hook), "command": command}
        events.setdefault(hook.event, []).append(CLAUDE_HOOKS.build_entry(hook, handler))
    return events


if __name__ == "__main__":
    for relative, text in render_plugin_files().items():
        write_atomic(os.path.join(sys.argv[1], relative), text)
    os.chmod(os.path.join(sys.argv[1], _LAUNCHER), 0o755)
