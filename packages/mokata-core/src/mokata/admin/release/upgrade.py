"""Reinstalling mokata from its own source, and the commands that follow."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from mokata.errors import MokataError
from mokata.govern.change import Change, Request
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.wiring import list_wired_clients
from mokata.installation import Installation, InstallMethod, find_installation
from mokata.project import Project
from mokata.sessions.caller import Caller

CommandArguments = tuple[str, ...]

# Each extra, with a module that shows it to be installed.
_EXTRAS = {"postgres": "mokata_memory_pg", "embeddings": "model2vec"}


class UpgradeRequest(Request):
    tool = "upgrade"

    def plan(self, project: Project, caller: Caller) -> Change:
        installation = find_installation()
        command = build_install_command(installation)

        def run_installer() -> None:
            if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
                raise MokataError(f"`{shlex.join(command)}` failed.", "Its output says why.")

        preview = f"Run: {shlex.join(command)}"
        if installation.directory:
            preview += "\nThis installs that directory as it is now. Pull there first."
        return Change(
            target=sys.prefix,
            summary=f"reinstall mokata from {installation.source}",
            preview=preview,
            apply=lambda _: None,
            send=run_installer,
        )


def build_install_command(installation: Installation) -> CommandArguments:
    """Build the command that reinstalls mokata from the source of `installation`."""
    directory = installation.directory
    if not installation.source or (directory and not os.path.isdir(directory)):
        cause = f"{directory} is gone" if directory else "This copy does not record its source"
        raise MokataError(
            f"{cause}, and `mokata` on the public index is another author's package.",
            "Install again from a clone of this project: `pip install --force-reinstall .`",
        )
    if os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        return ("uv", "tool", "upgrade", "--reinstall", "mokata")  # the receipt names the source
    extras = ",".join(extra for extra, module in _EXTRAS.items() if find_spec(module))
    name = f"mokata[{extras}]" if extras else "mokata"
    requirement = f"{name} @ {Path(directory).as_uri() if directory else installation.source}"
    if not find_spec("pip") and shutil.which("uv"):
        return ("uv", "pip", "install", "--python", sys.executable, "--reinstall", requirement)
    return (sys.executable, "-m", "pip", "install", "--force-reinstall", requirement)


def list_manual_upgrade_steps(installation: Installation, method: InstallMethod) -> tuple[str, ...]:
    """Return the steps for a plugin or a checkout, which mokata cannot upgrade itself."""
    if method is InstallMethod.PLUGIN:
        return (
            "In Claude Code: /plugin marketplace update mokata",
            "In Claude Code: /plugin install mokata@mokata",
            "uv tool install --reinstall <the plugin's directory>",
        )
    directory = shlex.quote(installation.directory)
    return (f"git -C {directory} pull", f"pip install -e {directory}    # or, there: uv sync")


def list_post_upgrade_commands(root: str, scope: InstallScope) -> tuple[CommandArguments, ...]:
    """Return the arguments of the commands that renew the wiring and check it."""
    client_names = (client.name for client in list_wired_clients(InstallTarget(scope, root)))
    return (
        *(("setup", name, "--scope", scope.value) for name in client_names),
        ("doctor", "--wiring"),
    )


def run_mokata_subprocess(arguments: CommandArguments, root: str) -> int:
    """Run mokata in a new process: this one has the old code and would write the old wiring."""
    command = [sys.executable, "-P", "-m", "mokata", *arguments]
    return subprocess.run(command, cwd=root, check=False).returncode
