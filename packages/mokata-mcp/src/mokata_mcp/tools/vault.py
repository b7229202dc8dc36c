"""Tools for the design vault."""

from collections.abc import Sequence

from mokata.codec import dump_keys
from mokata.errors import InvalidInputError
from mokata.records import Record
from mokata.sharing import (
    PushToVault,
    VaultEntry,
    list_vault_entries,
    read_vault_document,
    search_vault,
)
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import PageArguments, Tool, ToolCall, ToolEffect, build_gated_tool

_CHUNK_LENGTH = 10_000
"""The characters of a document in one result. Even escaped, they fit without truncation."""


class SearchArguments(PageArguments):
    query: str = ""


class PullArguments(Record):
    name: str
    offset: int = 0
    dest: str = ""
    """Accepted, and never written to."""


def _list_entries(call: ToolCall) -> ToolResult:
    return call.parse(PageArguments).paginate(
        "entries", _build_rows(list_vault_entries(call.project))
    )


def _search_entries(call: ToolCall) -> ToolResult:
    args = call.parse(SearchArguments)
    return args.paginate("entries", _build_rows(search_vault(call.project, args.query)))


def _read_document(call: ToolCall) -> ToolResult:
    args = call.parse(PullArguments)
    if args.offset < 0:
        raise InvalidInputError("`offset` is negative.", "It counts characters, from 0.")
    document, end = read_vault_document(call.project, args.name), args.offset + _CHUNK_LENGTH
    result = _build_rows([document.entry])[0] | {
        "text": document.text[args.offset : end],
        "next_offset": end if end < len(document.text) else None,
    }
    return result | ({"note": "This tool writes no file."} if args.dest else {})


def _build_rows(entries: Sequence[VaultEntry]) -> list[ToolResult]:
    keys = ("name", "kind", "version", "title", "author", "updated_at")
    return [dump_keys(entry, keys) for entry in entries]


TOOLS = (
    Tool(
        "vault_list",
        "List the team's shared design documents.",
        ToolEffect.READS,
        PageArguments,
        _list_entries,
    ),
    Tool(
        "vault_search",
        "Search the shared designs.",
        ToolEffect.READS,
        SearchArguments,
        _search_entries,
    ),
    Tool(
        "vault_pull",
        "Read a shared design, checked against its hash. Writes no file.",
        ToolEffect.READS,
        PullArguments,
        _read_document,
    ),
    build_gated_tool(
        PushToVault, "Propose sharing a Markdown design in the vault.", is_destructive=True
    ),
)
