"""Corruption in the files that a team commits. Git usually has a readable version."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from mokata.admin.repair.corruption import Corruption
from mokata.admin.repair.run_state import read_run_or_backup
from mokata.clock import get_timestamp
from mokata.config.manifest import Manifest
from mokata.config.stack import validate_manifest
from mokata.errors import InvalidInputError, NewerVersionError
from mokata.gates.rule_model import RULES_DIRECTORY, Rule
from mokata.gates.secret_guard import SECRET_IGNORES_PATH
from mokata.git.repo import Repo
from mokata.project import MANIFEST_PATH, Project
from mokata.runs.model import Landing, Run
from mokata.runs.store import list_closed_runs, list_open_run_ids
from mokata.secrets.ignores import parse_ignores
from mokata.sharing.bundle import parse_bundle_text
from mokata.sharing.bundle_store import BUNDLES_DIRECTORY
from mokata.sharing.untrusted import compute_content_hash, is_safe_file_name
from mokata.sharing.vault_index import (
    VAULT_DIRECTORY,
    VAULT_INDEX_FILE,
    VAULT_INDEX_KIND,
    VaultEntry,
    VaultEntryKind,
    VaultIndex,
)
from mokata.specs.stored import SPECS_DIRECTORY, Shipment, StoredSpec
from mokata.storage.documents import (
    has_conflict,
    load_document,
    parse_json_object,
    read_committed,
    render_document,
)
from mokata.storage.files import list_directory

_Parser = Callable[[str], object]
_VAULT_INDEX = f"{VAULT_DIRECTORY}/{VAULT_INDEX_FILE}"
_MAX_COMMIT_COUNT = 20


def _build_document_parser(kind: type[Rule | StoredSpec | VaultIndex]) -> _Parser:
    return lambda text: load_document(kind, parse_json_object(text, "It"))


_FILES: dict[str, tuple[_Parser, str]] = {
    MANIFEST_PATH: (lambda text: validate_manifest(Manifest.parse(text)), ""),
    SECRET_IGNORES_PATH: (parse_ignores, "what it excused is blocked until it is ignored again"),
    _VAULT_INDEX: (_build_document_parser(VaultIndex), ""),
}
_DIRECTORIES: dict[str, tuple[_Parser, str]] = {
    SPECS_DIRECTORY: (_build_document_parser(StoredSpec), "that spec NO LONGER BINDS"),
    RULES_DIRECTORY: (_build_document_parser(Rule), "that rule is NO LONGER ENFORCED"),
    BUNDLES_DIRECTORY: (parse_bundle_text, "push the session again"),
}
"""The parser of each kind of file, and the consequence of losing one."""


def find_committed_corruption(project: Project) -> Iterator[Corruption]:
    """Yield each committed state file that cannot be parsed, with its repair."""
    files = _FILES | {
        f"{directory}/{name}": kind
        for directory, kind in _DIRECTORIES.items()
        for name in list_directory(project.get_path(directory))
        if name.lower().endswith(".json")
    }
    for name, (parse, consequence) in files.items():
        path, text = project.get_path(name), None
        try:
            if (text := read_committed(path, name)) is not None:
                parse(text)
        except InvalidInputError as error:
            if reason := _get_manual_repair_reason(path, text or "", error):
                yield Corruption(path, reason, is_manual=True)
            else:
                cause = error.cause.replace(f"`{name}`", "It").replace(f"{name} is", "It is")
                yield _plan_restore(project, name, parse, consequence).replace(cause=cause)


def _get_manual_repair_reason(path: str, text: str, error: InvalidInputError) -> str:
    """In these cases, restoring an older version would discard valid work."""
    if isinstance(error, NewerVersionError):
        return "a newer mokata wrote it. Upgrade mokata"
    if has_conflict(text):
        return "it holds a merge conflict. Resolve it"
    if os.path.islink(path) or not os.path.isfile(path):
        return "it is a link or a directory. Put a sound file in its place"
    return ""


def _plan_restore(project: Project, name: str, parse: _Parser, consequence: str) -> Corruption:
    path = project.get_path(name)
    commit, text = _find_last_valid_version(project, name, parse)
    remedy = f"restored as it was in commit {commit[:8]}"
    if rebuilt := _rebuild_from_open_run(project, name, text):
        text, remedy = rebuilt, "written again from the open run's copy of the spec"
    elif rebuilt := _rebuild_from_closed_run(project, name, text):
        text, remedy = rebuilt, "written again from the ended run, less the record of its proof"
    elif name == _VAULT_INDEX:
        text, remedy = _rebuild_vault_index(project, text), "made again from git and the documents"
    if text:
        return Corruption(path, remedy, lambda transaction: transaction.write(path, text))
    if name == MANIFEST_PATH:  # without one, a gate that it turned on would be off
        remedy = "git has no sound version. Correct it, or run `mokata init --force`"
        return Corruption(path, remedy, is_manual=True)
    return Corruption(path, f"git has no sound version, so it is set aside; {consequence}")


def _find_last_valid_version(project: Project, name: str, parse: _Parser) -> tuple[str, str]:
    """Return a commit and the file's text in it. Both are empty if there is none."""
    if (repo := Repo.find(project.root)) and repo.get_head():
        arguments = ("log", f"-{_MAX_COMMIT_COUNT}", "--format=%H", "--", f":(literal){name}")
        for commit in repo.query(*arguments).split():
            with suppress(InvalidInputError):
                parse(text := repo.read_text_at(commit, name) or "")
                return commit, text
    return "", ""


