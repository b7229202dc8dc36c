"""`mokata` without arguments: the project's state and suggested commands."""

from mokata import __version__
from mokata.admin import get_project_status
from mokata.harness import NOT_WIRED_CHECK, ProbeLevel, check_wiring
from mokata.project import Project
from mokata.text import join_lines
from mokata_cli.console import open_project, print_heading, print_text

_NO_PROJECT_COMMANDS = {
    "mokata tour": "see what it does, on a sample",
    "mokata init": "set it up here, in your project's root",
    "mokata playbook": "watch a feature go from spec to proof",
}
_OPEN_RUN_COMMANDS = {
    "mokata test": "run the tests, and record the evidence",
    "mokata verify": "prove the work against its spec",
    "mokata approve": "see what waits for you",
}
_IDLE_COMMANDS = {
    "mokata memory": "see what the project remembers",
    "mokata config list": "see the settings",
    "mokata doctor": "check the set-up",
}


def show_welcome() -> None:
    """Print the current project's runs and next step, or how to create a project."""
    if Project.find(".") is None:
        print_heading(f"mokata {__version__}: a seatbelt and a memory for AI coding agents")
        print_text("This directory is not in a mokata project yet.")
        return _print_suggested_commands(_NO_PROJECT_COMMANDS)
    project, caller = open_project(".")
    overview = get_project_status(project, caller)
    print_heading(f"mokata {__version__} in {project.root}, profile {overview.profile}")
    runs = (*overview.runs, *overview.other_runs)
    print_text(join_lines(f"Run {r.run}: {r.title} [{r.stage}]" for r in runs) or "No run is open.")
    if NOT_WIRED_CHECK in check_wiring(project.root, ProbeLevel.NOTHING, prompts=False):
        print_text(
            "warning: no coding client is wired, so no gate is enforced: `mokata setup claude`."
        )
    print_text(f"Next: {overview.next_step}")
    return _print_suggested_commands(
        _OPEN_RUN_COMMANDS if runs or overview.waiting_for_approval else _IDLE_COMMANDS
    )


def _print_suggested_commands(commands: dict[str, str]) -> None:
    print_text(
        "\n".join(("", *(f"  {name:<21}{purpose}" for name, purpose in commands.items()), ""))
    )
    print_text("`mokata --help` lists every command, and `mokata docs` the manual.")
