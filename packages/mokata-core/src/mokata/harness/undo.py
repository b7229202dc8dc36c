"""Patches that restore what removing mokata's entries from a file cannot.

A user's empty `"hooks": {}` is identical to one that mokata emptied. So `setup` stores the
difference between the original file and what `unsetup` would leave. It stores no copy, because such
files hold credentials.
"""

import os
import re
from difflib import SequenceMatcher

from mokata.digests import hash_json
from mokata.harness.install_target import STATE_LOCATION
from mokata.harness.pending_files import WiringDraft
from mokata.records import Record
from mokata.storage.documents import read_disposable, render_document

UNDO_FILE = "unsetup.json"
UNDO_LABEL = "how to restore your files exactly"


class _Patch(Record):
    start: int
    end: int
    text: str


class _FileUndo(Record, keys={"stripped_digest": "stripped"}):
    stripped_digest: str
    """The digest of the text that the patches apply to."""
    patches: tuple[_Patch, ...]


class _UndoDocument(Record):
    files: dict[str, _FileUndo]


class UndoStore:
    """The stored patches of one install target."""

    def __init__(self, draft: WiringDraft) -> None:
        self._draft = draft
        self._path = os.path.join(draft.target.resolve_path(STATE_LOCATION), UNDO_FILE)
        stored = read_disposable(_UndoDocument, self._path)
        self._files = dict(stored.files) if stored else {}

    def record_original(self, path: str, stripped: str | None) -> None:
        """Store the patches that turn `stripped` back into the original text of `path`."""
        original, name = self._draft.read_original(path), self._draft.target.format_path(path)
        self._files.pop(name, None)
        if original is not None and original != stripped:
            self._files[name] = _FileUndo(
                hash_json(stripped), _compute_patches(stripped or "", original)
            )
        self._save_document()

    def restore_original(self, path: str) -> None:
        """Restore a stripped file's original text, if nothing else has changed in it."""
        undo = self._files.pop(self._draft.target.format_path(path), None)
        text = self._draft.read(path)
        if undo and undo.stripped_digest == hash_json(text):
            text = text or ""
            for patch in reversed(undo.patches):
                text = text[: patch.start] + patch.text + text[patch.end :]
            self._draft.write(path, text, "as it was")
        self._save_document()

    def _save_document(self) -> None:
        text = render_document(_UndoDocument(self._files)) if self._files else None
        self._draft.write(self._path, text, UNDO_LABEL)


def _compute_patches(old: str, new: str) -> tuple[_Patch, ...]:
    # Only the middle is compared, since a client's state file can run to megabytes.
    prefix_length = _measure_common_prefix(old, new)
    suffix_length = _measure_common_prefix(old[prefix_length:][::-1], new[prefix_length:][::-1])
    old_tokens, new_tokens = (
        re.findall(r"\w+|\W", text[prefix_length : len(text) - suffix_length])
        for text in (old, new)
    )
    return tuple(
        _Patch(
            prefix_length + len("".join(old_tokens[:i])),
            prefix_length + len("".join(old_tokens[:j])),
            "".join(new_tokens[k:m]),
        )
        for kind, i, j, k, m in SequenceMatcher(None, old_tokens, new_tokens).get_opcodes()
        if kind != "equal"
    )


def _measure_common_prefix(a: str, b: str) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((index for index, (x, y) in pairs if x != y), min(len(a), len(b)))