def _rebuild_from_open_run(project: Project, name: str, older_text: str) -> str:
    for run in (read_run_or_backup(project, run_id) for run_id in list_open_run_ids(project)):
        if run and run.spec and run.spec_file == name:
            return _render_spec_file(run, _parse_older_spec(run, older_text), None)
    return ""


def _rebuild_from_closed_run(project: Project, name: str, older_text: str) -> str:
    """Rebuild a spec file whose run has ended since the file was last committed."""
    run = next((run for run in reversed(list_closed_runs(project)) if run.spec_file == name), None)
    if not (run and run.spec):
        return ""
    stored = _parse_older_spec(run, older_text)
    if stored.spec.version > run.spec.version or (stored.spec == run.spec and stored.shipped):
        return ""
    shipped = Shipment(run.landing or Landing.DISCARDED, get_timestamp(), "mokata repair")
    return _render_spec_file(run, stored, shipped)


def _parse_older_spec(run: Run, text: str) -> StoredSpec:
    if not text:
        return StoredSpec(run.approved_spec)
    return load_document(StoredSpec, parse_json_object(text, run.spec_file))


def _render_spec_file(run: Run, stored: StoredSpec, shipped: Shipment | None) -> str:
    stored = stored.replace(spec=run.spec, exceptions=run.accepted, shipped=shipped)
    return render_document(stored, is_indented=True)


def _rebuild_vault_index(project: Project, older_text: str) -> str:
    """Return the vault index, with an entry for each document that `older_text` lacks."""
    entries = (
        load_document(VaultIndex, parse_json_object(older_text, VAULT_INDEX_FILE)).entries
        if older_text
        else {}
    )
    for file in list_directory(project.get_path(VAULT_DIRECTORY)):
        name, path = file.removesuffix(".md"), project.get_path(f"{VAULT_DIRECTORY}/{file}")
        if (
            name != file
            and name not in entries
            and is_safe_file_name(name)
            and not os.path.islink(path)
        ):
            with suppress(InvalidInputError):
                digest = compute_content_hash(read_committed(path, file) or "")
                entries[name] = VaultEntry(name, VaultEntryKind.BRAINSTORM, 1, digest, title=name)
    return render_document(VaultIndex(VAULT_INDEX_KIND, entries), is_indented=True)
