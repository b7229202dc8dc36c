"""`mokata config wizard`: each edit is an ordinary `config set`, with its preview and approval."""

import json

import typer

from mokata.admin import SetConfigRequest
from mokata.config import UNSET, WIZARD_SETTINGS, Manifest, SettingDescription, describe_settings
from mokata.errors import MokataError
from mokata.project import Project
from mokata.secrets import redact_secrets
from mokata.sessions import Caller
from mokata.text import escape_newlines
from mokata_cli import prompts
from mokata_cli.consent import submit_and_report
from mokata_cli.console import print_heading, print_stderr

_QUIT = "q"


def run_settings_wizard(project: Project, caller: Caller) -> None:
    """Prompt for each common setting, then offer the remaining ones."""
    prompts.require_terminal("Use `mokata config set KEY VALUE`.")
    by_key = {item.key: item for item in describe_settings(Manifest.read(project))}
    common = [by_key.pop(f"settings.{name}") for name in WIZARD_SETTINGS]
    print_stderr(
        f"Enter keeps a value, `{UNSET}` goes back to the default, and `{_QUIT}` ends the walk."
    )
    should_continue = all(_prompt_for_setting(project, caller, setting) for setting in common)
    if should_continue and prompts.prompt_yes_no(
        f"\nGo through the {len(by_key)} rarer settings too?"
    ):
        all(_prompt_for_setting(project, caller, setting) for setting in by_key.values())


def format_setting_value(value: object) -> str:
    """Format `value` as `config set` accepts it, with secrets redacted."""
    if value in (None, "", {}):
        return "unset"
    return escape_newlines(redact_secrets(value if isinstance(value, str) else json.dumps(value)))


def _prompt_for_setting(project: Project, caller: Caller, setting: SettingDescription) -> bool:
    """Prompt for a new value of `setting`. Return False if the person quits."""
    print_heading(f"\n{setting.key}", err=True)
    print_stderr(f"  {setting.description}\n  Takes: {setting.accepted_values}")
    if isinstance(setting.default, dict):
        print_stderr("  Type the whole of it, as a JSON object.")
    current = setting.default if setting.value is None else setting.value
    print_stderr(
        f"  Now: {format_setting_value(current)}. Default: {format_setting_value(setting.default)}."
    )
    while (answer := prompts.prompt_text("New value")) not in ("", _QUIT):
        try:
            submit_and_report(project, caller, SetConfigRequest(setting.key, answer), yes=False)
        except MokataError as error:
            print_stderr(f"error: {redact_secrets(str(error))}")
            continue
        except typer.Exit:
            pass  # declined or only proposed, which was already reported
        break
    return answer != _QUIT
