"""The skills and commands that teach an agent the workflow. Each has one source, in `sources/`."""

lazy from mokata.skills.activation import format_activation_line, format_skill_badge
lazy from mokata.skills.catalog import get_skill, list_bundled_commands, list_bundled_skills
lazy from mokata.skills.draft import SkillRequirement
lazy from mokata.skills.listing import (
    SkillSummary,
    build_skill_details,
    list_skills,
    summarize_skill,
)
lazy from mokata.skills.model import Gate, Skill
lazy from mokata.skills.project import find_skill, find_skill_reference, list_project_skills
lazy from mokata.skills.render import command_markdown, render_instructions, render_skill_markdown

__all__ = [
    "Gate",
    "Skill",
    "SkillRequirement",
    "SkillSummary",
    "build_skill_details",
    "command_markdown",
    "find_skill",
    "find_skill_reference",
    "format_activation_line",
    "format_skill_badge",
    "get_skill",
    "list_bundled_commands",
    "list_bundled_skills",
    "list_project_skills",
    "list_skills",
    "render_instructions",
    "render_skill_markdown",
    "summarize_skill",
]
