"""`mokata doctor` checks that each test command could start. No test is run."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator

from mokata.config.manifest import Manifest
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.project import Project
from mokata.testing.execution.run import prepare_environment
from mokata.testing.runner.job import RunnerJob, SelectorSet

_SUBJECT = "tests"
_TIMEOUT_SECONDS = 20
# A command that uses shell syntax is not checked.
_SIMPLE_COMMAND_PATTERN = re.compile(
    r"(?!(?:exec|command|time|call|exit|\.) )([\w./-]+)(?: [^;&|()`$]*)?"
)
_PYTEST_PATTERN = re.compile(r"(?:python[\d.]* -m )?pytest(?= |$)")


def diagnose_test_commands(project: Project) -> Iterator[Diagnostic]:
    """Yield a warning for each test command whose directory or program is missing."""
    policy = Manifest.read(project).build_policy()
    for directory, command in policy.test_commands.items():
        job = RunnerJob(
            command,
            project.root,
            timeout=_TIMEOUT_SECONDS,
            directory=directory,
            python=policy.python,
        )
        key = f"test_commands.{directory}" if directory else "test_command"
        set_command = f"mokata config set settings.baseline.{key}"
        if not os.path.isdir(job.cwd):
            message = f"a test command is set for {directory}, which is not a directory."
            yield Diagnostic(
                DiagnosticLevel.WARNING, _SUBJECT, message, f"`{set_command} null` takes it out."
            )
        elif missing := _find_missing_program(job):
            message = f"`{command}` cannot start, as {missing} was not found."
            fix = f"Install it, activate its environment, or run `{set_command} COMMAND`."
            yield Diagnostic(DiagnosticLevel.WARNING, _SUBJECT, message, fix)


def _find_missing_program(job: RunnerJob) -> str:
    """Search the environment that `mokata test` would give the command."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = prepare_environment(job, scratch)
        environment.write_plan(SelectorSet(()))
        if not (match := _SIMPLE_COMMAND_PATTERN.fullmatch(job.command)):
            return ""
        program = match[1]
        if not environment.find_program(
            os.path.join(job.cwd, program) if "/" in program else program
        ):
            return program
        pytest = _PYTEST_PATTERN.match(job.command)
        return (
            "pytest"
            if pytest and _is_pytest_missing(pytest[0], job.cwd, environment.variables)
            else ""
        )


def _is_pytest_missing(launcher: str, directory: str, variables: dict[str, str]) -> bool:
    """Run `launcher` in `directory`, from which a tool such as pyenv selects the interpreter."""
    try:
        result = subprocess.run(
            f"{launcher} --noconftest --version",
            shell=True,
            cwd=directory,
            env=variables | {"PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return False
    return b"No module named pytest" in result.stderr
