"""`mokata init`."""

from enum import StrEnum

from mokata.admin.install_hints import add_installed_tools
from mokata.admin.setup import add_wiring_to_change
from mokata.config.edit import set_config_value
from mokata.config.profiles import Profile
from mokata.errors import MokataError
from mokata.govern.change import Change, FileContent, Request
from mokata.harness.clients import get_client
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.wiring import plan_client_setup, plan_install_record
from mokata.project import MANIFEST_PATH, Project
from mokata.scaffold import build_initial_manifest, has_manifest, plan_scaffold
from mokata.sessions.caller import Caller


class InitMode(StrEnum):
    """An alias of a profile, with quickstart commands. It is not stored."""

    SEATBELT = "seatbelt"
    MEMORY = "memory"
    FULL = "full"

    @property
    def profile(self) -> Profile:
        return Profile.FULL if self is InitMode.FULL else Profile.STANDARD

    @property
    def quickstart(self) -> tuple[tuple[str, str], ...]:
        """Pairs of a command and its description."""
        return _QUICKSTARTS[self]


_QUICKSTARTS = {
    InitMode.SEATBELT: (
        ("/brainstorm", "in your agent: no code is written until you approve a spec"),
    ),
    InitMode.MEMORY: (
        ("/onboard", "in your agent: it proposes the project's rules and decisions"),
        ("mokata memory", "see what is remembered"),
    ),
    InitMode.FULL: (("mokata query blast_radius <symbol>", "see what a change would touch"),),
}


class InitRequest(Request):
    profile: Profile = Profile.STANDARD
    force: bool = False
    client: str = ""
    """The coding client to wire too, if any."""
    add: tuple[str, ...] = ()
    """Tools beyond the profile's."""
    test_command: str = ""
    """Overrides the detected test command."""

    tool = "init"

    def plan(self, project: Project, caller: Caller) -> Change:
        self.check_preconditions(project)
        manifest = build_initial_manifest(project, self.profile)
        if self.test_command:
            manifest = set_config_value(
                manifest, "settings.baseline.test_command", self.test_command
            )
        manifest, notes = add_installed_tools(manifest, self.add, project.root)
        change = plan_scaffold(project, caller, manifest)
        contents = (FileContent(MANIFEST_PATH, self.test_command),) if self.test_command else ()
        change = change.replace(preview=f"{change.preview}\n{notes}".rstrip(), contents=contents)
        target = InstallTarget(InstallScope.PROJECT, project.root)
        note = "No coding client is wired by this. `mokata setup claude` does that."
        if self.client:
            client = get_client(self.client)
            try:
                wired = add_wiring_to_change(
                    change, f"Wire {client.title}:", plan_client_setup(client, target)
                )
            except MokataError as error:
                retry = f"Then run `mokata setup {client.name}`."
                note = f"{client.title} cannot be wired. {error} {retry}"
            else:
                summary = f"{change.summary}, and wire {client.title}"
                return wired.replace(summary=summary, next_step=client.first_start_hint)
        return add_wiring_to_change(change, "", plan_install_record(target).replace(notes=(note,)))

    def check_preconditions(self, project: Project) -> None:
        """Refuse an initialized project, before any prompt is shown."""
        if has_manifest(project) and not self.force:
            raise MokataError(
                f"This project is initialised already: it has {MANIFEST_PATH}.",
                "`mokata setup claude` wires your coding client to it, `mokata reconfigure` "
                "changes it, and --force replaces the manifest.",
            )
