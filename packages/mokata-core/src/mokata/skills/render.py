"""Render a skill as instructions, as an Agent Skill file, and as a slash command."""

import json
from collections.abc import Iterator, Mapping

from mokata.skills.activation import format_activation_line
from mokata.skills.catalog import read_skill_references
from mokata.skills.model import Skill, SkillContract

_NO_MODEL_INVOCATION = {"disable-model-invocation": True}
_encode_json = json.JSONEncoder(ensure_ascii=False).encode

_PROPOSAL_INSTRUCTIONS = (
    "A proposal has written nothing. Stop, and ask the person to run `mokata approve <id>` in "
    "their own terminal; a yes in chat does not count. Then call the same tool with only "
    "`proposal_id` (`mokata apply <id>`)."
)


def render_instructions(skill: Skill, *, as_files: bool = False) -> str:
    """Render `skill`. References are listed as files if `as_files`, or else as commands."""
    parts = [f"Begin by saying: `{format_activation_line(skill)}`", skill.body]
    if skill.contract:
        parts.append("\n".join(_render_contract(skill.contract)))
    if skill.proposes:
        parts.append(_PROPOSAL_INSTRUCTIONS)
    if reference_lines := list(_render_reference_lines(skill.name, as_files=as_files)):
        parts.append("\n".join(("Read these when you need them:", *reference_lines)))
    return "\n\n".join(parts) + "\n"


def render_skill_markdown(skill: Skill, name: str = "") -> str:
    """Render the `SKILL.md` of `skill`, under `name` if it is given."""
    flags = _NO_MODEL_INVOCATION if skill.only_on_request else {}
    header = render_front_matter(
        {"name": name or skill.name, "description": skill.description, **flags}
    )
    return header + render_instructions(skill, as_files=True)


def render_skill_files(skill: Skill, name: str = "") -> dict[str, str]:
    """Return the text of each file in the skill's directory, by relative path."""
    reference_files = {
        f"references/{reference.topic}.md": reference.text
        for reference in read_skill_references(skill.name)
    }
    return {"SKILL.md": render_skill_markdown(skill, name), **reference_files}


def render_command_prompt(skill: Skill, arguments: str) -> str:
    """Render a command's prompt. `arguments` is the client's placeholder for user input."""
    return f"{render_instructions(skill)}\nThe person's request: {arguments}\n"


def command_markdown(
    skill: Skill, arguments: str = "$ARGUMENTS", *, only_for_people: bool = False
) -> str:
    """Render `skill` as a slash command file with front matter."""
    flags = _NO_MODEL_INVOCATION if only_for_people else {}
    header = render_front_matter({"description": skill.description, **flags})
    return header + render_command_prompt(skill, arguments)


def render_front_matter(fields: Mapping[str, object]) -> str:
    """Render `fields` as YAML front matter."""
    # A JSON value is also a YAML value, whatever it holds.
    lines = (f"{key}: {_encode_json(value)}\n" for key, value in fields.items())
    return f"---\n{''.join(lines)}---\n\n"


def _render_contract(contract: SkillContract) -> Iterator[str]:
    yield "## Contract"
    yield f"- Can: {contract.can}"
    yield f"- Must not: {contract.must_not}"
    if contract.blocked:
        refusals = "; ".join(f"{action} [{gate}]" for gate, action in contract.blocked.items())
        yield f"- mokata refuses: {refusals}."
    yield f"- Depends on: {contract.depends_on}"


def _render_reference_lines(name: str, *, as_files: bool) -> Iterator[str]:
    for reference in read_skill_references(name):
        location = (
            f"references/{reference.topic}.md"
            if as_files
            else f"mokata skills {name}/{reference.topic}"
        )
        yield f"- `{location}`: {reference.title}"
