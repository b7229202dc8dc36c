"""Validate and normalize an item before it is stored."""

import re
from datetime import UTC, datetime

from mokata.codec import dump
from mokata.errors import InvalidInputError
from mokata.gates.rule_model import check_pattern, get_rule_path
from mokata.govern.change import FileContent
from mokata.memory.item import EPISODIC, MemoryItem, MemoryKind
from mokata.secrets.scanner import redact_secrets
from mokata.text import collapse_whitespace

MAX_SUBJECT_LENGTH = 300
MAX_VALUE_LENGTH = 100_000
_LIST_COMMA_PATTERN = r",(?![^{]*\})"


def validate_item(item: MemoryItem) -> MemoryItem:
    """Return `item` in its stored form, or raise `InvalidInputError` for an invalid field."""
    _check_text("subject", item.subject, MAX_SUBJECT_LENGTH)
    _check_text("value", item.value, MAX_VALUE_LENGTH)
    _check_text("id", f"{item.id}.{item.scope_id}.{item.speaker}", MAX_SUBJECT_LENGTH)
    if item.pattern and not item.kind:
        item = item.of_kind(MemoryKind.RULE)
    _check_rule(item)
    return item.replace(
        subject=collapse_whitespace(item.subject),
        paths=tuple(
            map(
                _validate_glob,
                (glob for globs in item.paths for glob in re.split(_LIST_COMMA_PATTERN, globs)),
            )
        ),
        expires_at=_normalize_timestamp(item.expires_at),
        due_at=_normalize_timestamp(item.due_at),
    )


def build_item_content(item: MemoryItem) -> FileContent:
    """Return all user-supplied text of `item`, for the secret scan and the rule checks."""
    text = item.value if item.mtype is EPISODIC else f"{item.subject}: {item.value}"
    fields = (item.subject, item.pattern, item.scope_id, item.speaker, *item.paths, *item.cues)
    other_texts = (
        *filter(None, fields),
        *item.about_code,
        *item.provenance.values(),
        *_collect_strings(dump(item.extra)),
    )
    # A rule must be able to quote what it forbids, and rules do not apply to their own directory.
    path = get_rule_path(item.subject) if item.is_rule else f"memory/{item.subject}"
    return FileContent(redact_secrets(path), "\n".join((text, *other_texts)))


def _collect_strings(value: object) -> list[str]:
    if isinstance(value, dict):
        return [
            f"{key}: {text}" for key, child in value.items() for text in _collect_strings(child)
        ]
    if isinstance(value, list):
        return [text for child in value for text in _collect_strings(child)]
    return [value] if isinstance(value, str) else []


def _check_text(name: str, text: str, max_length: int) -> None:
    if not text.strip():
        raise InvalidInputError(f"The {name} is empty.", "Give one.")
    if len(text) > max_length:
        fix = "Keep a long document in the repository, and remember where it is."
        raise InvalidInputError(f"The {name} is over {max_length:,} characters.", fix)
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise InvalidInputError(f"The {name} is not plain text.", "Give it as UTF-8, with no NUL.")


def _check_rule(item: MemoryItem) -> None:
    if (item.pattern or item.enforcement) and not item.is_rule:
        fix = "Give the kind `rule` or `guardrail`."
        raise InvalidInputError("Only a rule can have a check or an enforcement level.", fix)
    if item.paths and not item.pattern:
        raise InvalidInputError(
            "The paths of a check mean nothing without its pattern.", "Give one."
        )
    if item.pattern:
        check_pattern(item.pattern)
    if item.pattern and (item.expires_at or item.about_code):
        fix = "Leave out the expiry and the code that it is about. Its paths say where it binds."
        raise InvalidInputError("A rule with a check holds until it is forgotten.", fix)


def _validate_glob(text: str) -> str:
    """Reject a glob that can match no file, because its rule would never be enforced."""
    if not text.strip() or re.match(r"[/\\~]|\.\.[/\\]|\w:[/\\]", text.strip()):
        fix = "Start it at the project's root, like `src/*.py`."
        raise InvalidInputError(f"`{text}` names no files of the project.", fix)
    return text.strip()


def _normalize_timestamp(text: str | None) -> str | None:
    """Convert `text` to one UTC format, so that timestamps compare as text."""
    if not text:
        return None
    try:
        parsed = datetime.fromisoformat(text)
        return (
            (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC))
            .astimezone(UTC)
            .isoformat(timespec="microseconds")
        )
    except ValueError, OverflowError:
        raise InvalidInputError(f"`{text}` is not a time.", "Write it like 2030-06-30.") from None
