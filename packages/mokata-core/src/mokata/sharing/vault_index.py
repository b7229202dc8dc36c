"""A vault on disk: `index.json`, and the latest text of each entry beside it."""

import os
from enum import StrEnum

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.sharing.untrusted import (
    compute_content_hash,
    join_without_symlinks,
    read_bounded_text,
    require_safe_file_name,
    resolve_committed_path,
)
from mokata.storage.documents import load_document, parse_json_object

VAULT_DIRECTORY = f"{STATE_DIRECTORY}/vault"
VAULT_INDEX_FILE = "index.json"
VAULT_INDEX_KIND = "mokata-design-vault"
_RESTORE_HINT = "Restore it with git, or push the entry again with --force."


class VaultEntryKind(StrEnum):
    BRAINSTORM = "brainstorm"
    SPEC = "spec"


class VaultVersion(Record):
    version: int
    content_hash: str
    author: str = ""
    updated_at: str = ""


class VaultEntry(Record):
    name: str
    kind: VaultEntryKind
    version: int
    content_hash: str
    title: str = ""
    author: str = ""
    source: str = ""
    created_at: str = ""
    updated_at: str = ""
    history: tuple[VaultVersion, ...] = ()

    def has_version_hash(self, digest: str) -> bool:
        """Return whether the current or an earlier version has the content hash `digest`."""
        return digest in (self.content_hash, *(old.content_hash for old in self.history))

    def matches_body(self, body: str) -> bool:
        """Return whether `body` matches the current content hash."""
        # mokata 0.0.25 hashes a BOM along with the text.
        return self.content_hash in (
            compute_content_hash(body),
            compute_content_hash(f"\ufeff{body}"),
        )

    def make_successor_of(self, old: VaultEntry) -> VaultEntry:
        """Return this entry as the next version of `old`."""
        old_version = VaultVersion(old.version, old.content_hash, old.author, old.updated_at)
        return self.replace(
            version=old.version + 1, created_at=old.created_at, history=(*old.history, old_version)
        )


class VaultIndex(Record):
    kind: str
    entries: dict[str, VaultEntry]


class Vault:
    """The entries of one vault directory."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.entries = _read_entries(join_without_symlinks(directory, VAULT_INDEX_FILE))

    @classmethod
    def from_project(cls, project: Project) -> Vault:
        """Open the vault of `project`."""
        return cls(resolve_committed_path(project, VAULT_DIRECTORY))

    def require_entry(self, name: str) -> VaultEntry:
        """Return the entry `name`, or raise `InvalidInputError`."""
        if entry := self.find_entry(name):
            return entry
        fix = suggest(name, self.entries) if self.entries else "The vault is empty."
        raise InvalidInputError(f"The vault has no entry `{name}`.", fix)

    def find_entry(self, name: str) -> VaultEntry | None:
        """Find `name` in any letter case, because most laptops' file systems ignore case."""
        matches = (entry for key, entry in self.entries.items() if key.lower() == name.lower())
        return self.entries.get(name) or next(matches, None)

    def get_entry_path(self, name: str) -> str:
        """Return the path of the Markdown file of the entry `name`."""
        return join_without_symlinks(
            self.directory, f"{require_safe_file_name(name, 'the name of a vault entry')}.md"
        )

    def read_body(self, entry: VaultEntry) -> str:
        """Read the text of `entry`, or raise `InvalidInputError` if its hash does not match."""
        path = self.get_entry_path(entry.name)
        body = read_bounded_text(path, _RESTORE_HINT)
        if not entry.matches_body(body):
            cause = f"{path} does not match its content hash in {VAULT_INDEX_FILE}."
            raise InvalidInputError(cause, _RESTORE_HINT)
        return body

    def try_read_body(self, entry: VaultEntry) -> str | None:
        """Return the text of `entry`, or None if it is missing or was modified."""
        try:
            return self.read_body(entry)
        except InvalidInputError:
            return None


def _read_entries(path: str) -> dict[str, VaultEntry]:
    if not os.path.exists(path):
        return {}
    text = read_bounded_text(path)
    try:
        index = load_document(VaultIndex, parse_json_object(text, "It"))
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} cannot be read. {error.cause}", error.fix) from None
    if index.kind != VAULT_INDEX_KIND:
        raise InvalidInputError(
            f"{path} is not a vault's index.", f"Its `kind` must be {VAULT_INDEX_KIND}."
        )
    return {name: entry.replace(name=name) for name, entry in sorted(index.entries.items())}
