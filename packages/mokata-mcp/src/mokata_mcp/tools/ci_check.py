"""The check that CI will make, on the working tree. It runs no test."""

from mokata.codec import dump
from mokata.errors import MokataError
from mokata.records import Record
from mokata.text import split_commas
from mokata.verification.ci import CiQuery, CiVerdict, run_ci_check
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect


class CiCheckArguments(Record):
    files: str = ""
    symbols: str = ""
    base: str = ""


def _check_working_tree(call: ToolCall) -> ToolResult:
    args = call.parse(CiCheckArguments)
    files, symbols = split_commas(args.files), split_commas(args.symbols)
    report = run_ci_check(call.project.root, CiQuery(args.base, files, symbols, uncommitted=True))
    if report.verdict is CiVerdict.ERROR:
        raise MokataError(report.summary)
    findings = tuple(finding.replace(diff="") for finding in report.findings)
    result: ToolResult = dump(report.replace(findings=findings, changed_files=()), defaults=False)
    return result


TOOLS = (
    Tool(
        "ci_check",
        "Would CI block this branch? Runs no test. files, symbols: comma-separated.",
        ToolEffect.READS,
        CiCheckArguments,
        _check_working_tree,
        needs_project=False,
    ),
)
