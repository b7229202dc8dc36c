"""Tools that open a run, move between runs, review and close one."""

from mokata.errors import InvalidInputError
from mokata.records import Record
from mokata.workflow import (
    AcceptExceptionsRequest,
    ApproveApproachRequest,
    ParkRequest,
    ResumeRequest,
    ShipRequest,
    StartBrainstormRequest,
    get_current_review,
    record_review,
)
from mokata.workflow.specs import FixRequest
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import RunReportArguments, Tool, ToolCall, ToolEffect, build_gated_tool


class ReviewArguments(Record):
    passed: bool = False
    failed: bool = False
    independent: bool = False
    findings: str = ""
    blocking: int = 0
    run: str = ""


def _record_review(call: ToolCall) -> ToolResult:
    args = call.parse(ReviewArguments)
    if args.passed == args.failed:
        raise InvalidInputError(
            "A review has one verdict.", "Set either `passed` or `failed` to true."
        )
    review = record_review(
        call.project,
        call.caller,
        passed=args.passed,
        findings=args.findings,
        blocking=args.blocking,
        independent=args.independent,
        run_name=args.run,
    )
    return {"status": "recorded", "passed": review.passed, "summary": review.summary}


def _get_review_status(call: ToolCall) -> object:
    """The answer is one line in either format."""
    return get_current_review(call.project, call.caller, call.parse(RunReportArguments).run)


TOOLS = (
    build_gated_tool(
        StartBrainstormRequest, "Open a run whose design is still open. Blocks code until a spec."
    ),
    build_gated_tool(
        ApproveApproachRequest, "Propose the approach that the person chose in a brainstorm."
    ),
    build_gated_tool(
        FixRequest, "Propose a run for a bug: it needs one failing test. scope: file globs."
    ),
    build_gated_tool(ParkRequest, "Propose setting a run aside, say for a hotfix."),
    build_gated_tool(ResumeRequest, "Go back to an open or parked run."),
    build_gated_tool(
        AcceptExceptionsRequest, "Propose accepting the exceptions that verify lists."
    ),
    build_gated_tool(
        ShipRequest, "Propose closing the run. Needs the proof and a review. Runs no git."
    ),
    Tool(
        "review_record",
        "Record your review of the current files as passed or failed.",
        ToolEffect.RECORDS,
        ReviewArguments,
        _record_review,
    ),
    Tool(
        "review_status",
        "Whether the current files have a passing review.",
        ToolEffect.READS,
        RunReportArguments,
        _get_review_status,
    ),
)
