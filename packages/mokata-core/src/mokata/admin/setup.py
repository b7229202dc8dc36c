"""`mokata setup` and `mokata unsetup`, which `mokata-hook` offers too."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile
from mokata.govern.change import Change, Request
from mokata.harness.clients import get_client
from mokata.harness.install_target import InstallScope, InstallTarget, get_home_directory
from mokata.harness.wiring import WiringPlan, plan_client_setup, plan_client_unsetup
from mokata.ledger.transaction import Transaction
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.scaffold import build_initial_manifest, has_manifest, is_repository, plan_scaffold
from mokata.sessions.caller import Caller

_SCOPE_LABELS = {
    InstallScope.PROJECT: "in this project",
    InstallScope.USER: "for all your projects",
}


class SetupRequest(Request):
    client: str
    scope: InstallScope = InstallScope.PROJECT
    profile: Profile = Profile.STANDARD
    hooks: bool = True
    force: bool = False
    """Replace the manifest, as `init --force` would."""

    tool = "setup"

    def plan(self, project: Project, caller: Caller) -> Change:
        client = get_client(self.client)
        summary = f"wire {client.title} {_SCOPE_LABELS[self.scope]}"
        change, status_line = Change(client.name, summary, "", None), True
        if self.force or not has_manifest(project):
            if (
                self.scope is InstallScope.PROJECT
                or has_manifest(project)
                or is_repository(project.root)
            ):
                change = plan_scaffold(
                    project, caller, build_initial_manifest(project, self.profile)
                )
                change = change.replace(summary=f"{change.summary}, and {summary}")
        elif self.scope is InstallScope.PROJECT:
            status_line = Manifest.read(project).get_setting("ux.statusline")
        target = InstallTarget(self.scope, project.root)
        wiring = plan_client_setup(client, target, hooks=self.hooks, status_line=status_line)
        change = add_wiring_to_change(
            change, f"Wire {client.title} {_SCOPE_LABELS[self.scope]}:", wiring
        )
        return change.replace(next_step=client.first_start_hint)


class UnsetupRequest(Request):
    client: str
    scope: InstallScope = InstallScope.PROJECT

    tool = "unsetup"

    def plan(self, project: Project, caller: Caller) -> Change:
        client = get_client(self.client)
        label = f"{client.title} {_SCOPE_LABELS[self.scope]}"
        change = Change(client.name, f"unwire {label}", "", None)
        wiring = plan_client_unsetup(client, InstallTarget(self.scope, project.root))
        return add_wiring_to_change(change, f"Unwire {label}:", wiring)


def add_wiring_to_change(change: Change, heading: str, wiring: WiringPlan) -> Change:
    """Return `change` extended with the edits of `wiring`, previewed under `heading`."""

    def apply(transaction: Transaction) -> None:
        if change.apply:
            change.apply(transaction)
        wiring.apply(transaction)

    sections = (change.preview, heading if wiring.edits else "", wiring.render_preview())
    return change.replace(
        preview="\n".join(filter(None, sections)),
        apply=apply if wiring.edits else change.apply,
        hashed_state=wiring.compute_binding(),
    )


@contextmanager
def open_setup_project(directory: str, scope: InstallScope) -> Iterator[Project]:
    """Yield the project whose WriteGate handles a request to wire or unwire.

    The gate keeps its lock and ledger in a project. That alone must not turn `directory` into a
    project, least of all the home directory.
    """
    local_project = Project.from_root(directory)
    is_home = local_project.root == os.path.realpath(get_home_directory())
    project = (
        local_project
        if is_repository(local_project.root) and not is_home
        else Project.find(local_project.root)
    )
    if scope is InstallScope.USER and project is None:
        with tempfile.TemporaryDirectory(prefix="mokata-") as scratch:
            yield Project.from_root(scratch)
        return
    project = project or local_project
    existed = project.exists()
    try:
        yield project
    finally:
        if not existed and not os.path.exists(project.get_path(MANIFEST_PATH)):
            shutil.rmtree(project.get_path(LOCAL_DIRECTORY), ignore_errors=True)
            with suppress(OSError):
                os.rmdir(project.get_path(STATE_DIRECTORY))
