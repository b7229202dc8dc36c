"""Effects that cannot be predicted are evaluated in the tree after the command has run."""

import json

import pytest

from mokata.gates.rule_model import Enforcement, Rule, get_rule_path, render_rule
from support.hook_calls import HookShop
from support.wiring import LEAKED_TOKEN

FAILING_TEST_GATE = "no-code-without-failing-test"
REFORMAT_SCRIPT = """\
import json, pathlib
for file in pathlib.Path(".").rglob("*.json"):
    if ".git" not in file.parts:
        file.write_text(json.dumps(json.loads(file.read_text()), indent=7))
"""


@pytest.fixture
def client(tmp_path):
    return HookShop(tmp_path).open_run()


def run_guarded(client, command, actual_command=""):
    """Return the phase and gate that refuse `command`. `actual_command`, if set, runs instead."""
    call = {"session_id": "s1", "cwd": str(client.root), "tool_name": "Bash", "tool_use_id": "c1"}
    for phase, event in (("before", "PreToolUse"), ("after", "PostToolUse")):
        response = client.call(
            {**call, "hook_event_name": event, "tool_input": {"command": command}}
        )
        if response.exit_code:
            return phase, response.stderr.partition("[")[2].partition("]")[0]
        if phase == "before":
            client.run("bash", "-c", actual_command or command)
    return None


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ruff format -q --no-cache shop/cart.py", None),
        ("ruff format -q --no-cache --line-length 12 shop/cart.py", ("after", FAILING_TEST_GATE)),
        ("git --version || echo x >> shop/cart.py", None),
        ("if git --version; then echo x >> shop/cart.py; fi", ("after", FAILING_TEST_GATE)),
        ("git --version && echo x >> shop/cart.py", ("before", FAILING_TEST_GATE)),
        ("git --version || rm -r .mokata", ("before", "self-protect")),
    ],
)
def test_an_uncertain_write_is_evaluated_by_its_effect(client, command, expected):
    assert run_guarded(client, command) == expected


def test_an_uncertain_write_is_evaluated_beforehand_without_git(tmp_path):
    client = HookShop(tmp_path, git=False).open_run()
    assert run_guarded(client, "git --version || echo x >> shop/cart.py") == (
        "before",
        FAILING_TEST_GATE,
    )


@pytest.mark.parametrize(
    ("actual_command", "expected"),
    [("", None), ("false", None), (f"echo {LEAKED_TOKEN} >> README.md", ("after", "secret-guard"))],
)
def test_a_predicted_write_is_evaluated_again_only_if_the_result_differs(
    client, actual_command, expected
):
    assert run_guarded(client, "echo x >> README.md", actual_command) == expected


@pytest.mark.parametrize(
    ("command", "gate"),
    [
        ("echo x=1 > helper.py; mv helper.py scratch/", FAILING_TEST_GATE),
        ("mkdir tests && cd tests; echo x=1 > helper.py", FAILING_TEST_GATE),
        ("set -e; echo x=1 > shop/new.py; ls absent; rm shop/new.py", FAILING_TEST_GATE),
        ("cp local/env notes.txt && cat absent && rm notes.txt", "secret-guard"),
    ],
)
def test_files_left_by_a_failed_step_are_reported(client, command, gate):
    client.write("local/env", f"TOKEN={LEAKED_TOKEN}\n")
    assert run_guarded(client, command) == ("after", gate)


@pytest.mark.parametrize(
    ("file", "line_count", "command"),
    [
        ("app.log", 50_000, "echo checked >> app.log"),
        ("local/env", 1, "echo A=1 >> local/env && ls absent && echo B=2 >> local/env"),
    ],
)
def test_an_existing_secret_is_not_attributed_to_a_predicted_write(
    client, file, line_count, command
):
    client.write(file, f"TOKEN={LEAKED_TOKEN}\n" + "a line\n" * line_count)
    assert run_guarded(client, command) is None


def test_a_predicted_write_does_not_hide_a_later_one_to_the_same_file(client):
    client.write("local/edit", f"echo {LEAKED_TOKEN} >> README.md\n")
    assert run_guarded(client, "echo x > README.md; ./local/edit", "sh local/edit") == (
        "after",
        "secret-guard",
    )


