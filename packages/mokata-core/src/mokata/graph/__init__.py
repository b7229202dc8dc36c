"""Queries on the structure of the code, and the chain of providers that answers them."""

lazy from mokata.graph.anchors import check_anchors, format_anchor_summary
lazy from mokata.graph.chain import ADAPTER_PROVIDERS
lazy from mokata.graph.file_listing import prefetch_file_listing, start_file_listing
lazy from mokata.graph.files import (
    is_code_path,
    is_test_path,
    list_project_files,
    read_source_lines,
)
lazy from mokata.graph.model import (
    CodeReference,
    Confidence,
    GraphQuery,
    IndexReport,
    ProgressCallback,
    QueryKind,
    QueryResult,
    QueryStatus,
)
lazy from mokata.graph.render import (
    render_diagram_notes,
    render_mermaid_diagram,
    render_query_result,
)
lazy from mokata.graph.results import (
    TOP_LEVEL_SYMBOL,
    ProviderError,
    QueryTarget,
    build_ambiguous_result,
    compute_result_page,
    format_snippet,
    paginate_references,
)

__all__ = [
    "ADAPTER_PROVIDERS",
    "TOP_LEVEL_SYMBOL",
    "CodeReference",
    "Confidence",
    "GraphQuery",
    "IndexReport",
    "ProgressCallback",
    "ProviderError",
    "QueryKind",
    "QueryResult",
    "QueryStatus",
    "QueryTarget",
    "build_ambiguous_result",
    "check_anchors",
    "compute_result_page",
    "format_anchor_summary",
    "format_snippet",
    "is_code_path",
    "is_test_path",
    "list_project_files",
    "paginate_references",
    "prefetch_file_listing",
    "read_source_lines",
    "render_diagram_notes",
    "render_mermaid_diagram",
    "render_query_result",
    "start_file_listing",
]
