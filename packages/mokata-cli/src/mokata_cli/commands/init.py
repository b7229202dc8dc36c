"""`mokata init`."""

from typing import Annotated

import typer

from mokata.admin import InitMode, InitRequest
from mokata.config import Manifest, Profile, list_wired_tools
from mokata.diagnostics import DiagnosticLevel
from mokata.git import Repo
from mokata.harness import (
    CLAUDE,
    NOT_WIRED_CHECK,
    InstallScope,
    InstallTarget,
    ProbeLevel,
    check_mcp_server,
    check_wiring,
    is_client_wired,
    summarize_enforcement,
)
from mokata.project import Project
from mokata.sessions import Caller
from mokata_cli import prompts
from mokata_cli.commands.wiring import ForceOption, RootOption
from mokata_cli.consent import submit_and_report
from mokata_cli.console import prepare_project, print_heading, print_text, show_activity
lazy from mokata_cli.wizard import offer_embeddings, print_install_hints, prompt_for_init

_FIRST_STEPS = (
    ("git add -A && git commit", "so that teammates and CI get the same gates"),
    ("/brainstorm", "in your agent: start a feature, or just describe a bug"),
    ("mokata", "at any time: where you are, and what is next"),
)


def init_project(
    profile: Annotated[
        Profile | None, typer.Option(help="The starting profile.", show_default="standard")
    ] = None,
    mode: Annotated[InitMode | None, typer.Option(help="A profile, with a quickstart.")] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask, and wire Claude Code too.")
    ] = False,
    force: ForceOption = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only print the plan.")] = False,
    wizard: Annotated[
        bool, typer.Option("--wizard", help="Ask, even with --profile or --mode.")
    ] = False,
    setup_harness: Annotated[
        bool, typer.Option("--setup-harness", help="Wire Claude Code too.")
    ] = False,
    path: RootOption = ".",
) -> None:
    """Make this directory a mokata project. In a terminal it asks a few questions."""
    if mode and profile:
        raise typer.BadParameter("Give --mode or --profile, not both.")
    selected_profile = mode.profile if mode else profile
    request = InitRequest(
        selected_profile or Profile.STANDARD, force, CLAUDE.name if yes or setup_harness else ""
    )
    project, caller = prepare_project(Project.from_root(path))
    if wizard and not (yes or preview):
        prompts.require_terminal("`mokata init --yes` takes the defaults.")
    is_interactive = prompts.can_prompt() and not yes
    is_guided = is_interactive and (wizard or not (selected_profile or preview))
    if is_guided:
        request = prompt_for_init(project, request, has_profile=selected_profile is not None)
    if preview:
        print_text(
            f"{request.plan(project, caller).preview}\n\nThis was a preview. Nothing was written."
        )
        return
    submit_and_report(project, caller, request, yes=yes)
    if is_interactive and (mode in (InitMode.MEMORY, InitMode.FULL) or (is_guided and not mode)):
        _offer_optional_features(project, caller)
    _print_summary(project, request, mode, is_guided=is_guided)


def _offer_optional_features(project: Project, caller: Caller) -> None:
    print_install_hints(
        project, [t for t in list_wired_tools(Manifest.read(project)) if t != "ripgrep"]
    )
    offer_embeddings(project, caller)


def _print_summary(
    project: Project, request: InitRequest, mode: InitMode | None, *, is_guided: bool
) -> None:
    if request.client == CLAUDE.name and is_client_wired(
        CLAUDE, InstallTarget(InstallScope.PROJECT, project.root)
    ):
        with show_activity("Starting the MCP server..."):
            server = check_mcp_server(project.root)
        prefix = "" if server.level is DiagnosticLevel.OK else "warning: "
        print_text(f"{prefix}{server.message} {server.fix}".strip())
    checks = check_wiring(project.root, ProbeLevel.NOTHING, prompts=False)
    print_text(summarize_enforcement(checks))
    if Repo.find(project.root) is None:
        print_text("warning: `mokata verify` needs a repository. Run `git init`, and commit.")
    if not (mode or is_guided):
        return
    setup_steps = (
        [("mokata setup claude", "turn the gates on")] if NOT_WIRED_CHECK in checks else []
    )
    steps = (*setup_steps, *(mode.quickstart if mode else _FIRST_STEPS))
    width = max(len(command) for command, _ in steps)
    print_heading("\nQuickstart:")
    for command, description in steps:
        print_text(f"  {command:<{width}}  {description}")
