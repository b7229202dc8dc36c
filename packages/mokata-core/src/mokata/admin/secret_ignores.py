"""`mokata secret`: a person's declaration that one string in one file is not a secret."""

import os
import re
from collections.abc import Callable

from mokata.clock import get_timestamp
from mokata.digests import hash_text
from mokata.errors import InvalidInputError, RefusedError
from mokata.gates.secret_guard import SECRET_GUARD, SECRET_IGNORES_PATH
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.secrets.ignores import IgnoreEntry, is_unused_ignore, parse_ignores, render_ignores
from mokata.secrets.scanner import find_known_format, scan_for_secrets
from mokata.sessions.caller import Caller
from mokata.storage.documents import read_committed
from mokata.storage.files import read_text
from mokata.text import escape_newlines


class ListedIgnore(Record):
    hash: str
    path: str
    reason: str
    added_at: str
    inert: bool
    """The file no longer holds the string."""


def read_secret_ignores(project: Project) -> tuple[IgnoreEntry, ...]:
    """Read the committed ignore list, which is empty if the file is missing."""
    text = read_committed(project.get_path(SECRET_IGNORES_PATH), SECRET_IGNORES_PATH)
    return () if text is None else parse_ignores(text)


def list_secret_ignores(project: Project) -> tuple[ListedIgnore, ...]:
    """Return the ignore entries, marking those whose string is no longer in the file."""
    return tuple(
        ListedIgnore(
            e.hash,
            e.path,
            e.reason,
            e.added_at,
            is_unused_ignore(e, read_text(project.get_path(e.path)) or ""),
        )
        for e in read_secret_ignores(project)
    )


def hash_ignorable_token(token: str) -> str:
    """Hash `token` immediately, so that no proposal or ledger entry ever contains it."""
    if kind := find_known_format(token):
        raise _build_known_format_refusal(kind)
    return hash_text(token)


class IgnoreSecretRequest(Request):
    tool = "secret_ignore"
    hash: str
    file: str
    reason: str = ""
    remove: bool = False

    def plan(self, project: Project, caller: Caller) -> Change:
        path = project.get_relative_path(os.path.realpath(os.path.join(project.root, self.file)))
        if os.path.isabs(path):
            raise InvalidInputError(
                f"{self.file} is outside the project.", "Name a file inside it."
            )
        return (
            self._plan_remove(project, path)
            if self.remove
            else self._plan_add(project, caller, path)
        )

    def _plan_add(self, project: Project, caller: Caller, path: str) -> Change:
        if not self.reason.strip():
            raise InvalidInputError("An ignore needs a reason.", 'Give one with --reason "<why>".')
        if not re.fullmatch("[0-9a-f]{64}", self.hash):
            raise InvalidInputError(
                "--hash takes 64 hex digits.", "Copy it from the block's message."
            )
        for finding in scan_for_secrets(
            read_text(project.get_path(path)) or "", path, thorough=True
        ):
            if finding.digest == self.hash and not finding.ignorable:
                raise _build_known_format_refusal(finding.kind)
        entries, warning = _read_or_reset_entries(project)
        summary = f"ignore the string {self.hash[:12]} in {path}"
        if any((entry.hash, entry.path) == (self.hash, path) for entry in entries):
            return Change(
                path, f"the string {self.hash[:12]} in {path} is ignored already", "", None
            )
        return self._build_change(
            path,
            summary,
            f"In {SECRET_IGNORES_PATH}, {escape_newlines(summary)}.\n"
            f"Reason: {escape_newlines(self.reason)}{warning}",
            lambda: (
                *entries,
                IgnoreEntry(self.hash, path, self.reason, get_timestamp(), caller.actor),
            ),
        )

    def _plan_remove(self, project: Project, path: str) -> Change:
        entries = read_secret_ignores(project)
        remaining = tuple(e for e in entries if e.path != path or not e.hash.startswith(self.hash))
        if remaining == entries:
            raise InvalidInputError(
                f"No such string is ignored in {path}.", "See `mokata secret ignores`."
            )
        summary = f"stop ignoring the string {self.hash[:12]} in {path}"
        return self._build_change(
            path, summary, f"In {SECRET_IGNORES_PATH}, {summary}.", lambda: remaining
        )

    def _build_change(
        self,
        path: str,
        summary: str,
        preview: str,
        build_entries: Callable[[], tuple[IgnoreEntry, ...]],
    ) -> Change:
        def apply(transaction: Transaction) -> None:
            transaction.write(
                transaction.project.get_path(SECRET_IGNORES_PATH), render_ignores(build_entries())
            )
            action = "remove" if self.remove else "add"
            transaction.log(
                "secret_ignore",
                action=action,
                target=path,
                token_hash=self.hash,
                reason=self.reason,
            )

        return Change(
            path, summary, preview, apply, contents=(FileContent("the reason", self.reason),)
        )


def _read_or_reset_entries(project: Project) -> tuple[tuple[IgnoreEntry, ...], str]:
    """Return the entries and a warning. A list that fails its checksum is void, and restarts."""
    try:
        return read_secret_ignores(project), ""
    except InvalidInputError as error:
        if "checksum" not in error.cause:
            raise
        return (
            (),
            "\nThe list was edited by hand. Its entries are dropped, and must be added again.",
        )


def _build_known_format_refusal(kind: str) -> RefusedError:
    cause = f"That string has a documented credential format ({kind}), and cannot be ignored."
    return RefusedError(
        SECRET_GUARD, cause, "Take it out of the file, and revoke it if it is real."
    )
