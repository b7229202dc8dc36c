"""`.mokata/secret-ignores.json`: heuristic findings that a person has declared harmless.

An entry identifies one string, by its hash, in one file. The checksum detects a manual edit; it is
not a security boundary.
"""

import json
import re
lazy from collections.abc import Iterable

from mokata import codec
from mokata.digests import hash_json, hash_text
from mokata.errors import InvalidInputError, NewerVersionError
from mokata.records import Record
from mokata.secrets.scanner import SecretFinding, scan_for_secrets
from mokata.storage.documents import parse_json_object

IGNORES_VERSION = 1
_FILE_LABEL = "`.mokata/secret-ignores.json`"
_REPAIR_HINT = "Run `mokata repair`, and add what is missing with `mokata secret ignore`."

# The ways to cut a file into strings: lines, quoted text, words, and runs of token characters.
_STRING_PATTERNS = (
    r"[^\r\n]+",
    r'(?<=")[^"\n]+',
    r"(?<=')[^'\n]+",
    r"\S+",
    r"[^\s\"'`=:,;<>()\[\]{}]+",
    r"[\w+/=-]+",
    r"[\w+/-]+=*",
    r"[\w.-]+",
    r"[\w-]+",
    r"\w+",
    r"[A-Za-z0-9]+",
)


class IgnoreEntry(Record):
    hash: str
    path: str
    reason: str
    added_at: str
    actor: str


class _IgnoresDocument(Record):
    version: int
    checksum: str
    entries: tuple[IgnoreEntry, ...]


def parse_ignores(text: str) -> tuple[IgnoreEntry, ...]:
    """Parse the ignore list. Any invalid part rejects the whole list."""
    try:
        data = parse_json_object(text.removeprefix("\ufeff"), _FILE_LABEL)
    except InvalidInputError as error:
        raise InvalidInputError(error.cause, _REPAIR_HINT) from None
    version = data.get("version")
    if isinstance(version, int) and version > IGNORES_VERSION:
        cause = f"has version {version}, and this mokata reads version {IGNORES_VERSION}"
        raise NewerVersionError(f"{_FILE_LABEL} {cause}.", "Upgrade mokata.")
    try:
        document = codec.load(_IgnoresDocument, data)
    except InvalidInputError as error:
        raise InvalidInputError(f"In {_FILE_LABEL}: {error.cause}", _REPAIR_HINT) from None
    if document.checksum != hash_json(data["entries"]):
        raise InvalidInputError(
            f"{_FILE_LABEL} was edited by hand: its checksum does not match.", _REPAIR_HINT
        )
    return document.entries


def render_ignores(entries: Iterable[IgnoreEntry]) -> str:
    """Render `entries` as the text of the ignore list, with its checksum."""
    entry_tuple = tuple(entries)
    document = _IgnoresDocument(IGNORES_VERSION, hash_json(codec.dump(entry_tuple)), entry_tuple)
    return json.dumps(codec.dump(document), indent=2) + "\n"


def remove_ignored_findings(
    findings: Iterable[SecretFinding], path: str, entries: Iterable[IgnoreEntry]
) -> tuple[SecretFinding, ...]:
    """Drop the heuristic findings ignored in `path`. A documented format is never dropped."""
    ignored = {entry.hash for entry in entries if entry.path == path}
    return tuple(
        finding for finding in findings if not (finding.ignorable and finding.digest in ignored)
    )


def is_unused_ignore(entry: IgnoreEntry, file_text: str) -> bool:
    """Return whether the string of `entry` no longer occurs in `file_text`."""
    strings = {string for pattern in _STRING_PATTERNS for string in re.findall(pattern, file_text)}
    if any(hash_text(string) == entry.hash for string in strings):
        return False
    return all(finding.digest != entry.hash for finding in scan_for_secrets(file_text, entry.path))
