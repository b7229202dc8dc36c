"""`mokata skill author`: store a skill of the project's own, and give it to the wired clients."""

import os

from mokata.errors import InvalidInputError
from mokata.govern.change import Change, FileContent, Request
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.wiring import plan_skill_install
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.skills import Gate
from mokata.skills.authored import AUTHORED_SKILLS_DIRECTORY, render_authored_skill
from mokata.skills.draft import SkillDraft, SkillRequirement
from mokata.storage.files import read_regular_file
from mokata.text import format_diff, join_lines, quote_block


class AuthorSkillRequest(Request):
    tool = "skill_author"
    name: str
    content: str
    requirements: tuple[SkillRequirement, ...] = ()
    summary: str = ""
    gate: str = ""
    out: str = ""
    """An absolute path to write to instead. A skill kept there is neither listed nor wired."""

    def plan(self, project: Project, caller: Caller) -> Change:
        draft = SkillDraft(self.name).write(self.content)
        for requirement in self.requirements:
            draft.require(requirement.label, requirement.text)
        skill = draft.to_skill(self.summary, Gate(self.name, self.gate) if self.gate else None)
        default_path = project.get_path(f"{AUTHORED_SKILLS_DIRECTORY}/{skill.name}.md")
        path = os.path.realpath(self.out or default_path)
        name = project.get_relative_path(path)
        before = read_regular_file(path) or ""
        after = render_authored_skill(skill)
        if path != default_path and before != after:
            _check_new_file(path)
        wiring = (
            plan_skill_install(skill, InstallTarget(InstallScope.PROJECT, project.root))
            if path == default_path
            else None
        )
        summary = f"write the skill {skill.name} (GREEN) to {name}"
        if before == after and not (wiring and wiring.edits):
            return Change(name, f"{name} holds this skill already", "", apply=None)

        def apply(transaction: Transaction) -> None:
            transaction.write(path, after)
            if wiring:
                wiring.apply(transaction)

        text = (
            f"REPLACES {name}:\n{format_diff(before, after, name)}"
            if before
            else join_lines(quote_block(after))
        )
        return Change(
            target=name,
            summary=summary,
            preview=f"{text}\n{wiring.render_preview() if wiring else ''}".strip(),
            apply=apply,
            contents=(FileContent(name, after, before),),
            next_step="Commit it, and restart your coding client to load it." if wiring else "",
        )


def _check_new_file(path: str) -> None:
    """Only the skill's own file is ever replaced."""
    if not path.lower().endswith(".md"):
        raise InvalidInputError(
            f"{path} is not a Markdown file.", "Give --out a name ending in `.md`."
        )
    if os.path.lexists(path):
        raise InvalidInputError(f"{path} exists already.", "Move it away, or choose another --out.")
