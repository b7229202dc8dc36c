"""An agent may not change mokata's state, its wiring or its installed code."""

import os
import sys

from mokata.errors import RefusedError
from mokata.gates.effects import FileWrite
from mokata.gates.paths import is_within
from mokata.guard.model import SELF_PROTECT
from mokata.harness.protection import is_wiring_tampering
from mokata.project import STATE_DIRECTORY, Project
lazy from mokata.guard.exemptions import read_committed_text


def check_self_protection(write: FileWrite, agent_project: Project | None) -> RefusedError | None:
    """Refuse a protected `write`, whose path is resolved."""
    name = agent_project.get_relative_path(write.path) if agent_project else write.path
    if _is_state(write, agent_project):
        return build_state_refusal(name)
    if is_wiring_tampering(write):
        return build_wiring_refusal(name)
    if _is_installed_code(write, agent_project):
        return RefusedError(
            SELF_PROTECT, f"{name} holds mokata's installed code.", "Leave that to a person."
        )
    return None


def build_wiring_refusal(name: str) -> RefusedError:
    """Build the refusal for a change to the wiring in the file `name`."""
    return RefusedError(
        SELF_PROTECT,
        f"This change to {name} alters or switches off mokata's wiring.",
        "Change only the other entries, with a file tool. A person can unwire it with "
        "`mokata unsetup <client>`.",
    )


def build_state_refusal(name: str) -> RefusedError:
    """Build the refusal for a change to mokata's state in the file `name`."""
    return RefusedError(
        SELF_PROTECT,
        f"{name} is mokata's own state, which only its commands may change.",
        "`mokata status` names the next step; settings change with `mokata config set`. A sweep "
        f"must leave the directory out, as with `git clean -e {STATE_DIRECTORY}` or "
        f"`find -not -path './{STATE_DIRECTORY}/*'`.",
    )


def _is_state(write: FileWrite, agent_project: Project | None) -> bool:
    if STATE_DIRECTORY not in write.path.lower().split(os.sep):
        return bool(
            write.is_deletion and agent_project and is_within(agent_project.root, write.path)
        )
    project = Project.find(write.path)
    if project is None:
        return False  # a copy that is being made somewhere else
    path = project.get_relative_path(write.path)
    committed = write.content and read_committed_text(project, path)
    return not committed or committed != write.content


def _is_installed_code(write: FileWrite, agent_project: Project | None) -> bool:
    library = os.path.realpath(os.path.join(__file__, "..", "..", ".."))
    if os.path.basename(library) == "src":  # an editable install: all the packages' sources
        library = os.path.dirname(os.path.dirname(library))
        if agent_project and is_within(library, agent_project.root):
            return False  # the project is mokata itself
    directories = library, os.path.realpath(os.path.dirname(sys.executable))
    return any(
        write.path.startswith(os.path.join(directory, "mokata"))
        or (write.is_deletion and is_within(directory, write.path))
        for directory in directories
    )
