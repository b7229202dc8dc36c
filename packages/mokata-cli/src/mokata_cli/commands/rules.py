"""The agent's rules and briefing: `rules`, `bootstrap` and `onboard`."""

from typing import Annotated

import typer

from mokata.config import Manifest
from mokata.tokens import estimate_tokens
from mokata_cli.console import (
    JsonOption,
    PathOption,
    YesOption,
    forward_group_options,
    open_project,
    print_result,
    print_stderr,
)
lazy from mokata.admin import build_rule_listing, render_rule_listing
lazy from mokata.memory import OverrideRule
lazy from mokata.skills import get_skill, render_instructions
lazy from mokata.workflow import build_briefing
lazy from mokata_cli.consent import submit_and_report

rules = typer.Typer()


@rules.callback(invoke_without_command=True)
def _list_rules(
    context: typer.Context, path: PathOption = ".", as_json: JsonOption = False
) -> None:
    """Show the rules, which of them code enforces, and their line budgets."""
    if context.invoked_subcommand:
        forward_group_options(context)
    else:
        listing = build_rule_listing(open_project(path)[0])
        print_result(
            listing, render_rule_listing(listing), as_json=as_json, exit_code=int(not listing.ok)
        )


@rules.command("override")
def override_rule(
    subject: Annotated[str, typer.Argument(help="The rule's subject.")],
    file: Annotated[str, typer.Option(help="A file or a glob, from the project's root.")],
    reason: Annotated[str, typer.Option(help="Why, for reviewers and the ledger.")],
    yes: YesOption = False,
    path: PathOption = ".",
) -> None:
    """Lift a soft rule for a file. For a person's own terminal."""
    submit_and_report(*open_project(path), OverrideRule(subject, file, reason), yes=yes)


def show_briefing(
    show_tokens: Annotated[bool, typer.Option("--show-tokens", help="Report its size.")] = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Print the briefing that an agent's session starts with."""
    project, caller = open_project(path)
    text = build_briefing(project, caller)
    budget = Manifest.read(project).get_setting("context.briefing_tokens")
    tokens = estimate_tokens(text)
    if show_tokens or tokens > budget:
        print_stderr(f"About {tokens} tokens (an estimate), of a budget of {budget}.")
    result = {"briefing": text, "estimated_tokens": tokens, "budget": budget}
    print_result(result, text, as_json=as_json, exit_code=int(tokens > budget))


def show_onboarding_guide(path: PathOption = ".", as_json: JsonOption = False) -> None:
    """Print the guide that has your agent capture the project's rules and knowledge."""
    open_project(path)
    guide = render_instructions(get_skill("onboard"))
    print_result({"guide": guide}, guide, as_json=as_json)
    print_stderr(
        "Give this to your agent, or type /onboard in it. `mokata memory add` works by hand."
    )
