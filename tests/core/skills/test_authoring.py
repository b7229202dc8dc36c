import json

import pytest

from mokata.admin.skill_author import AuthorSkillRequest
from mokata.config.profiles import Profile, build_manifest
from mokata.errors import InvalidInputError, RefusedError
from mokata.govern import write_gate
from mokata.govern.change import ReceiptStatus
from mokata.project import MANIFEST_PATH, Project
from mokata.sessions.caller import Caller, Interface
from mokata.skills import Gate, command_markdown, format_activation_line
from mokata.skills.draft import SkillDraft, SkillRequirement
from mokata.skills.listing import list_skills
from mokata.skills.project import find_skill
from mokata.workflow.suggestions import SuggestionContext, suggest_skills
from support.wiring import (
    LEAKED_TOKEN,
    create_repository,
    read_json,
    read_tree,
    run_setup,
    write_file,
)

STEPS = "Run `make migrate`, then\ncheck the row counts.\n"
SUMMARY = "Migrate the database. Use when a model changes."


@pytest.fixture
def root(tmp_path):
    root = create_repository(tmp_path / "project")
    write_file(root, MANIFEST_PATH, build_manifest(Profile.STANDARD, "").data)
    return root


@pytest.fixture
def project(root):
    return Project(str(root))


def author_skill(project, name="db", content=STEPS, **options):
    caller = Caller.detect(project, Interface.CLI)
    request = AuthorSkillRequest(name, content, **{"summary": SUMMARY, **options})
    return write_gate.submit_request(project, caller, request, assume_yes=True)


def test_draft_is_red_until_its_text_meets_each_requirement():
    draft = SkillDraft("db").require("command", "make migrate").require("check", "then check")
    assert draft.status == "red"
    assert not draft.write("Run make migrate.").check().passed

    assert draft.write(STEPS).status == "green"
    assert STEPS in command_markdown(draft.to_skill(SUMMARY, Gate("db", "counts match.")))


def test_author_cannot_claim_that_code_backs_their_gate():
    skill = SkillDraft("db").write(STEPS).to_skill(SUMMARY, Gate("db", "ok.", "write-gate"))

    assert format_activation_line(skill).endswith("ok. (advisory)")


def test_authored_skill_is_listed_found_and_wired_at_once(root, project):
    run_setup(root)

    author_skill(project, gate="counts match.")

    assert list_skills(project)[-1].name == list_skills(project, "models")[0].name == "db"
    assert find_skill(project, "/mokata:db").gate.description == "counts match."
    assert STEPS in (root / ".claude/skills/db/SKILL.md").read_text("utf-8")
    assert STEPS in (root / ".claude/commands/mokata/db.md").read_text("utf-8")
    assert run_setup(root).status is ReceiptStatus.UNCHANGED
    assert author_skill(project, gate="counts match.").status is ReceiptStatus.UNCHANGED


def test_later_setup_wires_it_and_removes_it_once_its_source_is_gone(root, project):
    author_skill(project)
    run_setup(root, "codex")
    assert (root / ".agents/skills/db/SKILL.md").exists()

    (root / ".mokata/skills/db.md").unlink()
    run_setup(root, "codex")

    assert not [name for name in read_tree(root) if "/db" in name]


def test_writing_it_again_shows_what_is_replaced(project):
    author_skill(project)

    preview = author_skill(project, content="Ask first.").preview

    assert "REPLACES .mokata/skills/db.md" in preview
    assert "-check the row counts." in preview


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"requirements": (SkillRequirement("undo", "make rollback"),)}, "RED. It lacks: undo"),
        ({"requirements": (SkillRequirement("undo", " "),)}, "could not fail"),
        ({"name": "../manifest"}, "cannot name a skill"),
        ({"name": "review"}, "uses the name"),
        ({"content": " \n"}, "no instructions"),
        ({"content": "x" * 100_001}, "over 100,000"),
        ({"content": f"Use {LEAKED_TOKEN}."}, "looks like a secret"),
        ({"out": "notes.md"}, "exists already"),
        ({"out": "app.py"}, "not a Markdown file"),
    ],
)
def test_bad_draft_writes_nothing(options, cause, root, project, monkeypatch):
    monkeypatch.chdir(root)
    write_file(root, "notes.md", "Mine.")
    before = read_tree(root, exclude=(".git", "temp_local"))

    with pytest.raises((InvalidInputError, RefusedError), match=cause):
        author_skill(project, **options)

    assert read_tree(root, exclude=(".git", "temp_local")) == before


@pytest.mark.parametrize(
    "text",
    [
        "---\nname: db\ndescription: It's: safe\n---\nBody\n",
        "\ufeff---\r\nDescription: 'It''s: safe'\r\n---\r\n\r\nBody",
        '---\ndescription: "It\'s: safe"\nschema_version: 1\n---\nBody\n',
        "---\ndescription: >-\n  It's:\n  safe\nother: x\n---\nBody\n",
    ],
)
def test_hand_written_file_is_read_as_people_save_it(text, tmp_path):
    write_file(tmp_path, ".mokata/skills/DB.MD", text)

    skill = find_skill(Project(str(tmp_path)), "db")

    assert (skill.description, skill.body) == ("It's: safe", "Body")


def test_invalid_files_report_their_error_and_do_not_hide_valid_skills(root, project, tmp_path):
    write_file(root, ".mokata/skills/plain.md", "# Release steps\nTag it.")
    write_file(root, ".mokata/skills/newer.md", "---\nschema_version: 2\n---\nBody")
    (root / ".mokata/skills/private.md").symlink_to(write_file(tmp_path, "diary.md", "Private."))

    assert [(entry.name, entry.summary) for entry in list_skills(project)[26:]] == [
        ("plain", "Release steps")
    ]
    with pytest.raises(InvalidInputError, match="A newer mokata"):
        find_skill(project, "newer")
    with pytest.raises(InvalidInputError, match="outside the project"):
        find_skill(project, "private")


@pytest.mark.parametrize(
    ("auto", "expected_text", "is_hidden"),
    [("on", "Use when", False), ("ask", "Ask before", False), ("off", "only when", True)],
)
def test_brainstorm_auto_decides_whether_the_agent_may_start_one(
    auto, expected_text, is_hidden, root, project
):
    manifest = read_json(root, MANIFEST_PATH)
    manifest["settings"]["brainstorm"] = {"auto": auto}
    write_file(root, MANIFEST_PATH, json.dumps(manifest))

    run_setup(root)

    header = (root / ".claude/skills/brainstorm/SKILL.md").read_text("utf-8").split("---\n")[1]
    assert expected_text in header
    assert ("disable-model-invocation: true" in header) == is_hidden
    suggested = suggest_skills(
        project, None, SuggestionContext(fresh=True, intent="explore a design")
    )
    assert ("brainstorm" not in [entry.skill for entry in suggested]) == is_hidden


def test_skills_are_listed_despite_an_invalid_manifest(root, project):
    write_file(root, MANIFEST_PATH, "{")

    assert len(list_skills(project)) == 26
