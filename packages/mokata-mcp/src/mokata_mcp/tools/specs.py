"""Tools for specs. The spec's keys are the top-level arguments."""

from mokata.codec import dump, get_key_types
from mokata.errors import InvalidInputError
from mokata.records import Record
from mokata.sharing import resolve_path_argument
from mokata.specs import Criterion, Spec, parse_spec
from mokata.workflow import get_run_position
from mokata.workflow.specs import (
    AmendSpecRequest,
    EmitSpecRequest,
    abort_amendment,
    get_spec_version,
    list_spec_versions,
    list_specs,
)
from mokata_mcp.results import ToolResult, format_json
from mokata_mcp.tools.base import (
    PageArguments,
    ResponseFormat,
    Tool,
    ToolCall,
    ToolEffect,
    submit_or_redeem,
)
lazy from mokata.spec_import import IMPORT_NEXT_STEP, import_spec, preview_import

_UNLISTED_KEYS = ("confidence", "states", "fix", "source", "line")


class EmitArguments(Spec):
    new: bool = False
    run: str = ""


class AmendArguments(Spec):
    # With defaults, because `abort` comes without a spec.
    title: str = ""
    criteria: tuple[Criterion, ...] = ()
    reason: str = ""
    item: str = ""
    abort: bool = False
    spec: str = ""
    run: str = ""


class ShowArguments(Record):
    run: str = ""
    spec: str = ""
    version: int = 0
    list_versions: bool = False
    response_format: ResponseFormat = ResponseFormat.CONCISE


class ImportArguments(PageArguments):
    file: str = ""
    preview: bool = False


def _parse_spec_arguments(call: ToolCall) -> Spec:
    keys = {key: value for key, value in call.arguments.items() if key in get_key_types(Spec)}
    return parse_spec(format_json(keys), "The spec")


def _emit_spec(call: ToolCall) -> object:
    def build_request() -> EmitSpecRequest:
        args = call.parse(EmitArguments)
        return EmitSpecRequest(_parse_spec_arguments(call), args.new, args.run)

    return submit_or_redeem(call, EmitSpecRequest.tool, build_request)


def _amend_spec(call: ToolCall) -> object:
    args = call.parse(AmendArguments)
    if not args.abort:
        return submit_or_redeem(
            call,
            AmendSpecRequest.tool,
            lambda: AmendSpecRequest(
                _parse_spec_arguments(call), args.reason, args.item, args.run, args.spec
            ),
        )
    if args.criteria or call.proposal_id:
        raise InvalidInputError("`abort` takes no spec and no proposal.", "Send it alone.")
    run = abort_amendment(call.project, call.caller, args.run)
    return {"status": "aborted", "hint": get_run_position(call.project, run).next_step}


def _show_spec(call: ToolCall) -> ToolResult:
    args = call.parse(ShowArguments)
    if args.list_versions:
        versions = list_spec_versions(call.project, call.caller, args.run, args.spec)
        return {"versions": [{"version": s.version, "title": s.title} for s in versions]}
    spec = get_spec_version(call.project, call.caller, args.run, args.version, args.spec)
    result: ToolResult = dump(spec, defaults=args.response_format is ResponseFormat.DETAILED)
    return result


def _list_specs(call: ToolCall) -> ToolResult:
    rows = list_specs(call.project)
    return call.parse(PageArguments).paginate("specs", [dump(row, defaults=False) for row in rows])


def _import_spec(call: ToolCall) -> ToolResult:
    args = call.parse(ImportArguments)
    file = resolve_path_argument(call.project, call.caller, args.file)
    if args.preview:
        draft = preview_import(call.project, file)
    else:
        draft = import_spec(call.project, call.caller, file)
    criteria = [dump(criterion, defaults=False) for criterion in draft.spec.criteria]
    page = args.paginate("criteria", criteria)
    return {"title": draft.spec.title, **page, "notes": draft.notes, "hint": IMPORT_NEXT_STEP}


TOOLS = (
    Tool(
        EmitSpecRequest.tool,
        "Propose a spec. Each criterion needs a test, by function name; kind keep is for "
        "refactors. scope.authorized: globs of the code you may change. new: a second run.",
        ToolEffect.GATED,
        EmitArguments,
        _emit_spec,
        unlisted=(*_UNLISTED_KEYS, "version"),
    ),
    Tool(
        AmendSpecRequest.tool,
        "Propose the whole changed spec, with a reason. Blocks code until approved or abort.",
        ToolEffect.GATED,
        AmendArguments,
        _amend_spec,
        unlisted=_UNLISTED_KEYS,
    ),
    Tool(
        "spec_show",
        "The run's spec, in the form that spec_amend takes.",
        ToolEffect.READS,
        ShowArguments,
        _show_spec,
    ),
    Tool(
        "spec_list",
        "Saved specs and drafts, with state and drift.",
        ToolEffect.READS,
        PageArguments,
        _list_specs,
    ),
    Tool(
        "spec_import",
        "Read a Spec Kit, OpenSpec or Kiro file or directory into criteria for spec_emit.",
        ToolEffect.RECORDS,
        ImportArguments,
        _import_spec,
    ),
)
