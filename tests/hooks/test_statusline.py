"""Claude Code's status line."""

import json

import pytest

from mokata_hooks import statusline
from support.hook_calls import HookShop, call_hook
from support.shop import BIN
from support.wiring import write_file

MANIFEST = ".mokata/manifest.json"


@pytest.fixture
def hook_shop(tmp_path):
    return HookShop(tmp_path / "shop")


def render_line(hook_shop, session="s1", directory=None):
    directories = {
        "current_dir": str(directory or hook_shop.root),
        "project_dir": str(hook_shop.root),
    }
    payload = {"session_id": session, "cwd": directories["current_dir"], "workspace": directories}
    response = call_hook(payload, "statusline", cwd=hook_shop.root.parent)
    assert (response.exit_code, response.stderr) == (0, "")
    return response.stdout


def configure(hook_shop, **settings):
    hook_shop.write(
        MANIFEST, json.dumps({**json.loads(hook_shop.read(MANIFEST)), "settings": settings})
    )


def test_shows_mode_stage_and_skill_as_the_run_moves(hook_shop):
    assert render_line(hook_shop) == "mokata · local · no run"
    hook_shop.open_run()
    assert (
        render_line(hook_shop)
        == "mokata · local · Percent discount · stage test · ⛭ mokata test active"
    )

    hook_shop.write("tests/test_discount.py", "def test_discount():\n    assert 1 == 2\n")
    hook_shop.run_tests()
    configure(hook_shop, mode="team")

    assert (
        render_line(hook_shop)
        == "mokata · team · Percent discount · stage develop · ⛭ mokata develop active"
    )


def test_shows_the_sessions_own_run(hook_shop):
    hook_shop.open_run("s1").open_run("s2", new=True, title="Tax")

    assert "Percent discount · " in render_line(hook_shop, "s1")
    assert "Tax (+1 more)" in render_line(hook_shop, "s3")


def test_follows_the_project_when_the_agent_leaves_it(hook_shop, tmp_path):
    assert render_line(hook_shop, directory=tmp_path) == "mokata · local · no run"


def test_is_empty_when_switched_off_and_outside_a_project(hook_shop, tmp_path):
    configure(hook_shop, ux={"statusline": False})

    assert render_line(hook_shop) == ""
    assert call_hook({}, "statusline", cwd=tmp_path).stdout == ""


def test_title_stays_short_text(hook_shop):
    hook_shop.open_run(title="red\x1b[31m\n" + "x" * 200)

    assert render_line(hook_shop).isprintable()
    assert len(render_line(hook_shop)) < 100


@pytest.mark.parametrize("corrupt_file_glob", [MANIFEST, ".mokata/temp_local/runs/open/*/run.json"])
def test_reports_corrupt_state_and_does_not_fail(hook_shop, corrupt_file_glob):
    (file,) = hook_shop.open_run().root.glob(corrupt_file_glob)
    file.write_text("{")

    assert render_line(hook_shop) == "mokata · state unreadable: run `mokata doctor`"


@pytest.mark.parametrize("stdin", ["", "{", "[]", '{"cwd": 7, "session_id": []}'])
def test_bad_payload_falls_back_to_the_working_directory(hook_shop, stdin):
    assert hook_shop.call(stdin, "statusline").stdout == "mokata · local · no run"


def test_prints_on_a_legacy_console_and_leaves_no_trace(hook_shop):
    process = hook_shop.run(BIN / "mokata-hook", "statusline", env={"PYTHONIOENCODING": "ascii"})

    assert process.assert_ok().out == "mokata · local · no run\n"
    assert not (hook_shop.root / ".mokata/temp_local").exists()


def test_a_teammates_personal_status_line_is_shown_above_ours(shop, scratch_home):
    user_settings = {"statusLine": {"type": "command", "command": "echo mine"}}
    (scratch_home / ".claude").mkdir()
    (scratch_home / ".claude/settings.json").write_text(json.dumps(user_settings))
    assert (
        shop.run_hook("Status", command="statusline").assert_ok().out
        == "mine\nmokata · local · no run\n"
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo mine # in ~/src/mokata-demo", "mine\nmokata · local · no run"),
        ("echo 'mine | mokata · local · no run'", "mine | mokata · local · no run"),
        ("exec sleep 5", "mokata · local · no run"),
    ],
)
def test_whatever_the_personal_line_does_ours_shows_once(
    command, expected, shop, scratch_home, monkeypatch
):
    monkeypatch.setattr(statusline, "_TIMEOUT_SECONDS", 1)
    write_file(scratch_home, ".claude/settings.json", {"statusLine": {"command": command}})
    assert statusline.render_status_line(json.dumps({"cwd": str(shop.root)})) == expected


def test_personal_line_is_shown_despite_unreadable_state(hook_shop, scratch_home):
    write_file(scratch_home, ".claude/settings.json", {"statusLine": {"command": "echo mine"}})
    hook_shop.write(MANIFEST, "{")
    assert render_line(hook_shop) == "mine\nmokata · state unreadable: run `mokata doctor`"
