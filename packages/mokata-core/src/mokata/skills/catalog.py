"""The skills and commands that come with mokata.

A source is TOML between two `+++` lines, then Markdown. Its directory is its group.
"""

import os
from functools import cache
lazy import tomllib

from mokata.codec import load, suggest
from mokata.errors import InvalidInputError
from mokata.skills.model import Skill, SkillGroup, SkillReference
from mokata.storage.files import list_directory, read_text

MAIN_SKILLS = ("brainstorm", "spec", "test", "develop", "review", "ship")

_SOURCES_DIRECTORY = os.path.join(os.path.dirname(__file__), "sources")
_REFERENCES_DIRECTORY = os.path.join(os.path.dirname(__file__), "references")


@cache
def get_bundled_skill_groups() -> dict[str, SkillGroup]:
    """Return the group of each bundled skill by name, without parsing any source."""
    return {
        name: group
        for group in SkillGroup
        for name in _list_markdown_stems(os.path.join(_SOURCES_DIRECTORY, group))
    }


def list_bundled_definitions() -> tuple[Skill, ...]:
    """Return every bundled skill and command."""
    return tuple(map(get_skill, get_bundled_skill_groups()))


def list_bundled_skills() -> tuple[Skill, ...]:
    """Return the bundled definitions that the agent may activate."""
    return tuple(skill for skill in list_bundled_definitions() if skill.is_skill)


def list_bundled_commands() -> tuple[Skill, ...]:
    """Return the bundled definitions that are slash commands."""
    return tuple(skill for skill in list_bundled_definitions() if skill.is_command)


@cache
def get_skill(name: str) -> Skill:
    """Return the bundled skill or command `name`, or raise `InvalidInputError`."""
    group = get_bundled_skill_groups().get(name)
    if group is None:
        raise InvalidInputError(
            f"There is no skill `{name}`.", suggest(name, get_bundled_skill_groups())
        )
    _, header, body = _read_markdown(_SOURCES_DIRECTORY, group, name).split("+++\n", 2)
    fields = {"name": name, "group": group.value, "body": body.strip()}
    return load(Skill, {**tomllib.loads(header), **fields})


@cache
def list_reference_topics(name: str) -> tuple[str, ...]:
    """Return the topics of the references of the skill `name`."""
    return tuple(_list_markdown_stems(os.path.join(_REFERENCES_DIRECTORY, name)))


@cache
def read_skill_references(name: str) -> tuple[SkillReference, ...]:
    """Return the reference documents of the skill `name`."""
    return tuple(
        SkillReference(topic, _read_markdown(_REFERENCES_DIRECTORY, name, topic))
        for topic in list_reference_topics(name)
    )


def _list_markdown_stems(directory: str) -> list[str]:
    return [name.removesuffix(".md") for name in list_directory(directory) if name.endswith(".md")]


def _read_markdown(base: str, directory: str, stem: str) -> str:
    return read_text(os.path.join(base, directory, f"{stem}.md")) or ""