def test_a_secret_that_git_encrypts_is_not_attributed_to_an_edit_of_its_file(client):
    client.run_git("config", "filter.crypt.clean", "gzip -n")
    client.run_git("config", "filter.crypt.smudge", "gunzip")
    client.write(".gitattributes", "prod.yml filter=crypt\n")
    client.write("prod.yml", f"token: {LEAKED_TOKEN}\n")
    client.commit()
    assert run_guarded(client, "make", "echo 'debug: no' >> prod.yml") is None


def test_a_formatter_may_reformat_state_files(client):
    client.write("local/format.py", REFORMAT_SCRIPT)
    assert run_guarded(client, "python local/format.py") is None
    assert " " * 7 + '"' in client.read(".mokata/manifest.json")
    assert run_guarded(client, "echo x >> shop/cart.py") == ("before", FAILING_TEST_GATE)


def test_touching_a_persons_uncommitted_work_is_no_change(client):
    client.write("shop/tax.py", "RATE = 19\n")
    assert run_guarded(client, "touch -t 202001010000 shop/tax.py") is None


@pytest.mark.parametrize("directory", [".mokata/temp_local", ".mokata"])
def test_a_script_that_deletes_the_local_state_is_reported(client, directory):
    client.write("tools/clean", f"rm -r {directory}\n")
    assert run_guarded(client, "sh tools/clean; git status") == ("after", "self-protect")
    assert [entry.get_text("decision") for entry in client.list_refusals()] == ["reported"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("is_same_command", [True, False])
def test_assume_unchanged_and_skip_worktree_files_are_compared(client, flag, is_same_command):
    client.write("local/edit", "echo x >> shop/tax.py\n")
    flag_command = f"git update-index {flag} shop/tax.py"
    if not is_same_command:
        assert run_guarded(client, flag_command) is None
    assert run_guarded(client, f"{flag_command}; " * is_same_command + "sh local/edit") == (
        "after",
        FAILING_TEST_GATE,
    )
    assert run_guarded(client, "python -c pass") is None


def add_rule(client, enforcement):
    rule = Rule("no-todo", "Leave no TODO", "TODO", enforcement)
    client.write(get_rule_path(rule.subject), render_rule(rule))
    client.write("local/edit", "echo TODO >> README.md\n")


def test_a_script_that_breaks_a_hard_rule_is_reported(client):
    add_rule(client, Enforcement.HARD)
    assert run_guarded(client, "sh local/edit")[0] == "after"


def test_a_script_that_joins_the_words_of_a_rule_is_reported(client):
    add_rule(client, Enforcement.HARD)
    edit = f"sed -i 's/no TODO/noTODO/' {get_rule_path('no-todo')}"
    assert run_guarded(client, "make", edit) == ("after", "self-protect")


def test_a_damaged_rule_blocks_code_but_not_its_return_to_the_base(tmp_path):
    client = HookShop(tmp_path)
    client.write(get_rule_path("no-todo"), "{")
    client.append("shop/tax.py", "x = 1\n")
    assert run_guarded(client, "echo x >> shop/cart.py") == ("before", "unreadable-state")
    assert run_guarded(client, "git checkout shop/tax.py") is None


@pytest.mark.parametrize(
    ("dialect", "command"),
    [
        *((name, "sh local/edit") for name in ("claude", "codex", "gemini", "copilot", "cursor")),
        ("claude", "echo TODO >> README.md"),
    ],
)
def test_an_advisory_rule_is_mentioned_after_a_command(client, dialect, command):
    add_rule(client, Enforcement.ADVISORY)
    client.send(dialect, "pre_shell_pass", command)
    client.run("sh", "-c", command)
    response = client.send(dialect, "post_shell_pass", command)
    assert (response.exit_code, "Leave no TODO" in response.stdout) == (0, True)


def test_an_advisory_note_on_an_edit_has_no_permission_decision(client):
    add_rule(client, Enforcement.ADVISORY)
    tool_input = {"file_path": str(client.root / "README.md"), "content": "TODO"}
    response = client.send("claude", "pre_write", tool_input=tool_input)
    assert json.loads(response.stdout)["hookSpecificOutput"].keys() == {
        "hookEventName",
        "additionalContext",
    }
    assert (response.exit_code, "Leave no TODO" in response.stdout) == (0, True)
