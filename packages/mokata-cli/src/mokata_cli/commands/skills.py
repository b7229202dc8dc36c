"""Finding, reading, chaining and writing skills. All but `skill author` work with no project."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from mokata.codec import dump
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.sessions import Caller
from mokata.skills import (
    Skill,
    SkillRequirement,
    SkillSummary,
    build_skill_details,
    find_skill,
    find_skill_reference,
    list_project_skills,
    list_skills,
    summarize_skill,
)
from mokata.text import escape_control_characters, join_lines
from mokata.workflow import SuggestionContext, list_run_positions, suggest_skills
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    is_styled,
    open_project,
    print_result,
)
lazy from mokata.admin import AuthorSkillRequest
lazy from mokata.sharing import read_bounded_text
lazy from mokata_cli.consent import submit_and_report

_NO_MATCH_MESSAGE = "No skill matches. `mokata menu` lists them all."
_ENFORCED_LEGEND = "code enforces its gate"

skill = typer.Typer(no_args_is_help=True, help="Write a skill of the project's own.")


def show_skills(
    name: Annotated[
        str, typer.Argument(help="A skill to show, `skill/topic` for a reference, or `search`.")
    ] = "",
    query: Annotated[list[str] | None, typer.Argument(help="After `search`: the words.")] = None,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """List the skills, search them, or show one with its gate and its whole prompt."""
    project, query_text = Project.find_enclosing(path), " ".join(query or ())
    if (name == "search") != bool(query_text.strip()):
        raise InvalidInputError("That is no search.", "Search with `mokata skills search <words>`.")
    if not name or query_text:
        matches = list_skills(project, query_text)
        text = _render_entries(matches) if matches else _NO_MATCH_MESSAGE
        print_result({"skills": matches}, text, as_json=as_json)
    elif reference := find_skill_reference(project, name):
        print_result(reference, reference.text.rstrip(), as_json=as_json)
    else:
        selected = find_skill(project, name)
        phase = f"\nphase: {selected.phase}" if selected.phase else ""
        heading = f"{selected.name}: {selected.description}\ngate: {_format_gate(selected)}{phase}"
        details = build_skill_details(selected)
        prompt = details.prompt.rstrip()
        print_result(details.replace(prompt=prompt), f"{heading}\n\n{prompt}", as_json=as_json)


def print_skill(
    name: Annotated[str, typer.Argument(help="A skill or a command.")],
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Print a skill for an agent to follow now, with where the work stands."""
    project, caller = _open_optional_project(path)
    selected, runs = find_skill(project, name), list_run_positions(project, caller)
    lines = [f"Run {r.run} ({r.title}) is at the {r.stage} stage. {r.next_step}" for r in runs]
    no_run_message = (
        "No run is open." if project else "This is no mokata project, so no gate holds here."
    )
    details = build_skill_details(selected)
    footer = join_lines((f"gate: {_format_gate(selected)}", *(lines or [no_run_message])))
    print_result({**dump(details), "runs": runs}, f"{details.prompt}\n{footer}", as_json=as_json)


