"""The build hook that every package of the workspace shares.

The packages pin each other by name, and those names on the public index are not ours. uv finds the
members through `tool.uv.sources`. pip does not, so when pip builds from the workspace, this hook
points each pin at the source beside it. Any other build keeps the exact pins.
"""

import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.requirements import Requirement

HOOK = Path(__file__).resolve()
WORKSPACE = HOOK.parent
# Empty in a source distribution, which holds one package.
MEMBERS = {path.parent.name: path.parent for path in WORKSPACE.glob("packages/*/pyproject.toml")}


class WorkspaceHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist":
            self._include_hook(build_data["force_include"])
        elif MEMBERS and "PIP_BUILD_TRACKER" in os.environ:
            self._resolve_members(editable=version == "editable")

    def _include_hook(self, included: dict[str, str]) -> None:
        """A member's source distribution cannot reach this file by `../..`, so it gets a copy."""
        original = Path(self.root, "pyproject.toml")
        text = original.read_text(encoding="utf-8")
        self._scratch = tempfile.TemporaryDirectory()
        rewritten = Path(self._scratch.name, original.name)
        rewritten.write_text(text.replace(f"../../{HOOK.name}", HOOK.name), encoding="utf-8")
        del included[str(original)]
        included[str(rewritten)] = original.name
        if Path(self.root).resolve() != WORKSPACE:
            included[str(HOOK)] = HOOK.name

    def _resolve_members(self, editable: bool) -> None:
        core = self.metadata.core
        for requirements in (core.dependencies, *core.optional_dependencies.values()):
            if editable:
                requirements[:] = sorted(set(iter_third_party_requirements(requirements)))
            else:
                requirements[:] = map(to_direct_reference, requirements)
        if editable:
            # A requirement cannot ask for an editable install, so the members go on the path.
            self.build_config.dev_mode_dirs.extend(str(path / "src") for path in MEMBERS.values())


def iter_third_party_requirements(requirements: list[str]) -> Iterator[str]:
    """The requirements, with each member replaced by what it requires."""
    for text in requirements:
        requirement = Requirement(text)
        if requirement.name not in MEMBERS:
            yield text
            continue
        pyproject = MEMBERS[requirement.name] / "pyproject.toml"
        project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
        yield from iter_third_party_requirements(project["dependencies"])
        for extra in requirement.extras:
            yield from iter_third_party_requirements(project["optional-dependencies"][extra])


def to_direct_reference(text: str) -> str:
    requirement = Requirement(text)
    if requirement.name not in MEMBERS:
        return text
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras} @ {get_member_url(requirement.name)}"


def get_member_url(member: str) -> str:
    if not is_pip_clone():
        return MEMBERS[member].as_uri()
    # pip deletes its clone but caches the wheel, so the reference must outlive the clone.
    origin = run_git("config", "remote.origin.url").replace(" ", "%20")
    return f"git+{origin}@{run_git('rev-parse', 'HEAD')}#subdirectory=packages/{member}"


def is_pip_clone() -> bool:
    pip_temp_directory = Path(os.environ["PIP_BUILD_TRACKER"]).resolve().parent
    return (WORKSPACE / ".git").exists() and any(
        directory.parent == pip_temp_directory
        and re.fullmatch(r"pip-[a-z-]+-\w{8}", directory.name)
        for directory in (WORKSPACE, WORKSPACE.parent)
    )


def run_git(*args: str) -> str:
    return subprocess.check_output(["git", *args], cwd=WORKSPACE, encoding="utf-8").strip()
