"""`mokata memory`: list, search, edit, export and import memory items."""

import os
from typing import Annotated

import typer

from mokata.codec import load_value
from mokata.errors import InvalidInputError
from mokata.gates import Enforcement
from mokata.memory import (
    MAX_LISTED_COUNT,
    ConsolidateMemory,
    EditItem,
    ForgetItem,
    IssueDecision,
    ItemFilter,
    LocalMemory,
    MemoryItem,
    MemoryKind,
    MemoryScope,
    MemoryType,
    PromoteRule,
    ReembedMemory,
    RememberItem,
    ResolveMemoryIssue,
    ReviewItem,
    ReviewStep,
    build_overview,
    dump_hits,
    format_version_line,
    get_next_review_command,
    get_semantic_status,
    list_items_in_review,
    list_versions,
    load_configured_embedder,
    propose_consolidations,
    recall_items,
    render_overview,
)
from mokata.project import Project
from mokata.sessions import Caller
from mokata.team import sync_before_read
from mokata.text import escape_newlines, join_lines
from mokata_cli.commands import memory_remote
from mokata_cli.commands.memory_remote import AllOption, ProjectOption
from mokata_cli.commands.migration import migrate
from mokata_cli.consent import submit_and_report
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    forward_group_options,
    open_project,
    print_result,
    print_stderr,
)
lazy from mokata.memory import ExportMemory, ImportMemory, build_export_path

memory = typer.Typer()

ItemArgument = Annotated[str, typer.Argument(metavar="SUBJECT_OR_ID")]
KindOption = Annotated[
    str | None,
    typer.Option("--kind", help=f"One of: {', '.join(filter(None, MemoryKind))}.", metavar="KIND"),
]
AboutOption = Annotated[
    list[str] | None,
    typer.Option("--about", help="Code that it is about: `path`, `path::symbol` or `symbol`."),
]
PatternOption = Annotated[
    str | None,
    typer.Option(help="A rule's check: a regular expression that new text may not match."),
]
PathsOption = Annotated[
    list[str] | None, typer.Option(help="A glob of files that the check binds. Repeatable.")
]
IdOption = Annotated[str, typer.Option(metavar="ID")]