def plan_skill_chain(
    names: Annotated[list[str], typer.Argument(help="The skills, in order.")],
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Plan several skills in a row. Each keeps its own gate."""
    project = Project.find_enclosing(path)
    steps = [find_skill(project, name) for name in names]
    lines = [
        f"{number}. {step.name}, gate: {_format_gate(step)}" for number, step in enumerate(steps, 1)
    ]
    text = join_lines((*lines, f"Next: `mokata run {steps[0].name}`. Nothing has been started."))
    print_result({"steps": tuple(map(summarize_skill, steps))}, text, as_json=as_json)


def suggest_skill(
    intent: Annotated[list[str] | None, typer.Argument(help="What you want, in words.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Nothing is written yet.")] = False,
    spec: Annotated[bool, typer.Option("--spec", help="There is a spec.")] = False,
    failing_test: Annotated[bool, typer.Option("--failing-test", help="A test is red.")] = False,
    implementation: Annotated[
        bool, typer.Option("--implementation", help="The code is written.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="There is a change to look at.")] = False,
    bug: Annotated[bool, typer.Option("--bug", help="There is a bug report.")] = False,
    stacktrace: Annotated[bool, typer.Option("--stacktrace", help="There is a trace.")] = False,
    perf: Annotated[bool, typer.Option("--perf", help="Something is slow.")] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Name the skill that fits, and run nothing. Told nothing, it goes by the open run."""
    text = " ".join(intent or ())
    facts = SuggestionContext(
        fresh, spec, failing_test, implementation, diff, bug, stacktrace, perf, text
    )
    matches = suggest_skills(*_open_optional_project(path), facts)
    lines = [f"{item.skill}: {item.reason}" for item in matches]
    hint = f"Next: `mokata run {matches[0].skill}`, if you agree." if matches else _NO_MATCH_MESSAGE
    print_result({"suggestions": matches}, join_lines((*lines, hint)), as_json=as_json)


def show_menu(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Every command and skill on one screen, marking those whose gate code enforces."""
    available = sorted(
        list_project_skills(Project.find_enclosing(path)), key=lambda item: item.name
    )
    commands = [summarize_skill(item) for item in available if item.is_command]
    skill_entries = [summarize_skill(item) for item in available if item.is_skill]
    sections = {
        f"{len(commands)} commands": [(f"/mokata:{item.name}", item) for item in commands],
        f"{len(skill_entries)} skills": [(item.name, item) for item in skill_entries],
    }
    if is_styled() and not as_json:
        _print_menu_tables(sections)
        return
    lines = []
    for title, rows in sections.items():
        width = max(len(label) for label, _ in rows)
        lines.append(title)
        for label, item in rows:
            lines.append(f" {'*' if item.enforced else ' '} {label:{width}}  {item.summary}")
        lines.append("")
    text = join_lines((*lines, f"* {_ENFORCED_LEGEND}")).encode("ascii", "replace").decode()
    print_result({"commands": commands, "skills": skill_entries}, text, as_json=as_json)


@skill.command("author")
def author_skill(
    name: Annotated[str, typer.Argument(help="Small letters, digits and hyphens.")],
    content_file: Annotated[str, typer.Option(help="The skill's text, in Markdown.")],
    require: Annotated[
        list[str] | None, typer.Option(help="LABEL:TEXT that it must contain. Repeatable.")
    ] = None,
    summary: Annotated[str, typer.Option(help="What it does, and when to use it.")] = "",
    gate_desc: Annotated[str, typer.Option(help="The rule that it holds to, as advice.")] = "",
    out: Annotated[str, typer.Option(help="Write it there, not in .mokata/skills/.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Store a skill whose text meets each requirement, and give it to the wired clients."""
    requirements = tuple(SkillRequirement(*item.partition(":")[::2]) for item in require or ())
    content = read_bounded_text(content_file, "Check --content-file.")
    out = out and os.path.abspath(out)
    request = AuthorSkillRequest(name, content, requirements, summary, gate_desc, out)
    submit_and_report(*open_project(path), request, yes=yes)


def _open_optional_project(path: str) -> tuple[Project | None, Caller | None]:
    return open_project(path) if Project.find_enclosing(path) else (None, None)


def _format_gate(selected: Skill) -> str:
    gate = selected.gate
    if gate is None:
        return "none"
    if not gate.backed_by:
        enforcement = "advisory"
    else:
        enforcement = "enforced" if gate.backed_by == gate.id else f"enforced as {gate.backed_by}"
    return f"{gate.id} ({enforcement}): {gate.description}"


def _render_entries(entries: Sequence[SkillSummary]) -> str:
    width = max(len(item.name) for item in entries)
    return join_lines(f"{item.name:{width}}  {item.summary}" for item in entries)


def _print_menu_tables(sections: dict[str, list[tuple[str, SkillSummary]]]) -> None:
    for title, rows in sections.items():
        table = Table(title=title, caption=f"✓ {_ENFORCED_LEGEND}", show_header=False)
        for style in ("green", "cyan", ""):
            table.add_column(style=style, no_wrap=bool(style))
        for label, item in rows:
            table.add_row(
                "✓" if item.enforced else " ", label, Text(escape_control_characters(item.summary))
            )
        Console().print(table)
