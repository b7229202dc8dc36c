"""Write a skill test-first: state what its text must contain, then write that text."""

from mokata.errors import InvalidInputError
from mokata.records import Record
from mokata.skills.authored import parse_skill
from mokata.skills.model import Gate, Skill
from mokata.text import collapse_whitespace


class SkillRequirement(Record):
    label: str
    text: str


class DraftCheck(Record):
    passed: bool
    unmet: tuple[SkillRequirement, ...]


class SkillDraft:
    """The text of a skill, with the requirements that it must meet."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.content = ""
        self.requirements: list[SkillRequirement] = []

    def require(self, label: str, text: str) -> SkillDraft:
        """Require that the content contains `text`, and return this draft."""
        if not text.strip():
            cause = f"The requirement `{label}` has no text, so it could not fail."
            raise InvalidInputError(cause, "Give it as `label:text that the skill must contain`.")
        self.requirements.append(SkillRequirement(label, text))
        return self

    def write(self, text: str) -> SkillDraft:
        """Set the content to `text`, and return this draft."""
        self.content = text
        return self

    def check(self) -> DraftCheck:
        """Check the requirements, ignoring line breaks."""
        content = collapse_whitespace(self.content)
        unmet = tuple(
            requirement
            for requirement in self.requirements
            if collapse_whitespace(requirement.text) not in content
        )
        return DraftCheck(bool(content) and not unmet, unmet)

    @property
    def status(self) -> str:
        return "green" if self.check().passed else "red"

    def to_skill(self, summary: str = "", gate: Gate | None = None) -> Skill:
        """Build the skill, or raise `InvalidInputError` if a requirement is unmet."""
        if unmet := self.check().unmet:
            missing = "; ".join(
                f"{requirement.label} (`{requirement.text}`)" for requirement in unmet
            )
            raise InvalidInputError(
                f"The draft is RED. It lacks: {missing}.", "Add that, and retry."
            )
        return parse_skill(self.name, self.content, summary, gate)
