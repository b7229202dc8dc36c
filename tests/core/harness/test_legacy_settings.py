"""Projects that mokata 0.0.25 has wired."""

import pytest

from mokata.harness.diagnostics import ProbeLevel, check_wiring
from support.wiring import read_json, run_setup, run_unsetup, write_file

SETTINGS = ".claude/settings.json"
WILDCARD_GRANT = "mcp__mokata__*"
USER_STATUS_LINE = {"type": "command", "command": "echo mine", "padding": 1}
PROGRAM = "/old/bin/mokata-hook"
LEGACY_SETTINGS = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": PROGRAM, "args": ["stop"]}]}]},
    "statusLine": {
        "type": "command",
        "command": f"{PROGRAM} statusline --wrap 'echo mine'",
        "_mokataWrapped": USER_STATUS_LINE,
    },
    "permissions": {"allow": ["Bash(ls)", WILDCARD_GRANT]},
}


@pytest.mark.parametrize("rewire", [run_setup, run_unsetup])
def test_legacy_wildcard_grant_is_removed_and_the_users_status_line_restored(rewire, root):
    write_file(root, SETTINGS, LEGACY_SETTINGS)

    rewire(root)

    settings = read_json(root, SETTINGS)
    assert settings["statusLine"] == USER_STATUS_LINE
    assert "Bash(ls)" in settings["permissions"]["allow"]
    assert WILDCARD_GRANT not in settings["permissions"]["allow"]
    assert PROGRAM not in str(settings)


def test_users_own_wildcard_grant_is_preserved(root):
    write_file(root, SETTINGS, {"permissions": {"allow": [WILDCARD_GRANT]}})

    for rewire in (run_setup, run_setup, run_unsetup):
        rewire(root)
        assert WILDCARD_GRANT in read_json(root, SETTINGS)["permissions"]["allow"]


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude", ".claude/skills/spec/SKILL.md", "---\ndescription: mokata · Old.\n---\n"),
        ("gemini", ".gemini/commands/spec.toml", 'description = "mokata · Old."\n'),
    ],
)
def test_legacy_prompts_are_preserved_and_reported(client, name, text, root):
    prompt = write_file(root, name, text)
    warning = f"0.0.25 left prompts in {'/'.join(name.split('/')[:2])} "

    assert warning in run_setup(root, client).preview
    assert any(warning in check.message for check in check_wiring(str(root), ProbeLevel.NOTHING))

    assert prompt.read_text("utf-8") == text
    prompt.unlink()
    assert "0.0.25" not in run_setup(root, client).preview
