"""Runs the CLI in this process, which is faster, and reports errors as `main` does."""

from typer.testing import CliRunner

from mokata.errors import MokataError
from mokata_cli.main import build_app
from support.shop import CommandResult


def run_cli(root, *arguments, env=None):
    argv = [str(argument) for argument in (*arguments, "--path", root)]
    result = CliRunner().invoke(build_app(argv[0]), argv, env=env)
    result.returncode = result.exit_code
    command_result = CommandResult(result)
    if isinstance(result.exception, MokataError):
        command_result.err += str(result.exception)
        command_result.text += str(result.exception)
    elif not isinstance(result.exception, SystemExit | None):
        raise result.exception
    return command_result
