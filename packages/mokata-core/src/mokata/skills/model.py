"""A skill, its gate and its contract."""

from enum import StrEnum

from mokata.records import Record


class SkillGroup(StrEnum):
    WORKFLOW = "workflow"
    """A skill that the agent may activate by itself, and also a command."""
    DOMAIN = "domain"
    """Expertise that the agent activates alongside a workflow skill."""
    COMMAND = "command"
    """Only a person starts it, so it costs no context until then."""
    AUTHORED = "authored"
    """The project's own, and both a skill and a command."""


class Gate(Record):
    id: str
    description: str
    backed_by: str = ""
    """The gate id of the refusal that enforces it. If it is empty, the gate is advisory."""


class SkillContract(Record):
    can: str
    must_not: str
    """Prohibitions that no code enforces."""
    depends_on: str
    blocked: frozendict[str, str] = frozendict()
    """The actions that code refuses, by gate id."""


class Skill(Record):
    name: str
    description: str
    """What it does and when to use it. Clients choose a skill by this."""
    body: str
    gate: Gate | None = None
    contract: SkillContract | None = None
    group: SkillGroup = SkillGroup.AUTHORED
    phase: str = ""
    keywords: str = ""
    """Additional search terms, which cost no context."""
    proposes: bool = False
    """It makes a change that a person must approve."""
    only_on_request: bool = False

    @property
    def is_skill(self) -> bool:
        return self.group is not SkillGroup.COMMAND

    @property
    def is_command(self) -> bool:
        return self.group is not SkillGroup.DOMAIN

    @property
    def is_enforced(self) -> bool:
        return bool(self.gate and self.gate.backed_by)


class SkillReference(Record):
    """Detail that a skill omits, which the agent reads on demand."""

    topic: str
    text: str

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].removeprefix("# ")
