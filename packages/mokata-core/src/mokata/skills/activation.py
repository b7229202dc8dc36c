"""The line that names the active skill, for the chat, the status line and `progress`."""

from mokata.skills.model import Skill


def format_skill_badge(name: str) -> str:
    """Return the text that marks the skill `name` as active."""
    return f"⛭ mokata {name} active"


def format_activation_line(skill: Skill) -> str:
    """Return the badge of `skill`, followed by its gate if it has one."""
    if skill.gate is None:
        return format_skill_badge(skill.name)
    advisory = "" if skill.is_enforced else " (advisory)"
    return f"{format_skill_badge(skill.name)} — gate: {skill.gate.description}{advisory}"
