"""A team's own Postgres: connecting to it, and sharing memory and the ledger through it."""

lazy from mokata.team.background import request_background_sync, sync_after_write, sync_before_read
lazy from mokata.team.conflicts import (
    ConflictSide,
    PendingDecision,
    ResolveConflict,
    ShareExistingWrites,
    list_pending_decisions,
)
lazy from mokata.team.connection import (
    DEFAULT_DSN_VARIABLE,
    TeamBackend,
    get_dsn_variable,
    is_database_configured,
    is_local_backend,
    is_pgvector_enabled,
    is_team_connected,
    is_team_mode,
)
lazy from mokata.team.database import (
    MIN_SCHEMA_VERSION,
    SCHEMA_VERSION,
    SUBJECT_TOOLS,
    DatabaseSchema,
    ItemRows,
    RemoteChanges,
    SharedLedgerEntry,
    SyncCursor,
    VectorSupport,
)
lazy from mokata.team.diagnostics import check_team_readiness
lazy from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
lazy from mokata.team.health import format_mode_line
lazy from mokata.team.identity import get_project_id
lazy from mokata.team.migration import (
    DropMigrationSource,
    MigrateMemory,
    MigrationBackend,
    get_default_migration_source,
)
lazy from mokata.team.reconcile import HoldReason
lazy from mokata.team.remote_query import (
    count_items_by_project,
    fetch_shared_items,
    search_shared_memory,
)
lazy from mokata.team.setup import (
    COMPOSE_FILE,
    ConnectTeam,
    DisconnectTeam,
    InitTeam,
    SetMode,
    WriteCompose,
)
lazy from mokata.team.shared_audit import (
    AUDIT_SHARING_OFF,
    SetAuditConsent,
    ShareAudit,
    can_read_team_audit,
    count_team_entries,
    describe_audit_consent,
    fetch_team_entries,
    has_audit_consent,
    is_audit_shared,
    share_audit_by_consent,
)
lazy from mokata.team.sync import SyncResult, sync_team_memory
lazy from mokata.team.transport import BundleBlob, BundleSwap
lazy from mokata.team.vectors import embed_new_items

__all__ = [
    "AUDIT_SHARING_OFF",
    "COMPOSE_FILE",
    "DEFAULT_DSN_VARIABLE",
    "MIN_SCHEMA_VERSION",
    "SCHEMA_VERSION",
    "SUBJECT_TOOLS",
    "BundleBlob",
    "BundleSwap",
    "ConflictSide",
    "ConnectTeam",
    "ConnectionErrorKind",
    "DatabaseSchema",
    "DatabaseUnavailableError",
    "DisconnectTeam",
    "DropMigrationSource",
    "HoldReason",
    "InitTeam",
    "ItemRows",
    "MigrateMemory",
    "MigrationBackend",
    "PendingDecision",
    "RemoteChanges",
    "ResolveConflict",
    "SetAuditConsent",
    "SetMode",
    "ShareAudit",
    "ShareExistingWrites",
    "SharedLedgerEntry",
    "SyncCursor",
    "SyncResult",
    "TeamBackend",
    "VectorSupport",
    "WriteCompose",
    "can_read_team_audit",
    "check_team_readiness",
    "count_items_by_project",
    "count_team_entries",
    "describe_audit_consent",
    "embed_new_items",
    "fetch_shared_items",
    "fetch_team_entries",
    "format_mode_line",
    "get_default_migration_source",
    "get_dsn_variable",
    "get_project_id",
    "has_audit_consent",
    "is_audit_shared",
    "is_database_configured",
    "is_local_backend",
    "is_pgvector_enabled",
    "is_team_connected",
    "is_team_mode",
    "list_pending_decisions",
    "request_background_sync",
    "search_shared_memory",
    "share_audit_by_consent",
    "sync_after_write",
    "sync_before_read",
    "sync_team_memory",
]
