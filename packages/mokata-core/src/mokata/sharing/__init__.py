"""Data shared between repositories: the design vault, stacks and session bundles."""

lazy from mokata.sharing.bundle_pull import PullIntoWorktree, PullSession
lazy from mokata.sharing.bundle_push import NameSession, PushSession
lazy from mokata.sharing.bundle_store import (
    BundleRow,
    TransportKind,
    list_bundle_projects,
    list_bundles,
)
lazy from mokata.sharing.catalog import StackListing, open_catalog
lazy from mokata.sharing.stack_file import DEFAULT_STACK_FILE, ExportStack, render_guardrails
lazy from mokata.sharing.stack_install import (
    AdoptTeam,
    ImportStack,
    InstallStack,
    resolve_stack_project,
)
lazy from mokata.sharing.untrusted import read_bounded_text, resolve_path_argument
lazy from mokata.sharing.vault import (
    MergeVault,
    PushToVault,
    find_vault,
    list_vault_entries,
    read_vault_document,
    search_vault,
    write_vault_copy,
)
lazy from mokata.sharing.vault_index import VaultEntry, VaultEntryKind

__all__ = [
    "DEFAULT_STACK_FILE",
    "AdoptTeam",
    "BundleRow",
    "ExportStack",
    "ImportStack",
    "InstallStack",
    "MergeVault",
    "NameSession",
    "PullIntoWorktree",
    "PullSession",
    "PushSession",
    "PushToVault",
    "StackListing",
    "TransportKind",
    "VaultEntry",
    "VaultEntryKind",
    "find_vault",
    "list_bundle_projects",
    "list_bundles",
    "list_vault_entries",
    "open_catalog",
    "read_bounded_text",
    "read_vault_document",
    "render_guardrails",
    "resolve_path_argument",
    "resolve_stack_project",
    "search_vault",
    "write_vault_copy",
]
