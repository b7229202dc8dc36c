"""`mokata suggest`: which skill fits the current situation. It starts nothing."""

from collections.abc import Iterator

from mokata.project import Project
from mokata.records import Record
from mokata.runs.selection import find_governing_runs
from mokata.sessions.caller import Caller
from mokata.skills.project import find_skill, list_project_skills
from mokata.skills.search import search_skills
from mokata.workflow.next_step import RunPosition, get_run_position

_MAX_INTENT_MATCHES = 3


class SuggestionContext(Record):
    """The situation as the caller describes it."""

    fresh: bool = False
    spec: bool = False
    failing_test: bool = False
    implementation: bool = False
    diff: bool = False
    bug: bool = False
    stacktrace: bool = False
    perf: bool = False
    intent: str = ""


class SkillSuggestion(Record):
    skill: str
    reason: str


def suggest_skills(
    project: Project | None, caller: Caller | None, situation: SuggestionContext
) -> tuple[SkillSuggestion, ...]:
    """Suggest skills for `situation`, or for the caller's runs if it is empty."""
    candidates: list[SkillSuggestion] = []
    if situation == SuggestionContext():
        candidates += map(_suggest_for_stage, list_run_positions(project, caller))
        situation = SuggestionContext(fresh=not candidates)
    candidates += [*_suggest_for_problems(situation), *_suggest_for_progress(project, situation)]
    matches = search_skills(list_project_skills(project), situation.intent, min_score=2)
    skills = [skill for skill in matches if not skill.only_on_request][:_MAX_INTENT_MATCHES]
    candidates += (SkillSuggestion(skill.name, skill.description) for skill in skills)
    by_skill: dict[str, SkillSuggestion] = {}
    for suggestion in candidates:
        by_skill.setdefault(suggestion.skill, suggestion)
    return tuple(by_skill.values())


def list_run_positions(project: Project | None, caller: Caller | None) -> tuple[RunPosition, ...]:
    """Return the position of each of the caller's runs, or () outside a project."""
    if project is None or caller is None:
        return ()
    return tuple(get_run_position(project, run) for run in find_governing_runs(project, caller))


def _suggest_for_stage(position: RunPosition) -> SkillSuggestion:
    reason = f"Run {position.run} is at the {position.stage} stage. {position.next_step}"
    return SkillSuggestion(position.skill or "progress", reason)


def _suggest_for_problems(situation: SuggestionContext) -> Iterator[SkillSuggestion]:
    if situation.stacktrace:
        yield SkillSuggestion("debug", "A stack trace shows where it broke. Find out why.")
    if situation.bug:
        yield SkillSuggestion("bug", "Reproduce it in one failing test, then fix it.")
    if situation.perf:
        yield SkillSuggestion("optimize", "Measure before you change anything.")


def _suggest_for_progress(
    project: Project | None, situation: SuggestionContext
) -> Iterator[SkillSuggestion]:
    if situation.diff or (situation.implementation and not situation.failing_test):
        yield SkillSuggestion("review", "There is a change to check against its spec.")
    if situation.failing_test:
        yield SkillSuggestion("develop", "A test is red, so make it green.")
    elif situation.spec and not situation.implementation:
        yield SkillSuggestion("test", "The spec owes a failing test.")
    elif situation.fresh and not situation.implementation:
        if not find_skill(project, "brainstorm").only_on_request:
            yield SkillSuggestion("brainstorm", "If the design is open, settle it first.")
        yield SkillSuggestion("spec", "If you know what to build, write its criteria.")
