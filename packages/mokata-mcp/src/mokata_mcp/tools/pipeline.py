"""Tools for a run's phases, its brainstorm and plans, and the windows and trees around it."""

from mokata.codec import dump, dump_keys, get_key_types, load_value
from mokata.records import Record
from mokata.workflow import (
    OPEN_RUN_STEP,
    RunRow,
    build_progress_report,
    build_working_set,
    get_brainstorm_context,
    list_run_rows,
    list_windows,
    list_worktrees,
    mark_stage,
    save_session,
)
from mokata.workflow.planning import NotesDraft, list_phase_actions, list_plans, read_plan
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import (
    PageArguments,
    ResponseFormat,
    RunArguments,
    RunReportArguments,
    Tool,
    ToolCall,
    ToolEffect,
)


class PreviewArguments(Record):
    start: str = ""
    stop: str = ""


class GroundingArguments(RunArguments):
    topic: str = ""


class SaveArguments(Record):
    brainstorm: NotesDraft | None = None
    passed: tuple[str, ...] = ()
    """Phases that the agent claims have passed. The result lists those that have not."""
    run_id: str = ""
    turn: bool = False
    """Ignored, because every save is incremental."""
    register: bool = False


class MarkArguments(RunArguments):
    stage: str = ""


class NoteArguments(RunArguments):
    note: str = ""


class PlanArguments(Record):
    slug: str = ""


def _get_progress(call: ToolCall) -> object:
    args = call.parse(RunReportArguments)
    report = build_progress_report(call.project, call.caller, args.run)
    if report is None:
        return {"run": None, "next_step": OPEN_RUN_STEP}
    if args.response_format is ResponseFormat.DETAILED:
        return report
    unmet = [f"{item.check}: {item.detail}" for item in report.advice if not item.met]
    states = {step.phase: step.state for step in report.pipeline.steps}
    details = dump_keys(report, ("skill", "saved", "note", "next_step"))
    return _summarize_run(report) | {"phases": states, "advice": unmet, **details}


def _summarize_run(row: RunRow) -> ToolResult:
    fields = dump_keys(row, (key for key in get_key_types(RunRow) if key != "pipeline"))
    progress = {key: value for key, value in dump(row.pipeline).items() if key != "steps"}
    return fields | progress | {"skipped": row.pipeline.done_count - len(row.pipeline.passed)}


def _preview_phases(call: ToolCall) -> ToolResult:
    args = call.parse(PreviewArguments)
    return {"actions": dump(list_phase_actions(args.start, args.stop), defaults=False)}


def _get_grounding(call: ToolCall) -> object:
    args = call.parse(GroundingArguments)
    return get_brainstorm_context(call.project, call.caller, args.topic, args.run)


def _save_brainstorm(call: ToolCall) -> ToolResult:
    # The brainstorm may hold more keys than are listed, so core reads it.
    args = call.replace(arguments={**call.arguments, "brainstorm": None}).parse(SaveArguments)
    draft = load_value(dict, call.arguments.get("brainstorm") or {}, "brainstorm")
    saved = save_session(
        call.project, call.caller, draft, run_name=args.run_id, register=args.register
    )
    unproven = [phase for phase in args.passed if phase not in saved.passed]
    result: ToolResult = {"status": "saved" if saved.run else "empty", **dump(saved)}
    return result | ({"not_passed": unproven} if unproven else {})


def _list_sessions(call: ToolCall) -> ToolResult:
    rows = list_run_rows(call.project, call.caller)
    return call.parse(PageArguments).paginate("sessions", [_summarize_run(row) for row in rows])


def _list_windows(call: ToolCall) -> ToolResult:
    page, listing = call.parse(PageArguments), list_windows(call.project, call.caller)
    return page.paginate("windows", listing.windows) | {"offer": listing.offer}


def _mark_stage(call: ToolCall) -> object:
    args = call.parse(MarkArguments)
    return mark_stage(call.project, call.caller, args.stage, args.run)


def _get_working_set(call: ToolCall) -> object:
    args = call.parse(NoteArguments)
    return build_working_set(call.project, call.caller, args.run, args.note)


TOOLS = (
    Tool(
        "progress",
        "A run's phases, stage and next step.",
        ToolEffect.READS,
        RunReportArguments,
        _get_progress,
    ),
    Tool(
        "preview", "What each phase would do.", ToolEffect.READS, PreviewArguments, _preview_phases
    ),
    Tool(
        "grounding",
        "Memory and code on a topic, and the saved brainstorm.",
        ToolEffect.READS,
        GroundingArguments,
        _get_grounding,
        unlisted=("run",),
    ),
    Tool(
        "session_save",
        "Save what is new in the brainstorm. targets: files or symbols to change.",
        ToolEffect.RECORDS,
        SaveArguments,
        _save_brainstorm,
        unlisted=("anchor", "chosen", "design_fit", "rationale", "decisions", "schema_version"),
        is_destructive=True,
    ),
    Tool("sessions", "List runs, open and ended.", ToolEffect.READS, PageArguments, _list_sessions),
    Tool(
        "session_windows",
        "List live agent windows.",
        ToolEffect.READS,
        PageArguments,
        _list_windows,
    ),
    Tool(
        "worktree_list",
        "List worktrees and their runs.",
        ToolEffect.READS,
        Record,
        lambda call: {"worktrees": list_worktrees(call.project)},
    ),
    Tool(
        "plan_list",
        "List saved plans.",
        ToolEffect.READS,
        Record,
        lambda call: {"plans": dump(list_plans(call.project), defaults=False)},
    ),
    Tool(
        "plan_show",
        "Read a plan.",
        ToolEffect.READS,
        PlanArguments,
        lambda call: read_plan(call.project, call.parse(PlanArguments).slug),
    ),
    Tool(
        "progress_mark",
        "Move the stage badge.",
        ToolEffect.RECORDS,
        MarkArguments,
        _mark_stage,
        unlisted=("run",),
    ),
    Tool(
        "working_set",
        "Changed files and what is unproven; leave a note.",
        ToolEffect.RECORDS,
        NoteArguments,
        _get_working_set,
        unlisted=("run",),
        is_destructive=True,
    ),
)
