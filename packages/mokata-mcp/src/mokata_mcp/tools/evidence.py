"""Tools that run the project's tests, and the proof that rests on them."""

from mokata.codec import dump
from mokata.config import Manifest
from mokata.errors import MokataError, RefusedError
from mokata.guard import SELF_PROTECT
from mokata.records import Record
from mokata.testing.runner import SET_TEST_COMMAND_HINT, Outcome
from mokata.verification.proof import verify_run
from mokata.workflow import SuiteReport, SuiteStatus, run_baseline, run_tests
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import ResponseFormat, RunArguments, Tool, ToolCall, ToolEffect

_MAX_OUTPUT_LENGTH = 3000


class SuiteArguments(RunArguments):
    selectors: tuple[str, ...] = ()
    response_format: ResponseFormat = ResponseFormat.CONCISE


class BaselineArguments(Record):
    cmd: str = ""
    response_format: ResponseFormat = ResponseFormat.CONCISE


def _run_tests(call: ToolCall) -> ToolResult:
    args = call.parse(SuiteArguments)
    suite = run_tests(
        call.project, call.caller, args.selectors, run_name=args.run, monitor=call.monitor
    )
    return _build_suite_result(suite, args.response_format)


def _run_baseline(call: ToolCall) -> ToolResult:
    args = call.parse(BaselineArguments)
    commands = Manifest.read(call.project).build_policy().test_commands
    if args.cmd and args.cmd not in commands.values():
        cause = "baseline runs only the project's configured test command."
        raise RefusedError(
            SELF_PROTECT, cause, f"Leave `cmd` out, or propose it with {SET_TEST_COMMAND_HINT}."
        )
    if not commands:
        raise MokataError("No test command is set.", f"Set one with {SET_TEST_COMMAND_HINT}.")
    return _build_suite_result(
        run_baseline(call.project, monitor=call.monitor), args.response_format
    )


def _build_suite_result(suite: SuiteReport, response_format: ResponseFormat) -> ToolResult:
    """In the concise format, keep the runner's output only if the failures do not explain it."""
    if response_format is ResponseFormat.CONCISE:
        is_only_missing = {failure.outcome for failure in suite.failures} == {Outcome.MISSING}
        can_omit_output = suite.status is SuiteStatus.GREEN or (
            is_only_missing and not suite.problem
        )
        suite = suite.replace(output="" if can_omit_output else suite.output[-_MAX_OUTPUT_LENGTH:])
    result: ToolResult = dump(suite)
    return result


TOOLS = (
    Tool(
        "test_run",
        "Run the tests and record evidence; nothing else does. selectors: test ids or paths, "
        "none for the whole suite.",
        ToolEffect.RUNS_TESTS,
        SuiteArguments,
        _run_tests,
    ),
    Tool(
        "baseline",
        "Run the suite to see if it is green. Records nothing. cmd: only the configured one.",
        ToolEffect.RUNS_TESTS,
        BaselineArguments,
        _run_baseline,
    ),
    Tool(
        "verify",
        "The proof, per criterion. The work is done only when it holds.",
        ToolEffect.READS,
        RunArguments,
        lambda call: verify_run(call.project, call.caller, call.parse(RunArguments).run),
    ),
)
