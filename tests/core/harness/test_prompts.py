import tomllib

import pytest

from mokata.govern.change import ReceiptStatus
from mokata.harness.components.generated_marker import append_marker
from mokata.harness.protection import is_wiring_file
from mokata.skills import list_bundled_commands, list_bundled_skills
from mokata.skills.catalog import MAIN_SKILLS
from support.wiring import read_tree, run_setup, run_unsetup, write_file


def test_each_source_is_rendered_as_its_skill_and_its_commands(root):
    run_setup(root)
    run_setup(root, "gemini")

    for skill in list_bundled_skills():
        assert skill.body in (root / f".claude/skills/{skill.name}/SKILL.md").read_text("utf-8")
    for skill in list_bundled_commands():
        file = "skill/SKILL" if skill.name == "skill" else skill.name
        command = (root / f".claude/commands/mokata/{file}.md").read_text("utf-8")
        assert "$ARGUMENTS" in command
        assert "disable-model-invocation: true\n" in command
        command = (root / f".gemini/commands/mokata/{skill.name}.toml").read_text("utf-8")
        assert skill.body in tomllib.loads(command)["prompt"]
        assert "{{args}}" in command
    assert len(list(root.glob(".claude/skills/*"))) == 26
    assert len(list(root.glob(".claude/commands/mokata/*"))) == 37


def test_references_are_installed_and_count_as_wiring(root):
    preview = run_setup(root).preview
    files = [name for name, data in read_tree(root).items() if data]

    assert ".claude/skills/git/references/recovery.md" in files
    assert "(26 skills)" in preview
    assert all(map(is_wiring_file, files))


def test_aider_reads_only_the_main_prompts_in_every_session(root):
    run_setup(root, "aider")

    assert {file.stem for file in root.glob(".aider/mokata/*")} == set(MAIN_SKILLS)
    assert len(list(root.glob(".aider/commands/*"))) == 37


@pytest.mark.parametrize(
    ("location", "name"),
    [
        ("project", ".claude/skills/review/SKILL.md"),
        ("project", ".claude/commands/review.md"),
        ("home", ".claude/skills/Review/SKILL.md"),
    ],
)
def test_users_own_review_is_neither_replaced_nor_hidden(location, name, root, scratch_home):
    user_file = write_file(root if location == "project" else scratch_home, name, "Review my way.")
    before = read_tree(root)

    assert "`mokata-review`" in run_setup(root).preview

    assert user_file.read_text() == "Review my way."
    assert 'name: "mokata-review"' in (root / ".claude/skills/mokata-review/SKILL.md").read_text(
        "utf-8"
    )
    assert (root / ".claude/skills/review").exists() == (
        root / ".claude/skills/review" in user_file.parents
    )
    assert run_setup(root).status is ReceiptStatus.UNCHANGED
    run_unsetup(root)
    assert read_tree(root) == before


def test_user_scope_skills_do_not_shadow_project_skills(root, scratch_home):
    run_setup(root, scope="user")
    names = {path.name for path in (scratch_home / ".claude/skills").iterdir()}
    assert names == {f"mokata-{skill.name}" for skill in list_bundled_skills()}


@pytest.mark.parametrize("edit", ["Our rule.\n{}", "{}Our rule.\n"])
def test_edited_skill_survives_setup_and_unsetup(edit, root):
    run_setup(root)
    skill = root / ".claude/skills/test/SKILL.md"
    edited = write_file(root, skill, edit.format(skill.read_text("utf-8"))).read_bytes()

    assert run_setup(root).status is ReceiptStatus.UNCHANGED
    assert "skills/test/SKILL.md has your own text" in run_unsetup(root).preview

    assert [name for name, data in read_tree(root).items() if data] == [
        ".claude/skills/test/SKILL.md"
    ]
    assert skill.read_bytes() == edited


def test_converted_line_endings_do_not_count_as_an_edit(root):
    run_setup(root)
    skill = root / ".claude/skills/test/SKILL.md"
    skill.write_bytes(skill.read_bytes().replace(b"\n", b"\r\n"))

    assert run_setup(root).status is ReceiptStatus.UNCHANGED
    run_unsetup(root)
    assert read_tree(root) == {}


def test_setup_updates_older_skills_and_removes_retired_ones(root):
    older = write_file(
        root, ".claude/skills/spec/SKILL.md", append_marker("Older words.\n", "SKILL.md")
    )
    retired = write_file(root, ".claude/skills/gone/SKILL.md", append_marker("Gone.\n", "SKILL.md"))

    run_setup(root)

    assert "Older words" not in older.read_text("utf-8")
    assert not retired.parent.exists()
