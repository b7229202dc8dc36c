"""Code that mokata generates: the launcher, and the plugin through which OpenCode runs the hook."""

import json
import os

from mokata.errors import MokataError
from mokata.harness.components.base import AFTER, BEFORE, PROMPT, START, Part
from mokata.harness.components.generated_marker import Author, author, stamped
from mokata.harness.install_target import HOOK, SERVER, Place, Site, installed
from mokata.harness.launch_commands import FALLBACK_PATHS, LAUNCHER_PATHS, hook_argv
from mokata.harness.pending_files import Draft
from mokata.project import FOLDER, LOCAL

_ASSETS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "assets")


class Script(Part):
    """A whole file of mokata's. An edit could switch the gates off, so `setup` undoes it."""

    def source(self, site: Site) -> str:
        raise NotImplementedError

    def wire(self, draft: Draft, path: str) -> None:
        if not self.is_generated(draft, path):
            name = draft.site.name(path)
            raise MokataError(f"{name} is not a file of mokata's.", "Move it away, and retry.")
        draft.write(path, stamped(self.source(draft.site), path), self.what)

    def unwire(self, draft: Draft, path: str) -> None:
        if self.is_generated(draft, path):
            draft.write(path, None, self.what)

    def is_generated(self, draft: Draft, path: str) -> bool:
        """Whether the file is absent, stamped, or a truncated copy, which has lost its stamp."""
        text = draft.read(path) or ""
        first_line = self.source(draft.site).partition("\n")[0]
        return author(text) is not Author.USER or first_line.startswith(text[: len(first_line)])


class Launcher(Script):
    """The launcher or its fallback. Both lie in mokata's own directory."""

    what = "launcher"

    def source(self, site: Site) -> str:
        return asset(os.path.basename(self.at.project))

    def is_generated(self, draft: Draft, path: str) -> bool:
        return True


class LineEnds(Script):
    what = "keeps the launcher's line ends"

    def source(self, site: Site) -> str:
        return "launch.sh text eol=lf\nfallback.sh text eol=lf\n"

    def wire(self, draft: Draft, path: str) -> None:
        if author(draft.read(path)) in (Author.NOBODY, Author.MOKATA):
            super().wire(draft, path)

    def unwire(self, draft: Draft, path: str) -> None:
        if author(draft.read(path)) is Author.MOKATA:
            super().unwire(draft, path)


class InstallNote(Part):
    """Tells the launcher where this installation is."""

    what = "where mokata is on this machine; git ignores it"

    def wire(self, draft: Draft, path: str) -> None:
        if program := installed(HOOK) or installed(SERVER):
            draft.write(path, f"v1 {os.path.dirname(program).replace(os.sep, '/')}\n", self.what)

    def unwire(self, draft: Draft, path: str) -> None:
        """It stays, since the Claude Code plugin reads it too."""


class OpenCodePlugin(Script):
    what = "hooks"
    needs = HOOK
    guards = True

    def moments(self) -> tuple[str, ...]:
        return BEFORE, AFTER, START, PROMPT  # it cannot refuse a stop

    def source(self, site: Site) -> str:
        return asset("opencode.js").replace("HOOK_COMMAND", json.dumps(hook_argv(site)))


LAUNCH_SCRIPTS = (Launcher(LAUNCHER_PATHS), Launcher(FALLBACK_PATHS))
INSTALL_NOTE = InstallNote(Place(f"{LOCAL}/install"))
LAUNCHING = (*LAUNCH_SCRIPTS, LineEnds(Place(f"{FOLDER}/.gitattributes")), INSTALL_NOTE)


def asset(name: str) -> str:
    with open(os.path.join(_ASSETS, name), encoding="utf-8") as file:
        return file.read()
