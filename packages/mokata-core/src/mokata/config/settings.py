"""Every setting that mokata knows, with its type and default."""

from enum import StrEnum

from mokata.config.policy import FileRole
from mokata.errors import InvalidInputError
from mokata.records import Record


class TrustLevel(StrEnum):
    READ_ONLY = "read-only"
    PROPOSE_ONLY = "propose-only"
    GATED_WRITE = "gated-write"


class ProgressDisplay(StrEnum):
    TERMINAL = "terminal"
    DASHBOARD = "dashboard"
    BOTH = "both"


class MemoryMode(StrEnum):
    LOCAL = "local"
    TEAM = "team"


class BrainstormMode(StrEnum):
    ON = "on"
    OFF = "off"
    ASK = "ask"


class ExecutionMode(StrEnum):
    SEQUENTIAL = "sequential"
    PARALLEL = "parallel"
    ASK = "ask"


class Verbosity(StrEnum):
    FULL = "full"
    MINIMAL = "minimal"


class Setting(Record):
    value_type: object
    default: object = None


SETTINGS = {
    "access.grants": Setting(dict[str, dict[str, tuple[str, ...]]], {}),
    "approvals.dialog": Setting(bool, True),
    "approvals.in_chat": Setting(bool, False),
    "audit.dsn_env": Setting(str, ""),
    "audit.shared": Setting(bool, False),
    "audit.standing_consent": Setting(bool, False),
    "baseline.test_command": Setting(str, ""),
    "baseline.test_commands": Setting(dict[str, str], {}),
    "baseline.timeout_seconds": Setting(float),
    "brainstorm.auto": Setting(BrainstormMode, BrainstormMode.ON),
    "context.briefing_tokens": Setting(int, 2000),
    "context.turn_tokens": Setting(int, 300),
    "context.turn_top_k": Setting(int, 5),
    "execution.default": Setting(ExecutionMode, ExecutionMode.ASK),
    "gates.require_run": Setting(bool, False),
    "governance.karpathy": Setting(dict[str, bool], {}),
    "governance.output_density": Setting(bool, False),
    "graph.required": Setting(bool, True),
    "mcp.test_timeout_seconds": Setting(float),
    "memory.decision": Setting(bool, True),
    "memory.embedder": Setting(str, ""),
    "memory.episodic": Setting(bool, True),
    "memory.persistent": Setting(bool, True),
    "mode": Setting(MemoryMode, MemoryMode.LOCAL),
    "paths": Setting(dict[FileRole, tuple[str, ...]], {}),
    "project.id": Setting(str, ""),
    "python": Setting(str, ""),
    "team.backend": Setting(str, ""),
    "team.dsn_env": Setting(str, ""),
    "trust": Setting(dict[str, TrustLevel], {}),
    "ux.badge_verbosity": Setting(Verbosity, Verbosity.FULL),
    "ux.progress": Setting(ProgressDisplay, ProgressDisplay.TERMINAL),
    "ux.statusline": Setting(bool, True),
}

TRUST_KEYS = """
    cli mcp api init setup unsetup config_set brainstorm approach_approve spec_emit spec_amend fix
    accept ship park resume repair gate_override secret_ignore graph_adopt remember apply_proposal
    consolidate memory_export memory_import import_stack export_stack stacks_install vault_push
    session_push session_pull session_name audit_share spec_check reconfigure reset
    skill_author spec_import lanes_start lanes_merge worktree_create team_init team_connect
    team_disconnect mode_set sync audit_consent memory_migrate memory_edit memory_forget
    memory_promote memory_review memory_reembed rule_override docsync upgrade
    plan_export
""".split()  # noqa: SIM905
"""The interfaces and gated operations that the trust dial can name."""


def check_variable_name(name: str, key: str = "dsn_env") -> str:
    """Return `name` if it is valid. The error omits it, since it may be a DSN with a password."""
    if not (name.isascii() and name.isidentifier()):
        raise InvalidInputError(
            f"`{key}` takes an environment variable's name, never a connection string.",
            "Put the connection string in a variable, such as MOKATA_PG_DSN, and give that name.",
        )
    return name
