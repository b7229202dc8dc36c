"""Skills as the command line and the MCP server show them."""

from mokata.project import Project
from mokata.records import Record
from mokata.skills.model import Skill, SkillGroup
from mokata.skills.project import list_project_skills
from mokata.skills.render import render_instructions
from mokata.skills.search import search_skills


class SkillSummary(Record):
    name: str
    group: SkillGroup
    summary: str
    gate: str
    enforced: bool
    phase: str


class SkillDetails(SkillSummary):
    prompt: str


def summarize_skill(skill: Skill) -> SkillSummary:
    """Return the listing row of `skill`, without the "Use when" text meant for the model."""
    summary, gate = skill.description.partition(" Use ")[0], skill.gate.id if skill.gate else ""
    return SkillSummary(skill.name, skill.group, summary, gate, skill.is_enforced, skill.phase)


def build_skill_details(skill: Skill) -> SkillDetails:
    """Return the listing row of `skill`, with its instructions."""
    return SkillDetails(**vars(summarize_skill(skill)), prompt=render_instructions(skill))


def list_skills(project: Project | None, query: str = "") -> tuple[SkillSummary, ...]:
    """Return every skill, or the skills and commands that match `query`."""
    skills = list_project_skills(project)
    matches = search_skills(skills, query) if query.strip() else (s for s in skills if s.is_skill)
    return tuple(map(summarize_skill, matches))
