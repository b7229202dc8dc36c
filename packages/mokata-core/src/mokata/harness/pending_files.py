"""Pending file contents, held in memory until a plan is applied."""

import os

from mokata.errors import MokataError
from mokata.harness.install_target import InstallTarget
from mokata.records import Record

_BOM = "\ufeff"


class WiringEdit(Record):
    path: str
    label: str
    before: str | None
    after: str | None
    """Both are the file's exact text. None means that there is no file."""


class WiringDraft:
    """Components see text with no BOM and with LF line endings. Edits restore each file's own."""

    def __init__(self, target: InstallTarget) -> None:
        self.target = target
        self.notes: list[str] = []
        self._originals: dict[str, str | None] = {}
        self._texts: dict[str, str | None] = {}
        self._labels: dict[str, list[str]] = {}

    def read(self, path: str) -> str | None:
        """Return the pending text of `path`, or None if there is no file."""
        if path not in self._texts:
            self._originals[path] = original = self._read_raw_text(path)
            self._texts[path] = None if original is None else normalize_file_text(original)
        return self._texts[path]

    def write(self, path: str, text: str | None, label: str) -> None:
        """Set the pending text of `path`. None deletes the file; `label` is for the preview."""
        if text != self.read(path):
            self._texts[path] = text
            self._labels.setdefault(path, []).append(label)

    def add_note(self, message: str) -> None:
        """Add `message` to the preview, once."""
        if message not in self.notes:
            self.notes.append(message)

    def read_original(self, path: str) -> str | None:
        """Return the normalized text of `path` before any pending write."""
        self.read(path)
        original = self._originals[path]
        return None if original is None else normalize_file_text(original)

    def fork(self) -> WiringDraft:
        """Return an independent draft whose originals are this one's pending texts."""
        forked = WiringDraft(self.target)
        forked._originals, forked._texts = dict(self._texts), dict(self._texts)
        return forked

    def list_edits(self) -> tuple[WiringEdit, ...]:
        """Return an edit for each file whose text has changed."""
        edits = []
        for path, labels in self._labels.items():
            before, text = self._originals[path], self._texts[path]
            if text != self.read_original(path):
                after = (
                    text if text is None or before is None else _restore_file_format(before, text)
                )
                edits.append(WiringEdit(path, ", ".join(dict.fromkeys(labels)), before, after))
        return tuple(edits)

    def _read_raw_text(self, path: str) -> str | None:
        try:
            with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
                return file.read()
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise MokataError(
                f"{self.target.format_path(path)} cannot be read: {error.strerror}.",
                "Fix that, and retry.",
            ) from None


def normalize_file_text(text: str) -> str:
    """Remove a BOM, and convert line endings to LF if all are CRLF."""
    text = text.removeprefix(_BOM)
    return text.replace("\r\n", "\n") if _has_only_crlf(text) else text


def list_child_paths(directory: str) -> list[str]:
    """Return the sorted paths in `directory`, or none if it does not exist."""
    names = sorted(os.listdir(directory)) if os.path.isdir(directory) else []
    return [os.path.join(directory, name) for name in names]


def _restore_file_format(original: str, text: str) -> str:
    text = text.replace("\n", "\r\n") if _has_only_crlf(original) else text
    return _BOM + text if original.startswith(_BOM) else text


def _has_only_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\n") > 0
