"""Evaluating the predicted effects of a shell command before it runs.

Most commands write nothing and call no mokata, so the gates are imported only when one does.
"""

from mokata.errors import RefusedError
from mokata.gates.effects import CommandEffects, FileWrite
from mokata.guard.model import ALL_CHECKS, SELF_PROTECT, EnabledChecks, GuardResult, Violation
from mokata.project import Project
from mokata.secrets.scanner import scan_for_secrets
from mokata.sessions.caller import Caller
lazy from mokata.gates.secret_guard import find_secret
lazy from mokata.git.layout import find_worktree_top
lazy from mokata.guard.human_only import check_invocation
lazy from mokata.guard.writes import check_writes
lazy from mokata.storage.files import read_regular_file


def check_command(
    command: str,
    effects: CommandEffects,
    cwd: str,
    caller: Caller,
    checks: EnabledChecks = ALL_CHECKS,
) -> list[GuardResult]:
    """Evaluate the writes, mokata calls and secrets of `command`, without logging."""
    results = []
    if effects.writes:
        results = check_writes(
            _promote_uncertain_writes(effects.writes, cwd), cwd, caller, checks, is_shell=True
        )
    refusal = None
    if effects.invocations and checks.gates:
        refusal = next(filter(None, map(check_invocation, effects.invocations)), None)
    if effects.analysis_failure and checks.gates:
        refusal = RefusedError(
            "hook-fault",
            f"This command may write files, and cannot be analyzed: {effects.analysis_failure}.",
            "Split it into shorter, simpler commands, or use a file tool.",
        )
    if refusal is None and checks.secrets and scan_for_secrets(command):
        refusal = _find_command_secret(command, effects)
    if refusal:
        results.append(GuardResult(Project.find(cwd), (Violation("", refusal),)))
    return results


def check_interactive(effects: CommandEffects, cwd: str) -> list[GuardResult]:
    """Refuse an interpreter, for a client that calls no hook on input to a running command."""
    project = Project.find(cwd) if effects.starts_interpreter else None
    if project is None:
        return []
    refusal = RefusedError(
        SELF_PROTECT,
        "This client does not show mokata what is typed into an interactive shell or REPL.",
        "Run each command by itself, or pass the program with `-c` or a heredoc.",
    )
    return [GuardResult(project, (Violation("", refusal),))]


def _promote_uncertain_writes(writes: tuple[FileWrite, ...], cwd: str) -> tuple[FileWrite, ...]:
    """Treat an uncertain write as certain, unless its tree is compared after the command."""
    if all(write.is_certain for write in writes):
        return writes
    agent_project = Project.find(cwd)
    compared = (
        (None, agent_project)
        if agent_project and find_worktree_top(agent_project.root)
        else (None,)
    )
    return tuple(
        write
        if write.is_certain or Project.find(write.path) in compared
        else write.replace(is_certain=True)
        for write in writes
    )


def _find_command_secret(command: str, effects: CommandEffects) -> RefusedError | None:
    """Skip text that moves into or out of a project's files, which is scanned with them."""
    project_writes = [write for write in effects.writes if Project.find(write.path)]
    known_texts = [read_regular_file(write.path) for write in project_writes]
    known_texts += (write.content or "\n".join(write.fragments) for write in project_writes)
    known_texts += (
        " ".join(c.argv) for c in effects.invocations if c.argv[:2] == ("secret", "ignore")
    )
    return find_secret(None, "", "\n".join(filter(None, known_texts)), command)
