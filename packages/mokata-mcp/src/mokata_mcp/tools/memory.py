"""Tools that recall, and that propose changes to memory."""

from mokata.admin import build_rule_listing
from mokata.codec import load_value
from mokata.gates import Enforcement
from mokata.memory import (
    ConsolidateMemory,
    ExportMemory,
    ForgetItem,
    ImportMemory,
    IssueDecision,
    ItemFilter,
    LocalMemory,
    MemoryItem,
    MemoryKind,
    MemoryType,
    RememberItem,
    ResolveMemoryIssue,
    build_export_path,
    detect_issues,
    dump_hits,
    find_hits,
    list_latest_hits,
    propose_consolidations,
)
from mokata.records import Record
from mokata.sharing import resolve_path_argument
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import (
    PageArguments,
    Tool,
    ToolCall,
    ToolEffect,
    build_gated_tool,
    submit_or_redeem,
)

_DEFAULT_HIT_COUNT = 8
_MAX_PROPOSAL_COUNT = 10


class RecallArguments(PageArguments):
    subject: str = ""
    query: str = ""
    memory_type: str = ""
    mtype: str = ""


class RememberArguments(Record):
    subject: str = ""
    value: str = ""
    memory_type: str = ""
    kind: str = ""
    mtype: str = ""
    about_code: tuple[str, ...] = ()
    pattern: str = ""
    paths: tuple[str, ...] = ()
    enforcement: str = ""
    due_at: str = ""
    when_keyword: str = ""
    when_path: str = ""


class ProposalArguments(Record):
    subject: str = ""
    decision: IssueDecision = IssueDecision.APPROVE
    value: str = ""


class FileArguments(Record):
    file: str = ""


def _parse_memory_type(args: RecallArguments | RememberArguments) -> MemoryType | None:
    name = args.mtype or args.memory_type
    return MemoryType(load_value(MemoryType, name, "memory_type")) if name else None


def _recall_items(call: ToolCall) -> ToolResult:
    args = call.parse(RecallArguments)
    with LocalMemory(call.project) as memory:
        if args.subject or args.query:
            limit = args.offset + (args.limit if "limit" in call.arguments else _DEFAULT_HIT_COUNT)
            hits = find_hits(memory, args.subject, args.query, _parse_memory_type(args), limit)
            page = args.paginate("items", dump_hits(hits))
        else:
            page = _list_items(memory, args)
    return {"enabled": bool(memory.types), "backend": "sqlite", "count": len(page["items"]), **page}


def _list_items(memory: LocalMemory, args: RecallArguments) -> ToolResult:
    selection = ItemFilter.from_type(_parse_memory_type(args))
    # One extra item shows whether there is another page.
    hits = list_latest_hits(memory, selection, max(0, args.offset + args.limit) + 1)
    proposals = [str(issue) for issue in detect_issues(memory)[:_MAX_PROPOSAL_COUNT]]
    page = args.paginate("items", dump_hits(hits))
    return page | {"total": memory.count(selection), "proposals": proposals}


def _remember_item(call: ToolCall) -> object:
    def build_request() -> RememberItem:
        args = call.parse(RememberArguments)
        cues = f"{args.when_keyword},{args.when_path}".split(",")
        item = MemoryItem(
            subject=args.subject,
            value=args.value,
            mtype=_parse_memory_type(args) or MemoryType.DECISION,
            provenance={"source": "agent"},
            about_code=args.about_code,
            pattern=args.pattern,
            paths=args.paths,
            enforcement=load_value(Enforcement | None, args.enforcement or None, "enforcement"),
            due_at=args.due_at or None,
            cues=tuple(filter(None, map(str.strip, cues))),
        )
        return RememberItem(item.of_kind(load_value(MemoryKind, args.kind, "kind")), replaces=True)

    return submit_or_redeem(call, RememberItem.tool, build_request)


def _apply_proposal(call: ToolCall) -> object:
    return submit_or_redeem(
        call,
        ResolveMemoryIssue.tool,
        lambda: ResolveMemoryIssue(**vars(call.parse(ProposalArguments))),
    )


def _list_consolidations(call: ToolCall) -> ToolResult:
    with LocalMemory(call.project) as memory:
        proposals = propose_consolidations(memory)
    return call.parse(PageArguments).paginate("proposals", [item.to_row() for item in proposals])


def _export_memory(call: ToolCall) -> object:
    def build_request() -> ExportMemory:
        file = call.parse(FileArguments).file
        return ExportMemory(
            resolve_path_argument(call.project, call.caller, file)
            if file
            else build_export_path(call.project)
        )

    return submit_or_redeem(call, ExportMemory.tool, build_request)


def _import_memory(call: ToolCall) -> object:
    def build_request() -> ImportMemory:
        return ImportMemory(
            resolve_path_argument(call.project, call.caller, call.parse(FileArguments).file)
        )

    return submit_or_redeem(call, ImportMemory.tool, build_request)


TOOLS = (
    Tool(
        "recall",
        "Search project memory by query or subject. With neither, list it and its open proposals.",
        ToolEffect.READS,
        RecallArguments,
        _recall_items,
        unlisted=("limit",),
    ),
    Tool(
        RememberItem.tool,
        "Propose a fact. kind: rule|guardrail|best-practice|context|reference. about_code: "
        "path::symbol. A rule's pattern (regex) and paths are enforced: advisory|soft|hard.",
        ToolEffect.GATED,
        RememberArguments,
        _remember_item,
    ),
    build_gated_tool(
        ForgetItem, "Propose forgetting an item. name: its subject or id.", is_destructive=True
    ),
    Tool(
        ResolveMemoryIssue.tool,
        "Propose a decision on a memory contradiction or stale fact.",
        ToolEffect.GATED,
        ProposalArguments,
        _apply_proposal,
    ),
    Tool(
        "consolidate_proposals",
        "Memory that could be merged, summarized or pruned.",
        ToolEffect.READS,
        PageArguments,
        _list_consolidations,
        unlisted=("limit",),
    ),
    build_gated_tool(
        ConsolidateMemory, "Propose a session's summary (value), or a consolidation by id."
    ),
    Tool(
        ExportMemory.tool,
        "Propose a memory backup.",
        ToolEffect.GATED,
        FileArguments,
        _export_memory,
        is_destructive=True,
    ),
    Tool(
        ImportMemory.tool,
        "Propose merging a memory backup.",
        ToolEffect.GATED,
        FileArguments,
        _import_memory,
    ),
    Tool(
        "rules",
        "The project's rules.",
        ToolEffect.READS,
        Record,
        lambda call: build_rule_listing(call.project),
    ),
)
