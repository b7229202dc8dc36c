"""The design vault: brainstorms and specs in Markdown, committed with their provenance."""

import os
import re
from collections.abc import Iterator, Sequence

from mokata.clock import get_timestamp
from mokata.codec import dump
from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.errors import InvalidInputError, MokataError
from mokata.gates.secret_guard import refuse_secrets
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.sharing.ranking import rank_by_query
from mokata.sharing.untrusted import (
    MAX_SHARED_BYTES,
    check_shared_size,
    compute_content_hash,
    join_without_symlinks,
    make_path_portable,
    read_bounded_text,
    render_for_secret_scan,
    resolve_path_argument,
)
from mokata.sharing.vault_index import (
    VAULT_DIRECTORY,
    VAULT_INDEX_FILE,
    VAULT_INDEX_KIND,
    Vault,
    VaultEntry,
    VaultEntryKind,
    VaultIndex,
)
from mokata.storage.documents import render_document
from mokata.storage.files import read_regular_file, read_small_file, write_atomic
from mokata.text import (
    collapse_whitespace,
    format_count,
    format_diff,
    format_list,
    join_lines,
    quote_block,
)

_MAX_MERGED_LENGTH = 10 * MAX_SHARED_BYTES
_MAX_TITLE_LENGTH = 120


class VaultDocument(Record):
    entry: VaultEntry
    text: str


def list_vault_entries(project: Project) -> list[VaultEntry]:
    """Return the entries of the project's vault, sorted by name."""
    return list(Vault.from_project(project).entries.values())


def search_vault(project: Project, query: str) -> list[VaultEntry]:
    """Return the entries whose name, title or body matches `query`, best first."""
    vault = Vault.from_project(project)
    return rank_by_query(
        query,
        vault.entries.values(),
        lambda entry: (entry.name, entry.title, vault.try_read_body(entry) or ""),
    )


def read_vault_document(project: Project, name: str) -> VaultDocument:
    """Return the entry `name` with its verified text. Refuse one that contains a secret."""
    vault = Vault.from_project(project)
    entry = vault.require_entry(name)
    text = vault.read_body(entry)
    refuse_secrets(project, f"{VAULT_DIRECTORY}/{entry.name}.md", text)
    return VaultDocument(entry, text)


def write_vault_copy(project: Project, document: VaultDocument, dest: str = "") -> str:
    """Write `document` to a file. It replaces only a version of the same entry."""
    entry = document.entry
    path = (
        os.path.realpath(dest) if dest else join_without_symlinks(project.root, f"{entry.name}.md")
    )
    if os.path.isdir(path):
        path = join_without_symlinks(path, f"{entry.name}.md")
    if STATE_DIRECTORY in project.get_relative_path(path).lower().split("/"):
        raise InvalidInputError(f"{path} is inside {STATE_DIRECTORY}/.", "Choose another --dest.")
    old = read_small_file(path, MAX_SHARED_BYTES) if os.path.exists(path) else ""
    if old is None or (
        old and not (entry.matches_body(old) or entry.has_version_hash(compute_content_hash(old)))
    ):
        cause = f"{path} holds something else, which would be lost."
        raise MokataError(cause, "Move it away, or choose another --dest.")
    write_atomic(path, document.text)
    return path


class PushToVault(Request):
    tool = "vault_push"
    name: str
    file: str
    kind: VaultEntryKind | None = None
    author: str = ""
    force: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        vault = Vault.from_project(project)
        old = vault.find_entry(self.name)
        name = old.name if old else self.name
        target = vault.get_entry_path(name)
        source = resolve_path_argument(project, caller, self.file)
        text = read_bounded_text(source)
        if not text.strip():
            raise InvalidInputError(f"{self.file} is empty.", "Write the design down first.")
        if old and vault.try_read_body(old) == text:
            return Change(name, f"the vault has `{name}` v{old.version} already", "", apply=None)
        existing_text = read_regular_file(target)
        if not self.force and (old or existing_text not in (None, text)):
            cause = f"The vault already has `{name}`, with other content."
            raise MokataError(cause, "Pass --force to make this its next version.")
        entry = VaultEntry(
            name=name,
            kind=self.kind or (old.kind if old else _infer_kind(name, source)),
            version=1,
            content_hash=compute_content_hash(text),
            title=_extract_title(text),
            author=collapse_whitespace(self.author),
            source=make_path_portable(project, source),
        )
        entry = entry.make_successor_of(old) if old else entry
        return _plan_store(
            project, caller, vault, [VaultDocument(entry, text)], f"push {_format_label(entry)}"
        )


class MergeVault(Request):
    """Import the entries of another vault that are missing or older in this one."""

    tool = "vault_push"
    source: str
    """A checkout, its `.mokata/`, or the vault directory itself."""
    force: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        source_vault = find_vault(resolve_path_argument(project, caller, self.source))
        if source_vault is None:
            fix = f"Name a checkout that has {VAULT_DIRECTORY}/{VAULT_INDEX_FILE}."
            raise InvalidInputError(f"There is no vault in {self.source}.", fix)
        return plan_vault_merge(project, caller, source_vault, force=self.force)


def find_vault(directory: str) -> Vault | None:
    """Return the vault in a checkout, a `.mokata/` or a vault `directory`, if there is one."""
    candidates = (
        join_without_symlinks(directory, path) for path in (VAULT_DIRECTORY, "vault", ".")
    )
    vault_path = next(
        (path for path in candidates if os.path.exists(os.path.join(path, VAULT_INDEX_FILE))), None
    )
    return Vault(vault_path) if vault_path else None


