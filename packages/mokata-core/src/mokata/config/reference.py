"""Each setting's purpose and values, for the wizard and the manual. The hook never loads this."""

from enum import Enum

from mokata.codec import dump
from mokata.config.manifest import Manifest
from mokata.config.settings import SETTINGS
from mokata.config.stack import SETTING_RANGES
from mokata.records import Record

WIZARD_SETTINGS = {
    "baseline.test_command": "What `mokata test` runs, in the project's root.",
    "gates.require_run": "Block changes to code outside a run too.",
    "brainstorm.auto": "Whether the agent starts a brainstorm by itself when a design is open.",
    "approvals.dialog": "Ask for approval in the coding client's own dialog.",
    "execution.default": "Whether `mokata decompose --run` starts tasks in turn or in lanes.",
    "memory.embedder": "What ranks a recall besides its words.",
    "ux.statusline": "Show mokata's status line in Claude Code.",
    "ux.badge_verbosity": "How much the status line shows.",
    "ux.progress": "Where progress shows: the terminal, the page of `mokata watch`, or both.",
}
"""The wizard asks about these, in this order."""

SETTING_DESCRIPTIONS = WIZARD_SETTINGS | {
    "access.grants": "In team mode, who may read, edit and approve in each scope of memory.",
    "approvals.in_chat": "Let the `approve` tool relay an approval that a person gave in chat.",
    "audit.dsn_env": "The variable with the shared ledger's DSN, if it is not the team's.",
    "audit.shared": "Allow the ledger to be shared with the team.",
    "audit.standing_consent": "Share it unasked from each clone that ran `mokata audit --consent`.",
    "baseline.test_commands": "In a monorepo, the test command of each directory. It runs there.",
    "baseline.timeout_seconds": "When a test command is stopped. If unset, after 600 seconds.",
    "context.briefing_tokens": "The most tokens that a session's briefing may take.",
    "context.turn_tokens": "The most tokens of memory that are added to a prompt.",
    "context.turn_top_k": "The most remembered items that are added to a prompt.",
    "governance.karpathy": "Switch each of the four advisory checks on a design.",
    "governance.output_density": "Condense what a lane hands back.",
    "graph.required": "Refuse to rest a decision on a mere text search of the code.",
    "mcp.test_timeout_seconds": "Stands in for `baseline.timeout_seconds` while that is unset.",
    "memory.decision": "Keep and recall decisions.",
    "memory.episodic": "Keep and recall the turns of conversations.",
    "memory.persistent": "Keep and recall facts and rules.",
    "mode": "Whether memory is shared with a team. `mokata mode set` tries the database first.",
    "paths": "Globs that give files a role, such as generated, for the gates.",
    "project.id": "The project's name in the team's database. If unset, it is derived from git.",
    "python": "The environment or interpreter for tests. If unset, the active one or `.venv`.",
    "team.backend": "Use this user's own Postgres server while the DSN's variable is unset.",
    "team.dsn_env": "The variable with the team's DSN. If unset, `MOKATA_PG_DSN`.",
    "trust": "For `cli`, `mcp`, `api` or one tool, whether it may write.",
}
DESIGN_CHECKS = ("think-first", "simplicity", "verify", "surgical-scope")

_ACCEPTED_VALUES = {
    "access.grants": "JSON: scope, then role, then people",
    "baseline.test_commands": "a command under each directory's name",
    "governance.karpathy": f"true or false under {', '.join(DESIGN_CHECKS)}",
    "memory.embedder": "hashing, model2vec, model2vec:MODEL",
    "paths": "comma-separated globs under each role",
    "team.backend": "local",
    "trust": "read-only, propose-only or gated-write under each name",
}


class SettingDescription(Record, keys={"accepted_values": "takes"}):
    key: str
    description: str
    accepted_values: str
    default: object
    value: object
    """None if the manifest does not set it."""


def describe_settings(manifest: Manifest) -> tuple[SettingDescription, ...]:
    """Describe each setting. Values are not validated, so that an invalid one is shown."""
    return tuple(
        SettingDescription(
            key=f"settings.{name}",
            description=SETTING_DESCRIPTIONS[name],
            accepted_values=describe_accepted_values(name),
            default=dump(setting.default),
            value=manifest.get_optional(object, "settings", *name.split(".")),
        )
        for name, setting in SETTINGS.items()
    )


def describe_accepted_values(name: str) -> str:
    """Describe the values that the setting `name` accepts."""
    value_type = SETTINGS[name].value_type
    if name in SETTING_RANGES:
        return "{} to {}".format(*SETTING_RANGES[name])
    if isinstance(value_type, type) and issubclass(value_type, Enum):
        return ", ".join(member.value for member in value_type)
    return _ACCEPTED_VALUES.get(name, "true, false" if value_type is bool else "text")
