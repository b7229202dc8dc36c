"""`mokata doctor`: would a client that starts in this project show mokata's skills?"""

import os
from collections.abc import Iterator

from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.harness.components.prompts import PromptFiles
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.pending_files import WiringDraft
from mokata.harness.plugin import is_plugin_enabled
from mokata.harness.wiring import list_wired_clients, locate_components
from mokata.project import Project
from mokata.skills import list_bundled_commands, list_bundled_skills
from mokata.skills.authored import read_authored_skills

_SUBJECT = "skills"
_RESTART_HINT = "A client reads them when it starts, so restart one that is open."


def check_skill_discovery(project: Project) -> Iterator[Diagnostic]:
    """Check that wired clients list the skills. Nothing is an error: the gates need no skill."""
    checks = [
        _check_prompt_directory(
            client.title, target, component, directory, target.format_command("setup", client.name)
        )
        for target in (InstallTarget(scope, project.root) for scope in InstallScope)
        for client in list_wired_clients(target)
        for component, directory in locate_components(client.components, target)
        if isinstance(component, PromptFiles)
    ]
    if is_plugin_enabled(project.root):
        checks.append(
            Diagnostic(DiagnosticLevel.OK, _SUBJECT, "Claude Code has them from the plugin.")
        )
    if checks and all(check.level is DiagnosticLevel.OK for check in checks):
        details = " ".join(check.message for check in checks)
        yield Diagnostic(DiagnosticLevel.OK, _SUBJECT, f"visible. {details} {_RESTART_HINT}")
    elif checks:
        yield from (check for check in checks if check.level is not DiagnosticLevel.OK)
    else:
        expected = (
            f"{len(list_bundled_skills())} skills and {len(list_bundled_commands())} commands"
        )
        message = f"NOT VISIBLE: no client in {project.root} has mokata's {expected}."
        fix = f"Run `mokata setup claude` here. {_RESTART_HINT}"
        yield Diagnostic(DiagnosticLevel.INFO, _SUBJECT, message, fix)
    for error in read_authored_skills(project)[1].values():
        yield Diagnostic(DiagnosticLevel.WARNING, _SUBJECT, error.cause, error.fix)


def _check_prompt_directory(
    client: str, target: InstallTarget, component: PromptFiles, directory: str, setup_command: str
) -> Diagnostic:
    draft, skills = WiringDraft(target), component.list_skills(target)
    description = f"{component.label} in {target.format_path(directory)}"
    fix = f"Run `{setup_command}`. {_RESTART_HINT}"
    component.wire(draft, directory)
    if not draft.list_edits():
        return Diagnostic(
            DiagnosticLevel.OK, _SUBJECT, f"{client} has {len(skills)} {description}."
        )
    present_count = sum(
        all(map(os.path.isfile, component.render_skill(draft, directory, skill)))
        for skill in skills
    )
    if present_count < len(skills):
        message = f"NOT VISIBLE: {client} has {present_count} of {len(skills)} {description}."
    else:
        message = f"{client}'s {description} are out of date."
    return Diagnostic(DiagnosticLevel.WARNING, _SUBJECT, message, fix)
