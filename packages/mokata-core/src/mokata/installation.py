"""How this copy of mokata was installed."""

import json
import os
import platform
import re
from enum import StrEnum
from pathlib import Path
from urllib.parse import unquote, urlsplit
lazy from urllib.request import url2pathname

from mokata import __version__
from mokata.config.manifest import Manifest
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.records import Record
from mokata.secrets.scanner import redact_secrets

PACKAGE_PATH = "packages/mokata-core/src/mokata"
"""The path of this package in a checkout."""


class InstallMethod(StrEnum):
    PIP = "pip"
    PLUGIN = "plugin"
    SOURCE = "source"


class Installation(Record):
    method: InstallMethod
    directory: str = ""
    """The checkout that it was installed from, or that it runs from."""
    url: str = ""
    """The git repository that it was installed from."""
    revision: str = ""
    """The requested branch or tag."""
    commit: str = ""

    @property
    def source(self) -> str:
        """The source as an installer accepts it. Empty for a wheel, which records none."""
        return self.directory or (self.url and f"git+{self.url}@{self.revision}".removesuffix("@"))

    def format_install_hint(self, extra: str) -> str:
        """Return how to install `extra`. The name on the public index is another author's."""
        location = self.directory or "a clone of mokata's repository"
        return f"Run `pip install '.[{extra}]'` in {location}."


class UpdateStatus(Record, keys={"is_available": "available"}):
    is_available: bool | None
    """None if the source could not be queried."""
    message: str


class VersionInfo(Record):
    version: str
    profile: str | None
    install: InstallMethod
    source: str
    python: str
    update: UpdateStatus | None = None


def find_installation() -> Installation:
    """Detect the method and source of this installation."""
    package_directory = os.path.dirname(os.path.realpath(__file__))
    if package_directory.replace(os.sep, "/").endswith(f"/{PACKAGE_PATH}"):
        return Installation(InstallMethod.SOURCE, package_directory[: -len(PACKAGE_PATH) - 1])
    match _read_direct_url():
        case {"url": url, "vcs_info": {"vcs": "git", "commit_id": commit} as git}:
            return Installation(
                InstallMethod.PIP, "", url, git.get("requested_revision", ""), commit
            )
        case {"url": url, "dir_info": _}:
            directory = _convert_url_to_path(url)
            is_plugin = re.search(r"[\\/]plugins[\\/](?:cache|marketplaces)[\\/]", directory)
            return Installation(InstallMethod.PLUGIN if is_plugin else InstallMethod.PIP, directory)
    return Installation(InstallMethod.PIP)


def _read_direct_url() -> object:
    """Read the source that the installer recorded in `direct_url.json`."""
    # `importlib.metadata` finds it too, but its import would add a fifth to `mokata version`.
    files = Path(__file__).parents[1].glob("mokata-*.dist-info/direct_url.json")
    return next((json.loads(file.read_bytes()) for file in files), {})


def _convert_url_to_path(url: str) -> str:
    # avoids importing `urllib.request`, which loads an HTTP client
    if os.name == "posix":
        return unquote(urlsplit(url).path)
    return url2pathname(urlsplit(url).path)


def get_version_info(installation: Installation, project: Project | None) -> VersionInfo:
    """Collect what `mokata version` prints."""
    return VersionInfo(
        version=__version__,
        profile=_read_profile(project) if project else None,
        install=installation.method,
        source=redact_secrets(installation.source),
        python=platform.python_version(),
    )


def _read_profile(project: Project) -> str | None:
    """Tolerate an invalid or newer manifest, since that is when users check the version."""
    try:
        manifest = Manifest.find(project)
        return manifest.get_optional(str, "profile") if manifest else None
    except InvalidInputError:
        return "unknown"
