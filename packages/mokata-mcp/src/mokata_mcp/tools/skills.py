"""Tools that find a skill and read it."""

from mokata.project import Project
from mokata.records import Record
from mokata.skills import build_skill_details, find_skill, find_skill_reference, list_skills
from mokata.workflow import SuggestionContext, suggest_skills
from mokata_mcp.results import ToolResult
from mokata_mcp.tools.base import Tool, ToolCall, ToolEffect


class SkillsArguments(Record):
    name: str = ""
    query: str = ""


def _read_skills(call: ToolCall) -> object:
    args, project = call.parse(SkillsArguments), _get_existing_project(call)
    if not args.name:
        return {"skills": list_skills(project, args.query)}
    if reference := find_skill_reference(project, args.name):
        return reference
    return build_skill_details(find_skill(project, args.name))


def _suggest_skills(call: ToolCall) -> ToolResult:
    return {
        "suggestions": suggest_skills(
            _get_existing_project(call), call.caller, call.parse(SuggestionContext)
        )
    }


def _get_existing_project(call: ToolCall) -> Project | None:
    return call.project if call.project.exists() else None


TOOLS = (
    Tool(
        "skills",
        "List or search mokata's skills, or read one by name.",
        ToolEffect.READS,
        SkillsArguments,
        _read_skills,
        needs_project=False,
    ),
    Tool(
        "suggest",
        "Which skill fits an intent, or the open run. Runs nothing.",
        ToolEffect.READS,
        SuggestionContext,
        _suggest_skills,
        needs_project=False,
    ),
)
