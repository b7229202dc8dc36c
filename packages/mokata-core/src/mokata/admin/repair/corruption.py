"""A stored file that cannot be read, with what `mokata repair` would do about it."""

import os
from collections.abc import Callable, Iterator

from mokata.ledger.transaction import Transaction
from mokata.records import Record
from mokata.storage.documents import CorruptFileError, read_document


class Corruption(Record):
    path: str
    remedy: str
    """What happens to the file, and what is lost."""
    restore: Callable[[Transaction], None] | None = None
    """Writes the replacement file."""
    related_paths: tuple[str, ...] = ()
    """Files that are meaningless without it, and are quarantined too."""
    is_manual: bool = False
    """It is not touched, and `remedy` says what a person has to do."""
    cause: str = ""
    """What is wrong with a file that a person may have edited."""
    is_newer: bool = False
    """A later release wrote it, so upgrading would lose nothing."""


def find_document_corruption(kind: type[Record], path: str, remedy: str) -> Iterator[Corruption]:
    """Yield the corruption of the document at `path`, if it cannot be read as `kind`."""
    try:
        read_document(kind, path)
    except CorruptFileError as error:
        if os.path.isfile(path):
            yield Corruption(path, remedy, is_newer=error.is_newer)
        else:
            yield Corruption(path, "it is not a file. Move it away", is_manual=True)
