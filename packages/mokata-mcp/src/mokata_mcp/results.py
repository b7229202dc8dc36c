"""Tool results: one JSON object, with secrets redacted and a bounded size."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

from mokata.codec import dump
from mokata.errors import MokataError, RefusedError
from mokata.govern import Proposal, ProposalStage, Receipt, ReceiptStatus
from mokata.secrets import redact_secrets
from mokata.text import escape_control_characters

ToolResult = dict[str, Any]

MAX_RESULT_LENGTH = 24_000
# Redaction can lengthen a string, so a page leaves a margin.
MAX_PAGE_LENGTH = int(MAX_RESULT_LENGTH * 0.85)
MAX_PAGE_SIZE = 200
_MAX_CACHED_LENGTH = 200
# Pairs of maximum string length and maximum list length, tried in order until the result fits.
_TRUNCATION_LIMITS = (
    (12_000, 200),
    (4_000, 100),
    (1_500, 40),
    (600, 20),
    (400, 8),
    (300, 3),
    (200, 0),
)
_TRUNCATION_NOTE = "Long texts and lists are cut. mokata's command line prints them whole."


def build_receipt_result(receipt: Receipt) -> ToolResult:
    """Build the result of a write that was committed or changed nothing."""
    return {
        "status": receipt.status,
        "committed": receipt.status is ReceiptStatus.COMMITTED,
        "action": receipt.action,
        "reason": receipt.summary,
        "findings": [],  # a finding of the secret scan blocks the write
        "hint": receipt.next_step or "`status` names the next step.",
    }


def build_proposal_result(proposal: Proposal, note: str = "") -> ToolResult:
    """Build the result of a pending `proposal`. `note` precedes the approval instructions."""
    approved = proposal.stage is ProposalStage.APPROVED
    command = f"mokata approve {proposal.id}"
    commit_hint = f"call {proposal.tool} with only this proposal_id."
    approval_hint = (
        f"Stop, and ask the person to run `{command}` in their own terminal. Then {commit_hint}"
    )
    return {
        "status": ReceiptStatus.PROPOSED,
        "committed": False,
        "action": proposal.tool,
        "proposal_id": proposal.id,
        "expires_in": proposal.expires_in,
        "approved": approved,
        "awaiting": "the call that commits it" if approved else "a person's approval",
        "awaiting_approve_command": command,
        "hint": f"It is approved: {commit_hint}" if approved else f"{note} {approval_hint}".strip(),
        "summary": proposal.summary,
        "preview": proposal.preview,
    }


def build_error_result(operation: str, error: Exception) -> ToolResult:
    """Build a `blocked` result for a gate's refusal, or else an `error` result."""
    if isinstance(error, RefusedError):
        verdict = {"status": "blocked", "committed": False, "gate": error.gate}
        return verdict | {"reason": error.cause, "hint": error.fix}
    if isinstance(error, MokataError):
        reason, hint = error.cause, error.fix
    else:
        reason, hint = f"{type(error).__name__}: {error}", "Call `doctor` to look for the cause."
    fields = {"status": "error", "isError": True, "operation": operation}
    return fields | {"reason": reason, "hint": hint}


def redact_and_truncate(result: object) -> ToolResult:
    """Serialize `result`, redact its secrets, and truncate it to MAX_RESULT_LENGTH."""
    # Redact first, because a truncated secret would no longer be recognised.
    redacted: ToolResult = _sanitize_value(dump(result))
    body = redacted
    for max_length, max_items in _TRUNCATION_LIMITS:
        if len(format_json(body)) <= MAX_RESULT_LENGTH:
            break
        body = {
            key: _truncate_value(value, max_length, max_items) for key, value in redacted.items()
        }
        body["truncated"] = _TRUNCATION_NOTE
    return body


def take_fitting_items(items: Sequence[object], max_length: int = MAX_PAGE_LENGTH) -> list[object]:
    """Return the first `items` that fit in `max_length` characters, and at least one.

    A page ends early instead of being truncated, so that `next_offset` skips nothing.
    """
    dumped: list[object] = dump(list(items))
    sizes = accumulate(len(format_json(item)) + 1 for item in dumped)
    return dumped[: max(1, sum(size < max_length for size in sizes))]


def format_json(value: object) -> str:
    """Serialize `value` as compact JSON."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def replace_surrogates(text: str) -> str:
    """Replace surrogates, which non-UTF-8 file names contain and the SDK cannot send."""
    return text.encode(errors="replace").decode()


def _sanitize_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            escape_control_characters(replace_surrogates(key)): _sanitize_value(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_sanitize_value(item) for item in value]
    if isinstance(value, str):
        return (
            _sanitize_cached(value) if len(value) <= _MAX_CACHED_LENGTH else _sanitize_text(value)
        )
    return value


@lru_cache(maxsize=4096)
def _sanitize_cached(text: str) -> str:
    """Rows repeat the same few phrases, and each scan has a fixed cost."""
    return _sanitize_text(text)


def _sanitize_text(text: str) -> str:
    """Redact secrets and escape control characters, preserving CRLF line endings."""
    return "\r\n".join(
        map(escape_control_characters, redact_secrets(replace_surrogates(text)).split("\r\n"))
    )


def _truncate_value(value: Any, max_length: int, max_items: int) -> Any:
    if isinstance(value, str) and len(value) > max_length:
        half = max_length // 2
        return f"{value[:half]}[... {len(value) - max_length} characters cut ...]{value[-half:]}"
    if isinstance(value, list):
        marker = [f"[... {len(value)} in all]"] if len(value) > max_items else []
        return [_truncate_value(item, max_length, max_items) for item in value[:max_items]] + marker
    if isinstance(value, dict):
        first = islice(value.items(), max_items * 4)
        truncated = {
            key[:max_length]: _truncate_value(item, max_length, max_items) for key, item in first
        }
        return (
            truncated
            if len(truncated) == len(value)
            else truncated | {"...": f"{len(value)} keys in all"}
        )
    return value
