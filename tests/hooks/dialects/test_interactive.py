"""Codex calls no hook for text that is typed into a running command."""

import pytest

from support.hook_calls import HookShop


@pytest.fixture(scope="module")
def shared_shop(tmp_path_factory):
    return HookShop(tmp_path_factory.mktemp("interactive") / "shop")


def get_exit_code(hook_shop, command, **fields):
    return hook_shop.call(
        {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
    ).exit_code


@pytest.mark.parametrize(
    "command",
    ["bash", "cd shop && /bin/zsh -l", "env A=1 python3 -i", "uv run python", "sh -c 'exec node'"],
)
def test_an_interactive_interpreter_is_refused_on_codex_only(shared_shop, command):
    assert get_exit_code(shared_shop, command, turn_id="t1") == 2
    assert get_exit_code(shared_shop, command) == 0


@pytest.mark.parametrize(
    "command",
    ["bash -lc ls", "python - <<E\nprint(1)\nE", "echo ls | sh", "node -v", "python app.py", "cat"],
)
def test_an_interpreter_that_is_given_its_program_runs(shared_shop, command):
    assert get_exit_code(shared_shop, command, turn_id="t1") == 0
