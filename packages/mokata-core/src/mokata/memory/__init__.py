"""Project memory: facts, decisions, rules and conversations that a person approved."""

lazy from mokata.memory.access import AccessRole, RankedGrants
lazy from mokata.memory.backend import (
    ALL_ITEMS,
    Embedder,
    ItemFilter,
    MemoryBackend,
    MemoryBatch,
    SearchMatch,
    get_embedding_text,
)
lazy from mokata.memory.consolidation import ConsolidateMemory, propose_consolidations
lazy from mokata.memory.edit import EditItem, ForgetItem, OverrideRule, PromoteRule, RememberItem
lazy from mokata.memory.embedders import (
    DEFAULT_EMBEDDING_MODEL,
    MODEL2VEC_EMBEDDER,
    find_model_directory,
)
lazy from mokata.memory.import_export import ExportMemory, ImportMemory, build_export_path
lazy from mokata.memory.issues import IssueDecision, ResolveMemoryIssue, detect_issues
lazy from mokata.memory.item import (
    CONTEXT,
    DECISION,
    EPISODIC,
    PERSISTENT,
    ItemStatus,
    MemoryItem,
    MemoryKind,
    MemoryScope,
    MemoryType,
    normalize_subject,
)
lazy from mokata.memory.local import LocalMemory, get_enabled_types
lazy from mokata.memory.outbox import (
    Outbox,
    OutboxWrite,
    compute_batch_edits,
    get_active_slot_key,
    get_slot_key,
)
lazy from mokata.memory.overview import (
    MAX_LISTED_COUNT,
    build_overview,
    format_item_line,
    format_version_line,
    list_versions,
    render_overview,
)
lazy from mokata.memory.recall import load_configured_embedder, recall_items
lazy from mokata.memory.recall_results import dump_hits, find_hits, list_latest_hits
lazy from mokata.memory.review import (
    ReviewItem,
    ReviewStep,
    get_next_review_command,
    list_items_in_review,
)
lazy from mokata.memory.sqlite import SQLiteBackend
lazy from mokata.memory.store import EpisodicMemory, MemoryStore, explain_recall, jit_recall
lazy from mokata.memory.tokenizer import extract_query_terms, get_stem_prefix, tokenize_text
lazy from mokata.memory.vectors import ReembedMemory, get_semantic_status

__all__ = [
    "ALL_ITEMS",
    "CONTEXT",
    "DECISION",
    "DEFAULT_EMBEDDING_MODEL",
    "EPISODIC",
    "MAX_LISTED_COUNT",
    "MODEL2VEC_EMBEDDER",
    "PERSISTENT",
    "AccessRole",
    "ConsolidateMemory",
    "EditItem",
    "Embedder",
    "EpisodicMemory",
    "ExportMemory",
    "ForgetItem",
    "ImportMemory",
    "IssueDecision",
    "ItemFilter",
    "ItemStatus",
    "LocalMemory",
    "MemoryBackend",
    "MemoryBatch",
    "MemoryItem",
    "MemoryKind",
    "MemoryScope",
    "MemoryStore",
    "MemoryType",
    "Outbox",
    "OutboxWrite",
    "OverrideRule",
    "PromoteRule",
    "RankedGrants",
    "ReembedMemory",
    "RememberItem",
    "ResolveMemoryIssue",
    "ReviewItem",
    "ReviewStep",
    "SQLiteBackend",
    "SearchMatch",
    "build_export_path",
    "build_overview",
    "compute_batch_edits",
    "detect_issues",
    "dump_hits",
    "explain_recall",
    "extract_query_terms",
    "find_hits",
    "find_model_directory",
    "format_item_line",
    "format_version_line",
    "get_active_slot_key",
    "get_embedding_text",
    "get_enabled_types",
    "get_next_review_command",
    "get_semantic_status",
    "get_slot_key",
    "get_stem_prefix",
    "jit_recall",
    "list_items_in_review",
    "list_latest_hits",
    "list_versions",
    "load_configured_embedder",
    "normalize_subject",
    "propose_consolidations",
    "recall_items",
    "render_overview",
    "tokenize_text",
]
