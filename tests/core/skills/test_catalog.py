import re

import pytest

from mokata.skills import (
    command_markdown,
    format_activation_line,
    get_skill,
    list_bundled_commands,
    list_bundled_skills,
    render_skill_markdown,
)
from mokata.skills.catalog import MAIN_SKILLS, list_bundled_definitions, read_skill_references
from mokata.skills.render import render_skill_files

WORKFLOW_SKILLS = """brainstorm spec test develop review refine debug bug optimize ship onboard
    govern session playbook docsync mcp-repair"""
DOMAIN_SKILLS = """api security performance frontend-a11y browser-testing ci-cd git deprecation
    docs-adr shipping"""
COMMANDS = """chain decompose docs enter exec init menu mode progress reconfigure resume setup skill
    stacks sync team tour upgrade vault version watch"""


def estimate_tokens(text):
    return len(text) / 4


def test_the_26_skills_and_37_commands():
    assert sorted(s.name for s in list_bundled_skills()) == sorted(
        f"{WORKFLOW_SKILLS} {DOMAIN_SKILLS}".split()
    )
    assert sorted(s.name for s in list_bundled_commands()) == sorted(
        f"{WORKFLOW_SKILLS} {COMMANDS}".split()
    )


@pytest.mark.parametrize("skill", list_bundled_skills(), ids=lambda skill: skill.name)
def test_skill_has_its_activation_line_contract_excuses_and_verification(skill):
    text = render_skill_markdown(skill)

    assert f"⛭ mokata {skill.name} active — gate: " in text
    assert re.search(r"- Can: \w.*\n- Must not: \w.*\n(.*\n)?- Depends on: \w", text)
    assert re.search(r"\| Excuse \| Reality \|\n.*\n(\| \".+\" \| .+ \|\n){2}", text)
    assert "Done when:\n- [ ] " in text
    assert ". Use " in skill.description


def test_prompts_stay_small():
    assert [
        s.name
        for s in list_bundled_definitions()
        if estimate_tokens(render_skill_markdown(s)) > 900
    ] == []
    assert (
        sum(estimate_tokens(render_skill_markdown(get_skill(name))) for name in MAIN_SKILLS) <= 6000
    )
    # These are in the context of every session.
    assert sum(estimate_tokens(skill.description) for skill in list_bundled_skills()) <= 900


def test_activation_line_says_when_a_gate_is_only_advice():
    assert format_activation_line(get_skill("develop")) == (
        "⛭ mokata develop active — gate: "
        "no implementation lands without a failing test that pins the change."
    )
    assert format_activation_line(get_skill("debug")).endswith("(advisory)")


def test_skill_points_at_its_files_and_a_command_at_what_prints_them():
    for skill in list_bundled_skills():
        files = render_skill_files(skill)
        assert re.findall(r"`(references/.+?)`", files["SKILL.md"]) == list(files)[1:]
        for reference in read_skill_references(skill.name):
            assert f"`mokata skills {skill.name}/{reference.topic}`" in command_markdown(skill)
    assert all(read_skill_references(name) for name in DOMAIN_SKILLS.split())
