"""Plan files: the write-up of an approved approach, kept locally until someone exports it."""

import os

from mokata import naming
from mokata.codec import suggest
from mokata.errors import InvalidInputError, MokataError
from mokata.gates.paths import is_within
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.runs.model import Approach
from mokata.sessions.caller import Caller
from mokata.storage.files import list_directory, read_regular_file
from mokata.text import format_diff
from mokata.workflow.planning.notes import BrainstormNotes
from mokata.workflow.planning.plan_markdown import render_plan

NO_PLANS_MESSAGE = "No plan is saved yet. One is written when a brainstorm's approach is approved."


class PlanFile(Record):
    slug: str
    title: str
    path: str
    text: str = ""


def find_unused_plan_slug(project: Project, topic: str) -> str:
    """Return a slug for `topic` that no plan uses, so that another run's plan is not replaced."""
    slug, existing = naming.make_slug(topic) or "plan", _list_slugs(project)
    numbered = (f"{slug}-{number}" for number in range(2, len(existing) + 2))
    return next(candidate for candidate in (slug, *numbered) if candidate not in existing)


def has_plan(project: Project, slug: str) -> bool:
    """Return whether a plan file exists for `slug`."""
    return os.path.isfile(_get_plan_path(project, slug))


def write_plan(transaction: Transaction, notes: BrainstormNotes, approach: Approach) -> None:
    """Write the plan file for `approach` in `transaction`."""
    transaction.write(
        _get_plan_path(transaction.project, approach.plan), render_plan(notes, approach) + "\n"
    )


def list_plans(project: Project) -> tuple[PlanFile, ...]:
    """Return every saved plan, without its text."""
    return tuple(_read_plan_file(project, slug).replace(text="") for slug in _list_slugs(project))


def read_plan(project: Project, slug: str = "") -> PlanFile:
    """Read the plan named `slug`, or the only plan if `slug` is empty."""
    slugs, slug = _list_slugs(project), slug.lower().removesuffix(".md")
    if not slugs:
        raise MokataError(NO_PLANS_MESSAGE)
    if not slug and len(slugs) > 1:
        raise InvalidInputError("There are several plans.", f"Name one of: {', '.join(slugs)}.")
    if slug and slug not in slugs:
        raise InvalidInputError(f"There is no plan `{slug}`.", suggest(slug, slugs))
    return _read_plan_file(project, slug or slugs[0])


class ExportPlanRequest(Request):
    """Copy a plan to where it can be committed."""

    tool = "plan_export"
    slug: str = ""
    to: str = "plans"
    force: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        plan = read_plan(project, self.slug)
        file = os.path.realpath(os.path.join(project.root, self.to, f"{plan.slug}.md"))
        name, before = project.get_relative_path(file), read_regular_file(file)
        if STATE_DIRECTORY in name.lower().split("/"):
            raise InvalidInputError(
                f"{STATE_DIRECTORY}/ is mokata's own directory.", "Export to another."
            )
        if before == plan.text:
            return Change(name, f"{name} is up to date", "", apply=None)
        if os.path.lexists(file) and not (self.force and before is not None):
            raise MokataError(f"{name} exists, and differs.", "Pass --force to replace it.")
        is_inside = is_within(file, project.root)
        return Change(
            target=name,
            summary=f"export the plan to {name}",
            preview=format_diff(before or "", plan.text, name) if caller.session else "",
            apply=lambda transaction: transaction.write(file, plan.text),
            contents=(FileContent(name, plan.text),),
            # A person who types the command has asked for the copy. An agent may only add one.
            is_tightening_only=not caller.session or (is_inside and before is None),
        )


def _read_plan_file(project: Project, slug: str) -> PlanFile:
    text = read_regular_file(_get_plan_path(project, slug)) or ""
    title = text.partition("\n")[0].removeprefix("# ")
    return PlanFile(slug, title, project.get_relative_path(_get_plan_path(project, slug)), text)


def _list_slugs(project: Project) -> list[str]:
    names = list_directory(project.get_local_path("plans"))
    return [name.removesuffix(".md") for name in names if name.endswith(".md")]


def _get_plan_path(project: Project, slug: str) -> str:
    return project.get_local_path(f"plans/{slug}.md")
