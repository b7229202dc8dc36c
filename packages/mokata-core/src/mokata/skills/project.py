"""A project's skills: the bundled ones with its settings applied, and its authored ones."""

from mokata.codec import suggest
from mokata.config.manifest import Manifest
from mokata.config.settings import BrainstormMode
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.skills.authored import read_authored_skills
from mokata.skills.catalog import get_bundled_skill_groups, get_skill, read_skill_references
from mokata.skills.model import Skill, SkillReference

_BRAINSTORM_NOTES = {
    BrainstormMode.OFF: "Start a brainstorm only when the person asks for one.",
    BrainstormMode.ASK: "Ask before you start a brainstorm that the person did not request.",
}


def get_brainstorm_note(project: Project | None) -> str:
    """Return the agent's instruction for `settings.brainstorm.auto`, or "" if it is on."""
    return _BRAINSTORM_NOTES.get(_read_brainstorm_setting(project), "")


def list_project_skills(project: Project | None) -> tuple[Skill, ...]:
    """Return the bundled and authored skills, including commands."""
    authored = read_authored_skills(project)[0].values() if project else ()
    return (*(find_skill(project, name) for name in get_bundled_skill_groups()), *authored)


def find_skill(project: Project | None, raw_name: str) -> Skill:
    """Return a skill by name, which may have a client's prefix, as in `/mokata:spec`."""
    name = raw_name.strip().lower().lstrip("/$").removeprefix("mokata:").removeprefix("mokata-")
    if name == "brainstorm" and (note := get_brainstorm_note(project)):
        skill = get_skill(name)
        description = f"{skill.description.partition('. ')[0]}. {note}"
        is_off = _read_brainstorm_setting(project) is BrainstormMode.OFF
        return skill.replace(description=description, only_on_request=is_off)
    if name in get_bundled_skill_groups():
        return get_skill(name)
    authored, errors = read_authored_skills(project) if project else ({}, {})
    if name in errors:
        raise errors[name]
    if name not in authored:
        names = (*get_bundled_skill_groups(), *authored)
        raise InvalidInputError(f"There is no skill `{raw_name[:80]}`.", suggest(name[:80], names))
    return authored[name]


def find_skill_reference(project: Project | None, raw_name: str) -> SkillReference | None:
    """Return the reference that `skill/topic` names, or None if `raw_name` has no topic."""
    name, _, topic = raw_name.strip("/").partition("/")
    if not topic:
        return None
    skill = find_skill(project, name)
    topics = {reference.topic: reference for reference in read_skill_references(skill.name)}
    topic = topic.removeprefix("references/").removesuffix(".md")
    if topic not in topics:
        fix = suggest(topic, topics) if topics else "It has none."
        raise InvalidInputError(f"The skill `{skill.name}` has no reference `{topic[:80]}`.", fix)
    return topics[topic]


def _read_brainstorm_setting(project: Project | None) -> BrainstormMode:
    try:
        manifest = Manifest.find(project) if project else None
        return BrainstormMode((manifest or Manifest({})).get_setting("brainstorm.auto"))
    except InvalidInputError:
        # The skills that explain how to repair the manifest must still load.
        return BrainstormMode.ON
