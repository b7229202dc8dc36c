"""An agent cannot give consent on any command, and can run every command without it."""

import pytest
import typer

from mokata.guard.human_only import check_invocation
from mokata_cli.main import build_app
from mokata_hooks.shell.analyzer import analyze_command

CONSENT_COMMANDS = (("approve",), ("gate", "override"), ("rules", "override"))
CONSENT_KEYWORDS = ("yes", "confirm", "assume", "no-prompt", "no-input", "interactive")


@pytest.fixture
def is_refused(tmp_path):
    (tmp_path / ".mokata/temp_local").mkdir(parents=True)
    return lambda line: any(
        map(check_invocation, analyze_command(line, str(tmp_path), {}).invocations)
    )


def iter_commands(command, command_path=()):
    yield command_path, command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from iter_commands(subcommand, (*command_path, name))


def test_every_command_is_refused_with_consent_and_only_then(is_refused):
    consenting = set()
    for command_path, command in iter_commands(typer.main.get_command(build_app())):
        if command_path in CONSENT_COMMANDS:
            continue
        line = " ".join(("mokata", *command_path))
        assert not is_refused(line), line
        for option in (param for param in command.params if param.opts[0].startswith("-")):
            is_consent = any(word in flag for flag in option.opts for word in CONSENT_KEYWORDS)
            assert not (is_consent and option.envvar), line
            for flag in option.opts:
                assert is_refused(f"{line} {flag}") == is_consent, f"{line} {flag}"
                consenting |= {command_path} if is_consent else set()
    assert {("ship",), ("config", "set")} <= consenting


@pytest.mark.parametrize(
    "line",
    [
        "mokata some-later-command --yes",
        "mokata reset -qy",
        "mokata rules override no-print --reason why",
        "mokata memory edit --value --help --yes",
        "mokata vault push --name --preview -y",
        "mokata approve --actor --help p-1",
        "mokata fix --yes -- --help",
        "mokata gate --path . override spec-scope",
        "mokata-hook unsetup claude --ye",
    ],
)
def test_consent_is_seen_however_it_is_spelled(is_refused, line):
    assert is_refused(line)


@pytest.mark.parametrize(
    "line",
    [
        "mokata approve --list --path .",
        "mokata approve --help",
        "mokata reset --yes --help",
        "mokata init --preview --yes",
        "mokata memory recall 'why --yes is refused'",
        "mokata-hook setup claude",
    ],
)
def test_read_only_invocations_are_allowed(is_refused, line):
    assert not is_refused(line)
