"""The content of the base's files, including content that was never committed."""

import os
import zlib
lazy import tempfile

from mokata.git.repo import Repo
from mokata.git.trees import build_entry, get_blob_id, get_mode
from mokata.project import Project
from mokata.records import Record
from mokata.runs.store import BLOBS_DIRECTORY
from mokata.storage.documents import CorruptFileError
from mokata.storage.files import write_atomic

_MAX_BLOB_BYTES = 5_000_000


class BlobEdit(Record):
    """A file's tree entry before and after. An empty entry means that there is no such file."""

    before: str = ""
    after: str = ""


class BlobStore:
    """File content by blob id or tree entry: git's, or our copy of what was never committed."""

    def __init__(self, project: Project, repo: Repo) -> None:
        self.project = project
        self.repo = repo

    def save_file(self, blob: str, path: str) -> None:
        """Store a copy of the file at `path` under the id `blob`, unless it is too large."""
        file = self.project.get_path(path)
        if blob and os.path.isfile(file) and os.path.getsize(file) <= _MAX_BLOB_BYTES:
            with open(file, "rb") as source:
                self._write_blob(get_blob_id(blob), source.read())

    def read(self, blobs: list[str]) -> list[bytes]:
        """Return each blob's content: empty for a submodule, or a file too large to store."""
        blobs = list(map(get_blob_id, blobs))
        committed = zip(blobs, self.repo.read_blobs(blobs), strict=True)
        return [
            self._read_copy(blob) if content is None else content for blob, content in committed
        ]

    def merge_edit(self, ours: str, edit: BlobEdit) -> str:
        """Apply an upstream `edit` to the blob `ours`. The edit wins a conflict."""
        if ours in (edit.before, edit.after) or not (ours and edit.before and edit.after):
            return edit.after
        mode = get_mode(ours if get_mode(edit.before) == get_mode(edit.after) else edit.after)
        return build_entry(self._merge_content(ours, edit), mode)

    def revert_edit(self, entry: str, edit: BlobEdit) -> str:
        """Undo those hunks of `edit` that `entry` contains, and keep the rest of `entry`."""
        if entry == edit.after:
            return edit.before
        if entry == edit.before or not (entry and edit.before and edit.after):
            return entry
        mode = get_mode(edit.before if get_mode(entry) == get_mode(edit.after) else entry)
        merged = merge_versions(self.repo, self.read([entry, edit.after, edit.before]), "--ours")
        return build_entry(self._add_content(merged) if merged else get_blob_id(entry), mode)

    def _merge_content(self, ours: str, edit: BlobEdit) -> str:
        if get_blob_id(edit.before) == get_blob_id(edit.after):
            return get_blob_id(ours)
        own, before, after = self.read([ours, edit.before, edit.after])
        if b"\r\n" not in before:  # our copy has the line ends of the checkout, not git's
            own = own.replace(b"\r\n", b"\n")
        merged = merge_versions(self.repo, [own, before, after], "--theirs")
        if not merged:
            return get_blob_id(edit.after)  # binary files do not merge
        return self._add_content(merged)

    def _add_content(self, content: bytes) -> str:
        blob = self.repo.run("hash-object", "--stdin", stdin=content).decode().strip()
        self._write_blob(blob, content)
        return blob

    def _read_copy(self, blob: str) -> bytes:
        if not os.path.exists(self._get_path(blob)):
            return b""
        with open(self._get_path(blob), "rb") as file:
            try:
                return zlib.decompress(file.read())
            except zlib.error:
                raise CorruptFileError(
                    f"{file.name} cannot be read.", "Run `mokata repair`."
                ) from None

    def _write_blob(self, blob: str, content: bytes) -> None:
        if not os.path.exists(self._get_path(blob)):
            write_atomic(self._get_path(blob), zlib.compress(content, 1))

    def _get_path(self, blob: str) -> str:
        return self.project.get_local_path(f"{BLOBS_DIRECTORY}/{blob}")


def merge_versions(repo: Repo, versions: list[bytes], *options: str) -> bytes:
    """Merge `versions`, in the order ours, base, theirs. Binary files give empty output."""
    with tempfile.TemporaryDirectory(prefix="mokata-merge-") as directory:
        files = [os.path.join(directory, name) for name in ("ours", "before", "after")]
        for file, content in zip(files, versions, strict=True):
            write_atomic(file, content, sync=False)
        return repo.run("merge-file", "-p", *options, *files, check=False)