@memory.callback(invoke_without_command=True)
def _show_overview(
    context: typer.Context,
    kind: KindOption = None,
    all_projects: AllOption = False,
    project_id: ProjectOption = "",
    list_projects: Annotated[
        bool, typer.Option("--list-projects", help="Name its projects.")
    ] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Show what the project remembers, or change it."""
    if context.invoked_subcommand:
        forward_group_options(context)
        return
    if not ((all_projects or project_id or list_projects) and memory_remote.can_query_team(path)):
        with _open_memory(path) as store:
            summary = build_overview(
                store, _parse_group(kind), None if as_json else MAX_LISTED_COUNT
            )
        print_result(summary, render_overview(summary), as_json=as_json)
    elif list_projects:
        memory_remote.show_projects(path, as_json=as_json)
    else:
        memory_remote.show_items(path, project_id, _build_kind_selection(kind), as_json=as_json)


@memory.command("add")
def add_item(
    subject: Annotated[str, typer.Argument(help="A short name, such as db.engine.")],
    text: Annotated[str, typer.Argument(metavar="VALUE", help="What is to be known.")] = "",
    value: Annotated[str, typer.Option(help="The same, as an option.")] = "",
    kind: KindOption = None,
    mtype: Annotated[MemoryType, typer.Option("--type")] = MemoryType.PERSISTENT,
    about: AboutOption = None,
    pattern: PatternOption = None,
    paths: PathsOption = None,
    enforcement: Annotated[
        Enforcement | None, typer.Option(help="By default hard for a guardrail, else advisory.")
    ] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help="When it lapses.")] = None,
    scope: Annotated[MemoryScope | None, typer.Option(help="Who it is for, in a team.")] = None,
    scope_id: Annotated[str, typer.Option(help="Which team or category.")] = "",
    pin: Annotated[bool, typer.Option("--pin", help="Put it in every briefing.")] = False,
    draft: Annotated[bool, typer.Option("--draft", help="Have a teammate review it.")] = False,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Remember a fact, a decision or a rule."""
    item = MemoryItem(
        subject=subject,
        value=_require_exactly_one(text, value, "the value"),
        mtype=mtype,
        about_code=tuple(about or ()),
        pattern=pattern or "",
        paths=tuple(paths or ()),
        enforcement=enforcement,
        expires_at=expires,
        scope_level=scope or MemoryScope.PERSONAL,
        scope_id=scope_id,
        pin=pin,
    ).of_kind(_parse_kind(kind) or MemoryKind.NONE)
    request = RememberItem(item, replaces=not yes, has_scope=scope is not None, draft=draft)
    submit_and_report(*open_project(path), request, yes=yes)


@memory.command("search")
def search_items(
    query: Annotated[list[str], typer.Argument(help="Any words. There is no syntax.")],
    kind: KindOption = None,
    limit: Annotated[int, typer.Option("--limit", "--top-k", min=1, max=1000)] = 10,
    all_projects: AllOption = False,
    project_id: ProjectOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Find what bears on a question, and say why each hit does."""
    if (all_projects or project_id) and memory_remote.can_query_team(path):
        memory_remote.show_matches(path, project_id, " ".join(query), limit, as_json=as_json)
        return
    with _open_memory(path) as store:
        state, fix = get_semantic_status(store)
        if fix:
            print_stderr(f"Ranking by meaning is {state}. {fix}")
        selection, embedder = _build_kind_selection(kind), load_configured_embedder(store)
        hits = recall_items(store, " ".join(query), limit, selection, embedder)
    text = join_lines(f"{hit.item.label} {hit.line()}" for hit in hits)
    print_result({"items": dump_hits(hits)}, text or "Nothing matches.", as_json=as_json)


@memory.command("edit")
def edit_item(
    name: ItemArgument,
    value: Annotated[str | None, typer.Option(help="What holds now.")] = None,
    kind: KindOption = None,
    about: AboutOption = None,
    pattern: PatternOption = None,
    paths: PathsOption = None,
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Supersede a value. With no option, confirm that a stale one still holds."""
    globs = None if paths is None else tuple(paths)
    about_code = None if about is None else tuple(about)
    request = EditItem(name, value, _parse_kind(kind), pattern, globs, about_code)
    submit_and_report(*open_project(path), request, yes=yes)


@memory.command("forget")
def forget_item(name: ItemArgument, yes: YesOption = False, path: PathOption = ".") -> None:
    """Stop recalling an item. Its history is kept."""
    submit_and_report(*open_project(path), ForgetItem(name), yes=yes)


@memory.command("history")
def show_history(name: ItemArgument, path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Show every value that a subject has had, and who approved each."""
    with _open_memory(path) as store:
        versions = list_versions(store, name)
    print_result(
        {"items": versions}, join_lines(map(format_version_line, versions)), as_json=as_json
    )


@memory.command("resolve")
def resolve_item(
    name: ItemArgument,
    decision: IssueDecision,
    value: Annotated[str, typer.Option(help="With `edit`: what holds instead.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Decide a contradiction, a stale fact or a near-duplicate that `mokata memory` shows."""
    submit_and_report(*open_project(path), ResolveMemoryIssue(name, decision, value), yes=yes)


@memory.command("promote")
def promote_item(
    name: ItemArgument,
    to: Annotated[Enforcement, typer.Option(help="The new level.")],
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Change how hard a rule binds."""
    submit_and_report(*open_project(path), PromoteRule(name, to), yes=yes)


@memory.command("review")
def review_drafts(
    submit_id: Annotated[str, typer.Option("--submit", metavar="ID")] = "",
    approve: IdOption = "",
    reject: IdOption = "",
    publish: IdOption = "",
    rollback: IdOption = "",
    yes: YesOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """List drafts, or move one on: draft, in review, approved by another person, published."""
    item_ids = zip(ReviewStep, (submit_id, approve, reject, publish, rollback), strict=True)
    steps = [ReviewItem(name, step) for step, name in item_ids if name]
    if len(steps) > 1:
        raise InvalidInputError("A review takes one step at a time.", "Give one of the options.")
    if steps:
        submit_and_report(*open_project(path), steps[0], yes=yes)
        return
    with _open_memory(path) as store:
        drafts = list_items_in_review(store)
    lines = (
        f"{d.label}  {d.review_state}  {d}  (by {escape_newlines(d.author)})\n"
        f"  Next: {get_next_review_command(d)}"
        for d in drafts
    )
    print_result({"items": drafts}, "\n".join(lines) or "Nothing is in review.", as_json=as_json)


@memory.command("consolidate")
def consolidate_items(
    apply: Annotated[str, typer.Option(metavar="ID", help="Apply this proposal.")] = "",
    value: Annotated[str, typer.Option(help="With --apply: a session's summary.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Propose merges, summaries and prunes. Prints nothing when there are none."""
    if apply:
        submit_and_report(*open_project(path), ConsolidateMemory(value=value, id=apply), yes=yes)
        return
    with _open_memory(path) as store:
        proposals = propose_consolidations(store)
    lines = (
        [*map(str, proposals), "Next: mokata memory consolidate --apply <id>"] if proposals else []
    )
    print_result(
        {"proposals": [item.to_row() for item in proposals]}, join_lines(lines), as_json=as_json
    )


@memory.command("export")
def export_items(
    file: Annotated[
        str,
        typer.Argument(
            help="By default under .mokata/backups/; in team mode, where git ignores it."
        ),
    ] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Write the active items to a file. Replacing an earlier export asks first."""
    project, caller = _open_synced_project(path)
    target = os.path.abspath(file) if file else build_export_path(project)
    submit_and_report(project, caller, ExportMemory(target), yes=yes or not os.path.lexists(target))


@memory.command("import")
def import_items(
    source: Annotated[str, typer.Argument(metavar="FILE", help="An export or a database.")] = "",
    file: Annotated[str, typer.Option(help="The same, as an option.")] = "",
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Merge a file in, whole or not at all. Contradictions wait for your decision."""
    request = ImportMemory(os.path.abspath(_require_exactly_one(source, file, "the file")))
    submit_and_report(*open_project(path), request, yes=yes)


@memory.command("reembed")
def reembed_items(yes: YesOption = False, path: PathOption = ".") -> None:
    """Compute the vectors with the configured embedder, downloading its model if need be."""
    submit_and_report(*open_project(path), ReembedMemory(), yes=yes)


memory.command("migrate")(migrate)


def _open_synced_project(path: str) -> tuple[Project, Caller]:
    """Open the project, and in team mode first pull other members' writes into the replica."""
    project, caller = open_project(path)
    if note := sync_before_read(project, caller):
        print_stderr(note)
    return project, caller


def _open_memory(path: str) -> LocalMemory:
    return LocalMemory(_open_synced_project(path)[0])


def _require_exactly_one(argument: str, option: str, label: str) -> str:
    if bool(argument) == bool(option):
        raise InvalidInputError(f"This needs {label}, once.", "Give it as an argument.")
    return argument or option


def _parse_kind(name: str | None) -> MemoryKind | None:
    return None if name is None else MemoryKind(load_value(MemoryKind, name, "--kind"))


def _build_kind_selection(name: str | None) -> ItemFilter:
    return ItemFilter(kinds=(_parse_group(name),) if name else ())


def _parse_group(name: str | None) -> str:
    """An item without a kind is grouped under its type."""
    return name if name == MemoryType.PERSISTENT else _parse_kind(name) or ""
