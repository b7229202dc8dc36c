"""Rewrite a test command so that every suite runs with its probe loaded."""

import re
import sys

from mokata.testing.registry import list_runners
from mokata.testing.runner.job import RunnerJob

_PROBED_COMMANDS = "|".join(
    filter(None, (runner.probed_command_pattern for runner in list_runners()))
)
_UNPROBED_COMMANDS = "|".join(
    filter(None, (runner.other_command_pattern for runner in list_runners()))
)
_TEST_COMMAND_PATTERN = re.compile(
    rf"(?<![\w-])(?:{_PROBED_COMMANDS}|{_UNPROBED_COMMANDS}|make\b.* test\S*)(?![\w/-])"
)
_SEGMENT_PATTERN = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|&&|[^'"\\&]+|.""", re.DOTALL)
_COMPOUND_SYNTAX_PATTERN = re.compile(r"[;|()`{}#\n]")


def rewrite_command(command: str, job: RunnerJob) -> str:
    """Return the command line to execute for `command`. Quoted text is left unchanged."""
    if sys.platform == "win32":
        # The command is committed, and cmd.exe reads `./gradlew` as a program named `.`.
        command = re.sub(r"(^|&& *)\./", r"\1.\\", command)
    segments = _SEGMENT_PATTERN.findall(_continue_after_failures(command))
    return "".join(
        segment if segment[0] in "'\"" else _adapt_unquoted_text(segment, job)
        for segment in segments
    )


def is_probed_command(command: str) -> bool:
    """Return whether `command` consists only of `cd` and runners that a probe reports on."""
    return all(
        re.search(rf"(?<![\w-])(?:{_PROBED_COMMANDS})(?![\w/-])", step) or _is_cd_command(step)
        for step in _split_steps(command)
    ) and not _COMPOUND_SYNTAX_PATTERN.search(command)


def _adapt_unquoted_text(text: str, job: RunnerJob) -> str:
    for runner in list_runners():
        text = runner.adapt_command(text, job)
    return text


def _split_steps(command: str) -> list[str]:
    steps = [""]
    for segment in _SEGMENT_PATTERN.findall(command):
        if segment == "&&":
            steps.append("")
        else:
            steps[-1] += segment
    return steps


def _continue_after_failures(command: str) -> str:
    """In `pytest && npm test`, an existing failure would keep the second suite from running.

    A failed step still stops the command if anything other than tests follows it.
    """
    steps = _split_steps(command)
    is_suite = [bool(_TEST_COMMAND_PATTERN.search(step)) for step in steps]
    unquoted = "".join(
        segment for segment in _SEGMENT_PATTERN.findall(command) if segment[0] not in "'\"\\"
    )
    if sum(is_suite) < 2 or not is_suite[-1] or _COMPOUND_SYNTAX_PATTERN.search(unquoted):
        return command
    template = "({} || ver>nul)" if sys.platform == "win32" else "{{ {} || mokata_failed=$?; }}"
    for index in reversed(range(len(steps) - 1)):
        if is_suite[index]:
            steps[index] = template.format(steps[index])
        elif not _is_cd_command(steps[index]):
            break
    exit_clause = "" if sys.platform == "win32" else ' && exit "${mokata_failed:-0}"'
    return "&&".join(steps) + exit_clause


def _is_cd_command(step: str) -> bool:
    return step.split()[:1] == ["cd"]
