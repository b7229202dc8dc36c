"""The examples in `--help`, and command groups for plain help output."""

from typing import Any

from typer.core import TyperGroup

from mokata_cli.catalog import COMMAND_NAMES

_EXAMPLES = {
    "": ("init", 'fix "total ignores refunds"', "test", "verify", "spec --help"),
    "init": ("init", "init --yes --mode seatbelt", "init --yes --preview"),
    "status": ("status", "status --json"),
    "test": ("test", "test tests/test_cart.py::test_total"),
    "verify": ("verify", "verify --json"),
    "approve": ("approve", "approve p-3f2a9c1d7b40"),
    "fix": ('fix "total ignores refunds"', 'fix "rounding is off" --scope "shop/**"'),
    "spec": ("spec emit --file spec.json", "spec show"),
    "ship": ("ship --landing pr", "ship --landing discarded"),
    "memory": ("memory", 'memory add database "Postgres 16"'),
    "query": ("query callers total", "query blast_radius shop/cart.py::total"),
    "ci-check": ("ci-check --base origin/main --replay",),
    "setup": ("setup claude", "setup codex --scope user"),
    "config": ("config list", 'config set settings.baseline.test_command "npm test"'),
    "reconfigure": ("reconfigure", "reconfigure --profile full --remove serena"),
    "reset": ("reset --keep-config", "reset --backup ../mokata-backup"),
    "doctor": ("doctor", "doctor --wiring"),
    "docs": ("docs", "docs getting-started"),
}


def format_examples(command: str, *, styled: bool) -> str | None:
    """Return the help epilog for `command`, or None if it has no examples.

    The plain formatter would join its lines, so they follow its no-wrap marker.
    """
    if command not in _EXAMPLES:
        return None
    lines = ["Examples:", *(f"  mokata {line}" for line in _EXAMPLES[command])]
    return "\n".join(lines if styled else ("\b", *lines))


class CatalogGroup(TyperGroup):
    """Lists commands in the catalog's order, under the catalog's headings."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in COMMAND_NAMES if name in self.commands]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for name in self.list_commands(ctx):
            command = self.commands[name]
            summary = command.get_short_help_str(limit=200)
            groups.setdefault(getattr(command, "rich_help_panel", ""), []).append((name, summary))
        for title, rows in groups.items():
            with formatter.section(title):
                formatter.write_dl(rows)
