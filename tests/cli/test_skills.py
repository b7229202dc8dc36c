import json

import pytest
from typer.testing import CliRunner

from mokata.errors import InvalidInputError
from mokata.skills import get_skill, render_instructions
from mokata_cli.main import build_app
from support.shop import Shop


@pytest.fixture
def mokata(tmp_path, monkeypatch):
    """Return a function that runs the CLI in a directory that is not a project."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return CliRunner().invoke(build_app(arguments[0]), arguments, catch_exceptions=False).stdout

    return run


def test_list_gives_one_line_for_each_skill(mokata):
    listed = json.loads(mokata("skills", "--json"))["skills"]

    assert [line.split()[0] for line in mokata("skills").splitlines()] == [
        item["name"] for item in listed
    ]
    assert len(listed) == 26


def test_one_skill_shows_its_gate_phase_and_prompt(mokata):
    text = mokata("skills", "review")

    assert "gate: spec-then-quality (enforced as ship-readiness)" in text
    assert "phase: review" in text
    assert render_instructions(get_skill("review")) in text
    assert "gate: repro-first (advisory)" in mokata("skills", "debug")
    assert mokata("skills", "git/recovery").startswith("# Getting work back")


def test_search_ranks_skills_and_commands(mokata):
    assert mokata("skills", "search", "flaky", "playwright").startswith("browser-testing ")
    assert mokata("skills", "search", "dashboard").startswith("watch ")
    assert "No skill matches" in mokata("skills", "search", "zebra")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("skills", "reveiw"), "Did you mean `review`"),
        (("skills", "search"), "mokata skills search <words>"),
        (("skills", "git/rebase"), "Use one of: recovery"),
        (("skills", "../../__init__"), "There is no skill"),
        (("chain", "spec", "tset"), "Did you mean `test`"),
    ],
)
def test_an_unknown_name_gets_a_suggestion(arguments, message, mokata):
    with pytest.raises(InvalidInputError, match=message):
        mokata(*arguments)


def test_chain_keeps_each_steps_gate(mokata):
    first, second, _ = mokata("chain", "spec", "test").splitlines()

    assert first.startswith("1. spec, gate: completeness")
    assert second.startswith("2. test, gate: red-before-green")


def test_piped_menu_is_plain_and_marks_only_enforced_gates(mokata):
    text = mokata("menu")

    assert text.isascii()
    assert "\x1b" not in text
    assert all(part in text for part in ("37 commands", "26 skills", " * /mokata:develop "))
    assert "\n   /mokata:debug " in text


def test_run_and_suggest_use_the_open_run(mokata, tmp_path):
    assert "This is no mokata project" in mokata("run", "develop")
    assert not list(tmp_path.glob(".mokata"))
    Shop(tmp_path / "shop").emit_spec().assert_ok()

    assert "(Percent discount) is at the test stage" in mokata("run", "develop", "--path", "shop")
    assert mokata("suggest", "--path", "shop").startswith("test: Run ")


def test_agent_can_only_propose_a_skill(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.write("db.md", "See http://wiki.")
    command = ("skill", "author", "db", "--content-file", "db.md", "--require", "link:http://wiki")

    proposed = shop.run_as_agent(*command)
    assert proposed.code == 3
    assert not (shop.root / ".mokata/skills").exists()
    shop.run_cli("approve", proposed.proposal, "--yes").assert_ok()
    shop.run_as_agent("apply", proposed.proposal).assert_ok()

    assert "See http://wiki." in shop.run_cli("run", "db").assert_ok().out
