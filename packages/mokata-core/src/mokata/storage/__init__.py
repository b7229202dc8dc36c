"""Files on disk: atomic writes, locks and versioned documents."""

lazy from mokata.storage.documents import parse_json_object
lazy from mokata.storage.files import (
    list_directory,
    read_regular_file,
    read_text,
    remove_file,
    remove_stale_files,
    write_atomic,
)
lazy from mokata.storage.lock import FileLock

__all__ = [
    "FileLock",
    "list_directory",
    "parse_json_object",
    "read_regular_file",
    "read_text",
    "remove_file",
    "remove_stale_files",
    "write_atomic",
]
