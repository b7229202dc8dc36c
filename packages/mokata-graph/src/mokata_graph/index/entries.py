"""Turning a file into its entry in the index."""

import codecs
import marshal
import os
import stat
import time
import zlib
from collections.abc import Iterable
from typing import NamedTuple
lazy import hashlib

from mokata_graph.languages import get_language
lazy from mokata_graph.index.extraction import extract_facts

MAX_INDEXED_FILE_BYTES = 2_000_000
_MAX_AVERAGE_LINE_LENGTH = 500
_MIN_MINIFIED_BYTES = 5_000
# The coarsest timestamp resolution among common file systems.
_CLOCK_TICK_NS = 2_000_000_000
_WORD_BYTE_TABLE = bytes(
    b if b == ord("_") or bytes([b]).isalnum() else ord(" ") for b in range(256)
)


class IndexEntry(NamedTuple):
    path: str
    stat_key: str = ""
    """Empty if the file is so new that another edit could leave this key unchanged."""
    digest: str = ""
    skip_reason: str = ""
    """Why the file has no facts."""
    package: str = ""
    symbol_count: int = 0
    references: bytes = b""
    definitions: bytes = b""
    facts: bytes = b""
    checksum: int = 0
    words: bytes = b""
    """The words of the file. Set only while its parse is deferred."""


def format_stat_key(status: os.stat_result) -> str:
    """Return a key of inode, size and timestamps that changes when the file does."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def inspect_file(root: str, path: str) -> tuple[IndexEntry, bytes]:
    """Return the entry of `path`, without facts, and its content as UTF-8."""
    file = os.path.join(root, path)
    try:
        status = os.lstat(file)
        is_stable = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > _CLOCK_TICK_NS
        entry = IndexEntry(path, format_stat_key(status) if is_stable else "")
        if not stat.S_ISREG(status.st_mode):
            return entry._replace(skip_reason="a link or a special file"), b""
        if status.st_size > MAX_INDEXED_FILE_BYTES:
            return entry._replace(
                skip_reason=f"larger than {MAX_INDEXED_FILE_BYTES // 10**6} MB"
            ), b""
        with open(file, "rb") as stream:
            raw = stream.read()
    except OSError as error:
        return IndexEntry(path, skip_reason=f"unreadable ({error.strerror})"), b""
    content = normalize_source(path, raw)
    digest = hashlib.sha256(raw).hexdigest()[:32]
    return entry._replace(digest=digest, skip_reason=_get_skip_reason(path, content)), content


def normalize_source(path: str, raw: bytes) -> bytes:
    """Convert `raw` to UTF-8 without a BOM and with LF line endings."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", errors="replace").encode()
    elif not raw.isascii():
        raw = get_language(path).convert_to_utf8(raw).removeprefix(codecs.BOM_UTF8)
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw


def _get_skip_reason(path: str, content: bytes) -> str:
    if b"\0" in content[:8000]:
        return "binary"
    is_dense = (
        path.endswith("js")
        and len(content) > _MIN_MINIFIED_BYTES
        and len(content) > _MAX_AVERAGE_LINE_LENGTH * (content.count(b"\n") + 1)
    )
    return "minified" if is_dense or path.endswith(".min.js") else ""


def extract_ascii_words(content: bytes) -> set[bytes]:
    """Return the runs of ASCII letters, digits and underscores in `content`."""
    return set(content.translate(_WORD_BYTE_TABLE).split())


def _join_for_search(words: Iterable[bytes]) -> bytes:
    """Surround each word with spaces, so that a substring search matches whole words."""
    joined = b" ".join(words)
    return joined and b" %b " % joined


def can_defer_parse(path: str) -> bool:
    """Return whether the words of `path` are enough to find the names that it uses.

    Only a parse finds the package of a Go or Java file, or names such as a default export.
    """
    return path.endswith((".py", ".pyi"))


def build_unparsed_entry(root: str, path: str) -> IndexEntry:
    """Build an entry with only the words of `path`, deferring its parse."""
    entry, content = inspect_file(root, path)
    if entry.skip_reason:
        return entry
    words = extract_ascii_words(content)
    if b"type" in words:
        words.add(b"__class__")  # which is how `type(x)` is read
    return entry._replace(words=_join_for_search(words) or b" ")


def build_index_entry(root: str, path: str) -> IndexEntry:
    """Parse `path` and build its entry."""
    entry, content = inspect_file(root, path)
    if entry.skip_reason:
        return entry
    try:
        facts, references, definitions = extract_facts(path, content)
    except RecursionError:
        return entry._replace(skip_reason="nested too deeply")
    packed = marshal.dumps(tuple(facts))
    return entry._replace(
        package=facts.package,
        symbol_count=len(definitions),
        references=_join_for_search(map(str.encode, references)),
        definitions=_join_for_search(map(str.encode, set(definitions))),
        facts=packed,
        checksum=zlib.crc32(packed),
    )
