"""Tools that say what the project's stack covers, and what mokata costs in context."""

from mokata.admin import measure_context_budget
from mokata.config import compute_coverage
from mokata_mcp.tools.base import FormatArguments, ResponseFormat, Tool, ToolCall, ToolEffect


def _get_coverage(call: ToolCall) -> object:
    call.parse(FormatArguments)  # the answer is short in either format
    return compute_coverage(call.project)


def _get_budget(call: ToolCall) -> object:
    is_concise = call.parse(FormatArguments).response_format is ResponseFormat.CONCISE
    report = measure_context_budget(call.project, call.caller)
    return report.replace(on_use=()) if is_concise else report


TOOLS = (
    Tool(
        "coverage",
        "Which capabilities have a working tool.",
        ToolEffect.READS,
        FormatArguments,
        _get_coverage,
    ),
    Tool(
        "budget",
        "mokata's cost in context, and savings.",
        ToolEffect.READS,
        FormatArguments,
        _get_budget,
    ),
)