def plan_vault_merge(
    project: Project, caller: Caller, source_vault: Vault, *, force: bool
) -> Change:
    """Plan to import the new entries of `source_vault`. Diverged entries need `force`."""
    vault, documents, diverged, size = Vault.from_project(project), {}, [], 0
    for entry in source_vault.entries.values():
        old = vault.find_entry(entry.name)
        is_descendant = (
            old and entry.version > old.version and entry.has_version_hash(old.content_hash)
        )
        if old and old.has_version_hash(entry.content_hash) and not is_descendant:
            continue
        text = source_vault.read_body(entry)
        if (size := size + len(text)) > _MAX_MERGED_LENGTH:
            cause = (
                f"The vault in {source_vault.directory} is over {_MAX_MERGED_LENGTH:,} characters."
            )
            raise InvalidInputError(cause, "Push the entries that you need one by one.")
        merged = entry.replace(
            name=old.name if old else entry.name, content_hash=compute_content_hash(text)
        )
        if old and not is_descendant:
            diverged.append(entry.name)
            merged = merged.make_successor_of(old)
        elif not old and os.path.exists(vault.get_entry_path(entry.name)):
            diverged.append(entry.name)  # a file that the index lacks
        documents[entry.name.lower()] = VaultDocument(merged, text)
    if diverged and not force:
        cause = f"Both vaults have {format_list(diverged)}, with other content."
        raise MokataError(cause, "Pass --force to make theirs the next version here.")
    if not documents:
        return Change(VAULT_DIRECTORY, "the vault is up to date", "", apply=None)
    summary = f"take {format_count(len(documents), 'entry', 'entries')}"
    return _plan_store(project, caller, vault, list(documents.values()), summary)


def diagnose_vault(project: Project) -> Iterator[Diagnostic]:
    """Yield a `doctor` warning if the index or an entry is unreadable or was modified."""
    try:
        vault = Vault.from_project(project)
        for entry in vault.entries.values():
            vault.read_body(entry)
    except InvalidInputError as error:
        yield Diagnostic(DiagnosticLevel.WARNING, "vault", error.cause, error.fix)


def _plan_store(
    project: Project, caller: Caller, vault: Vault, documents: Sequence[VaultDocument], action: str
) -> Change:
    def apply(transaction: Transaction) -> None:
        entries, now = dict(vault.entries), get_timestamp()
        for document in documents:
            # By now the caller is the person who approved.
            entries[document.entry.name] = _fill_provenance(document.entry, now, caller.actor)
            transaction.write(vault.get_entry_path(document.entry.name), document.text)
        transaction.write(
            join_without_symlinks(vault.directory, VAULT_INDEX_FILE),
            _render_index(project, entries),
        )

    previews, contents = [], []
    for document in documents:
        entry, path = document.entry, f"{VAULT_DIRECTORY}/{document.entry.name}.md"
        old = read_regular_file(vault.get_entry_path(entry.name))
        author = collapse_whitespace(entry.author) or "you"
        diff = (
            format_diff(old, document.text, path) if old else join_lines(quote_block(document.text))
        )
        previews.append(f"{_format_label(entry)} by {author}, as {path}:\n{diff}")
        # `content_hash` is derived from the text, so it is not scanned.
        metadata = render_for_secret_scan(dump(entry.replace(content_hash="")))
        contents += [
            FileContent(path, document.text),
            FileContent(f"{VAULT_DIRECTORY}/{VAULT_INDEX_FILE}", metadata),
        ]
    return Change(
        target=format_list(document.entry.name for document in documents),
        summary=f"{action} into the vault",
        preview="\n\n".join(previews),
        apply=apply,
        contents=tuple(contents),
        next_step=f"Commit {VAULT_DIRECTORY}/ to share it.",
    )


def _render_index(project: Project, entries: dict[str, VaultEntry]) -> str:
    """mokata 0.0.25 recorded each source by its absolute path."""
    portable_entries = {
        name: entry.replace(source=make_path_portable(project, entry.source))
        for name, entry in sorted(entries.items())
    }
    text = render_document(VaultIndex(VAULT_INDEX_KIND, portable_entries), is_indented=True)
    check_shared_size(len(text.encode(errors="replace")), "The vault's index")
    return text


def _fill_provenance(entry: VaultEntry, now: str, author: str) -> VaultEntry:
    dated = entry.replace(created_at=entry.created_at or now, updated_at=entry.updated_at or now)
    return dated.replace(author=entry.author or author)


def _infer_kind(name: str, source: str) -> VaultEntryKind:
    is_spec = re.search(r"(?i)(?<![a-z])spec", f"{name} {os.path.basename(source)}")
    return VaultEntryKind.SPEC if is_spec else VaultEntryKind.BRAINSTORM


def _format_label(entry: VaultEntry) -> str:
    return f"`{entry.name}` ({entry.kind} v{entry.version})"


def _extract_title(text: str) -> str:
    """Return the first heading after the front matter, or else the first line."""
    body = re.sub(r"(?s)\A---\n.*?\n---\n", "", text).strip()
    heading = re.search(r"(?m)^#+[ \t]+(.+)", body)
    title = heading[1] if heading else body.partition("\n")[0]
    return collapse_whitespace(title)[:_MAX_TITLE_LENGTH]
