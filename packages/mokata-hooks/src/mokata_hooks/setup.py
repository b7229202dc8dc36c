"""`mokata-hook setup` and `unsetup`, for an installation that has no `mokata` command."""

import argparse
import sys

from mokata.admin import SetupRequest, UnsetupRequest, open_setup_project
from mokata.config import Profile
from mokata.errors import MokataError
from mokata.govern import Change, Receipt, ReceiptStatus, Request, submit_request
from mokata.harness import CLIENTS, InstallScope
from mokata.sessions import Caller, Interface
from mokata.text import escape_control_characters


def main(argv: list[str]) -> int:
    """Run the subcommand in `argv`, which begins with `setup` or `unsetup`."""
    try:
        options = _build_parser().parse_args(argv)
    except SystemExit as exit_:
        return int(exit_.code or 0)
    try:
        receipt = _submit_request(options)
    except (MokataError, OSError) as error:
        print(escape_control_characters(str(error)), file=sys.stderr)
        return 1
    if options.yes or receipt.status in (ReceiptStatus.UNCHANGED, ReceiptStatus.PROPOSED):
        print(escape_control_characters(receipt.preview))
    print(_format_outcome(receipt))
    return 0 if receipt.status in (ReceiptStatus.COMMITTED, ReceiptStatus.UNCHANGED) else 1


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mokata-hook")
    commands = parser.add_subparsers(dest="command", required=True)
    setup = commands.add_parser("setup", description="Wire mokata into a coding client.")
    unsetup = commands.add_parser("unsetup", description="Take mokata out of a coding client.")
    for command in (setup, unsetup):
        command.add_argument("client", help=", ".join(CLIENTS))
        command.add_argument(
            "--scope", choices=[*map(str, InstallScope)], default=InstallScope.PROJECT
        )
        command.add_argument("--path", default=".", help="the project's root")
        command.add_argument("--yes", "-y", action="store_true", help="do not ask first")
    setup.add_argument("--profile", choices=[*map(str, Profile)], default=Profile.STANDARD)
    setup.add_argument("--no-hooks", action="store_true", help="wire everything but the hooks")
    setup.add_argument("--force", action="store_true", help="replace the project's manifest")
    return parser


def _submit_request(options: argparse.Namespace) -> Receipt:
    scope = InstallScope(options.scope)
    request: Request = UnsetupRequest(options.client, scope)
    if options.command == "setup":
        profile, hooks = Profile(options.profile), not options.no_hooks
        request = SetupRequest(options.client, scope, profile, hooks, options.force)
    with open_setup_project(options.path, scope) as project:
        return submit_request(
            project,
            Caller.detect(project, Interface.CLI),
            request,
            assume_yes=options.yes,
            confirm=_confirm_change if sys.stdin and sys.stdin.isatty() else None,
        )


def _confirm_change(change: Change) -> bool:
    print(escape_control_characters(change.preview))
    try:
        return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError, KeyboardInterrupt:
        return False


def _format_outcome(receipt: Receipt) -> str:
    return {
        ReceiptStatus.COMMITTED: f"Done: {receipt.summary}. {receipt.next_step}".strip(),
        ReceiptStatus.UNCHANGED: "Nothing to change.",
        ReceiptStatus.DECLINED: "Nothing was written.",
        ReceiptStatus.PROPOSED: "Nothing was written: this needs a person. They can run the same "
        f"command in their own terminal, or `mokata approve {receipt.proposal_id}`.",
    }[receipt.status]
