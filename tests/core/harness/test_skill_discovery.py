import shutil

from mokata.diagnostics import DiagnosticLevel
from mokata.harness.skill_discovery import check_skill_discovery
from mokata.project import Project
from support.wiring import run_setup, write_file


def list_findings(root):
    return [
        (check.level, check.message, check.fix)
        for check in check_skill_discovery(Project(str(root)))
    ]


def test_root_that_was_never_set_up_says_so_with_the_fix(root):
    ((level, message, fix),) = list_findings(root)

    assert level is DiagnosticLevel.INFO
    assert "NOT VISIBLE" in message
    assert "26 skills and 37 commands" in message
    assert "`mokata setup claude`" in fix
    assert "restart" in fix


def test_wired_root_reports_the_counts_and_suggests_a_restart(root):
    run_setup(root)

    ((level, message, _),) = list_findings(root)

    assert level is DiagnosticLevel.OK
    assert all(part in message for part in ("26 skills", "37 commands", "restart"))


def test_user_scope_and_the_plugin_reach_any_root(root, scratch_home):
    write_file(scratch_home, ".claude/settings.json", {"enabledPlugins": {"mokata@mokata": True}})
    run_setup(root, "codex", "user")

    ((level, message, _),) = list_findings(root)

    assert level is DiagnosticLevel.OK
    assert "26 skills in ~/.agents/skills" in message
    assert "from the plugin" in message


def test_missing_skill_and_unreadable_authored_one_are_warnings(root):
    run_setup(root)
    shutil.rmtree(root / ".claude/skills/spec")
    write_file(root, ".mokata/skills/my notes.md", "Text.")

    (missing, unreadable) = list_findings(root)

    assert missing[:2] == (
        DiagnosticLevel.WARNING,
        "NOT VISIBLE: Claude Code has 25 of 26 skills in .claude/skills.",
    )
    assert unreadable[0] is DiagnosticLevel.WARNING
    assert ".mokata/skills/my notes.md is left out" in unreadable[1]
