"""Analyze a shell command by simulating it on a model of the shell and the file system."""

lazy from collections.abc import Mapping

from mokata.gates import CommandEffects
from mokata_hooks.shell.budget import AnalysisBudget, LimitExceededError
from mokata_hooks.shell.context import Findings
from mokata_hooks.shell.interpreter import Shell
from mokata_hooks.shell.programs import contains_git
from mokata_hooks.shell.registry import has_write_syntax
from mokata_hooks.shell.state import UNKNOWN, Stream
lazy from mokata_hooks.shell.real_fs import is_incidental_state_write


def analyze_command(command: str, cwd: str, env: Mapping[str, str]) -> CommandEffects:
    """Predict the effects of `command`. A failure of the analysis is part of the result."""
    try:
        return simulate_command(command, cwd, env)
    except Exception as error:
        return _build_failed_effects(command, f"the analyzer raised {type(error).__name__}")


def simulate_command(command: str, cwd: str, env: Mapping[str, str]) -> CommandEffects:
    """Analyze `command` in full, or else with its expensive statements sampled."""
    for allows_sampling in (False, True):
        findings = Findings(cwd, env, AnalysisBudget(allows_sampling))
        findings.has_skipped = allows_sampling
        try:
            Shell(findings, cwd).run_script(command, findings.stdin)
            for shell, trap in findings.exit_traps[::-1]:
                shell.run_script(trap, Stream(UNKNOWN))
            return _build_effects(findings, command)
        except LimitExceededError as error:
            cause = str(error)
        except RecursionError:
            cause = "it nests too deeply"
    return _build_failed_effects(
        command, cause, has_written=bool(findings.write_attempts or findings.invocations)
    )


def _build_failed_effects(command: str, cause: str, has_written: bool = False) -> CommandEffects:
    """A command that cannot be analyzed may run only if its text shows no way to write."""
    is_refused = has_written or has_write_syntax(command)
    return CommandEffects(analysis_failure=cause if is_refused else "")


def _build_effects(findings: Findings, command: str) -> CommandEffects:
    runs_git = findings.runs_git or (findings.has_skipped and contains_git(command.split()))
    effects = CommandEffects(
        invocations=tuple(findings.invocations),
        runs_git=runs_git,
        starts_interpreter=findings.starts_interpreter,
    )
    is_fully_modeled = not (findings.has_unmodeled_effects or findings.has_skipped)
    if not findings.write_attempts:
        return effects.replace(is_read_only=is_fully_modeled)
    names_mokata = ".mokata" in command.lower()
    writes = tuple(
        write
        for write in findings.files.collect_writes()
        if names_mokata or not is_incidental_state_write(write)
    )
    complete = (
        is_fully_modeled
        and not findings.depends_on_success
        and findings.files.is_fully_described_by(writes)
    )
    return effects.replace(writes=writes, is_complete=complete)
