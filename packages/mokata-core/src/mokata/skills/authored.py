"""A project's own skills: one Markdown file each, with optional front matter."""

import json
import os
import re

from mokata.errors import InvalidInputError
from mokata.project import STATE_DIRECTORY, Project
from mokata.skills.catalog import get_bundled_skill_groups
from mokata.skills.model import Gate, Skill
from mokata.skills.render import render_front_matter
from mokata.storage.files import list_directory, read_regular_file
from mokata.text import collapse_whitespace

SKILL_SCHEMA_VERSION = 1
AUTHORED_SKILLS_DIRECTORY = f"{STATE_DIRECTORY}/skills"
_MAX_CONTENT_LENGTH = 100_000
# The limits of the Agent Skills format, less room for the prefix that a name may be given.
_MAX_NAME_LENGTH = 56
_MAX_DESCRIPTION_LENGTH = 1024


def parse_skill(name: str, content: str, summary: str = "", gate: Gate | None = None) -> Skill:
    """Build a skill. `summary` and `gate` default to the front matter or the first line."""
    _check_name(name)
    if len(content) > _MAX_CONTENT_LENGTH:
        raise InvalidInputError(
            f"The skill is over {_MAX_CONTENT_LENGTH:,} characters.", "Shorten it."
        )
    fields, body = _split_front_matter(content.removeprefix("\ufeff").replace("\r\n", "\n"))
    if fields.get("schema_version", str(SKILL_SCHEMA_VERSION)) != str(SKILL_SCHEMA_VERSION):
        raise InvalidInputError("A newer mokata wrote the skill.", "Upgrade mokata.")
    if not body:
        raise InvalidInputError("The skill has no instructions.", "Write them.")
    description = collapse_whitespace(summary or fields.get("description", ""))
    if len(description) > _MAX_DESCRIPTION_LENGTH:
        raise InvalidInputError(
            f"The summary is over {_MAX_DESCRIPTION_LENGTH} characters.", "Shorten it."
        )
    first_line = body.partition("\n")[0].strip("# ")[:_MAX_DESCRIPTION_LENGTH]
    # No code enforces the gate of an authored skill, so `backed_by` is dropped.
    gate_text = collapse_whitespace(gate.description if gate else fields.get("gate", ""))
    return Skill(
        name, description or first_line or name, body, Gate(name, gate_text) if gate_text else None
    )


def render_authored_skill(skill: Skill) -> str:
    """Render `skill` as its file in `.mokata/skills/`."""
    gate = {"gate": skill.gate.description} if skill.gate else {}
    fields = {"name": skill.name, "description": skill.description, **gate}
    return (
        f"{render_front_matter({**fields, 'schema_version': SKILL_SCHEMA_VERSION})}{skill.body}\n"
    )


def read_authored_skills(project: Project) -> tuple[dict[str, Skill], dict[str, InvalidInputError]]:
    """Return the valid skills, and the error of each invalid file, both by name."""
    skills, errors = {}, {}
    directory = project.get_path(AUTHORED_SKILLS_DIRECTORY)
    for file in list_directory(directory) if os.path.isdir(directory) else ():
        name, extension = os.path.splitext(file.lower())
        if extension != ".md" or name == "readme":
            continue
        try:
            skills[name] = parse_skill(
                name, _read_project_file(project, os.path.join(directory, file))
            )
        except InvalidInputError as error:
            errors[name] = InvalidInputError(
                f"{AUTHORED_SKILLS_DIRECTORY}/{file} is left out. {error.cause}", error.fix
            )
    return skills, errors


def _read_project_file(project: Project, path: str) -> str:
    """A skill is copied into committed files, so a symlink must not expose a private file."""
    if os.path.isabs(project.get_relative_path(os.path.realpath(path))):
        raise InvalidInputError("It links to a file outside the project.", "Copy the text in.")
    return read_regular_file(path) or ""


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > _MAX_NAME_LENGTH:
        allowed = f"{_MAX_NAME_LENGTH} lowercase letters, digits and hyphens"
        fix = f"Use at most {allowed}, like `db-migration`."
        raise InvalidInputError(f"`{name[:80]}` cannot name a skill.", fix)
    if name in (*get_bundled_skill_groups(), "search", "readme") or name.startswith("mokata-"):
        raise InvalidInputError(f"mokata uses the name `{name}` itself.", "Choose another.")


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Parse plain `key: value` entries, which may continue on indented lines."""
    match = re.match(r"---[ \t]*\n([\w-]+:.*?)\n---[ \t]*(?:\n|\Z)", text, re.DOTALL)
    if match is None:
        return {}, text.strip()
    entries = re.findall(r"^([\w-]+):[ \t]*(?:[>|][+-]?$)?(.*(?:\n[ \t].*)*)", match[1], re.M)
    fields = {key.lower(): _unquote_value(collapse_whitespace(value)) for key, value in entries}
    return fields, text[match.end() :].strip()


def _unquote_value(value: str) -> str:
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "\"'":
        return value
    try:
        return str(json.loads(value))
    except ValueError:
        return value[1:-1].replace("''", "'")
