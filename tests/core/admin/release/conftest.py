import pytest
from typer.testing import CliRunner

from mokata_cli.main import build_app


@pytest.fixture
def mokata():
    """The real command, in this process."""

    def run_cli(*arguments):
        argv = [str(argument) for argument in arguments]
        return CliRunner().invoke(build_app(argv[0]), argv, catch_exceptions=False)

    return run_cli
