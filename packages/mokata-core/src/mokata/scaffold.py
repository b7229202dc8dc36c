"""The files that initialize a mokata project."""

import os
from pathlib import Path

from mokata.config.integrations import OPTIONAL_TOOLS, list_wired_tools
from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile, build_manifest
from mokata.errors import MokataError, RefusedError
from mokata.govern.change import Change
from mokata.harness.install_target import get_home_directory
from mokata.ledger.transaction import Transaction
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH, STATE_DIRECTORY, Project
from mokata.sessions.caller import Caller, Interface
from mokata.storage.documents import render_json
from mokata.storage.files import read_regular_file, read_text
from mokata.text import format_diff, join_lines
lazy from mokata.testing.execution.detect import detect_test_command

CONSTITUTION_PATH = f"{STATE_DIRECTORY}/constitution.md"
_IGNORE_FILE = f"{STATE_DIRECTORY}/.gitignore"

CONSTITUTION_TEXT = """\
# Constitution

How work is done in this project, by people and by agents. Add your own articles below.

## Article 1 — Agree first
Work begins with a spec that a person has approved. Work that outgrows it needs an amendment.

## Article 2 — See it fail
A test is seen to fail before the code that makes it pass is written.

## Article 3 — Evidence, not promises
Work is done when `mokata verify` holds. No test is weakened, skipped or removed to get there.

## Article 4 — People decide
An agent proposes lasting changes, and never approves its own.

## Article 5 — No secrets
No credential is written into a file, a command or memory.
"""


def plan_scaffold(project: Project, caller: Caller, manifest: Manifest) -> Change:
    """Plan writing the manifest and each missing support file."""
    support_files = plan_support_files(project, caller)
    profile = manifest.get_required(str, "profile")
    command = manifest.get_setting("baseline.test_command")
    old, new = read_text(project.get_path(MANIFEST_PATH)), render_json(manifest.data)
    files = ({MANIFEST_PATH: new} if old != new else {}) | support_files

    def apply(transaction: Transaction) -> None:
        for name, text in files.items():
            transaction.write(project.get_path(name), text.encode(errors="surrogateescape"))

    lines = [f"Profile: {profile}", _format_test_command(command)]
    if optional := [tool for tool in list_wired_tools(manifest) if tool in OPTIONAL_TOOLS]:
        lines.append(f"Used where installed: {', '.join(optional)}")
    lines += [
        f"  {'change' if os.path.exists(project.get_path(n)) else 'create'} {n}" for n in files
    ]
    preview = join_lines(lines)
    if old is not None and old != new:
        preview += f"\n{format_diff(old, new, MANIFEST_PATH)}"
    return Change(
        target=MANIFEST_PATH,
        summary=f"initialise the project with the {profile} profile",
        preview=preview,
        apply=apply if files else None,
    )


def build_initial_manifest(project: Project, profile: Profile) -> Manifest:
    """Build the manifest for `profile`, with the detected test command."""
    return build_manifest(profile, detect_test_command(project.root))


def plan_support_files(project: Project, caller: Caller) -> dict[str, str]:
    """Return the files to write with a new manifest. Raises if the root is not allowed."""
    _check_root(project, caller)
    files = {}
    if not os.path.lexists(project.get_path(CONSTITUTION_PATH)):
        files[CONSTITUTION_PATH] = CONSTITUTION_TEXT
    if text := _add_ignore_line("temp_local/", Path(project.get_path(_IGNORE_FILE))):
        files[_IGNORE_FILE] = text
    if _is_built_by_hatchling(project) and (
        text := _add_ignore_line(f"{LOCAL_DIRECTORY}/", _find_ignore_file(project))
    ):
        files[".gitignore"] = text
    return files


def _add_ignore_line(line: str, file: Path) -> str:
    """Return the text of `file` with `line` appended, or "" if it already has that line."""
    text = file.read_bytes().decode(errors="surrogateescape") if file.is_file() else ""
    if line in text.split():
        return ""
    newline = "\r\n" if "\r\n" in text else "\n"
    return text + (newline if text and not text.endswith("\n") else "") + line + newline


def _find_ignore_file(project: Project) -> Path:
    """Find the ignore file that hatchling reads. A new one must include the one it shadows."""
    root = Path(project.root)
    for directory in (root, *root.parents):
        if (directory / ".gitignore").is_file() or is_repository(str(directory)):
            return directory / ".gitignore"
    return root / ".gitignore"


def _is_built_by_hatchling(project: Project) -> bool:
    """Hatchling reads no nested ignore file, so it would publish the memory and the ledger."""
    return "hatchling" in (read_regular_file(project.get_path("pyproject.toml")) or "")


def has_manifest(project: Project) -> bool:
    """Return whether the manifest file exists, valid or not."""
    return os.path.lexists(project.get_path(MANIFEST_PATH))


def is_repository(directory: str) -> bool:
    """Return whether `directory` is the top of a git working tree."""
    return os.path.exists(os.path.join(directory, ".git"))


def _format_test_command(command: str) -> str:
    if command:
        return f"Test command: {command}"
    return (
        'Test command: none found. Set one: mokata config set settings.baseline.test_command "..."'
    )


def _check_root(project: Project, caller: Caller) -> None:
    if project.root == os.path.realpath(get_home_directory()) and not is_repository(project.root):
        raise MokataError(
            "This is your home directory, so everything in it would become one project.",
            "Run this in a project's root. To wire a client for all projects, use `--scope user`.",
        )
    directory = project.get_path(STATE_DIRECTORY)
    if os.path.lexists(directory) and not os.path.isdir(directory):
        raise MokataError(f"{STATE_DIRECTORY} is not a directory.", "Move it away, and retry.")
    outer = None if project.exists() else Project.find(project.root)
    # Even a proposal would make this directory a project, which the outer project's runs do not
    # govern.
    if outer and (
        caller.interface is Interface.MCP or Caller.detect(outer, caller.interface).is_known_agent
    ):
        raise RefusedError(
            "self-protect",
            f"This directory is inside the project at {outer.root}, whose gates it would leave.",
            "Ask a person to run `mokata init` here in their own terminal.",
        )
