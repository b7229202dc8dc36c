"""Estimating the token count of text."""

from collections.abc import Iterable


def estimate_tokens(text: str) -> int:
    """Estimate one token per four UTF-8 bytes, which allows for non-Latin scripts."""
    return -(-len(text.encode(errors="replace")) // 4)


def truncate_to_budget(lines: Iterable[str], token_budget: int) -> list[str]:
    """Return the longest prefix of `lines` that fits in `token_budget`."""
    prefix = []
    for line in lines:
        token_budget -= estimate_tokens(f"{line}\n")
        if token_budget < 0:
            break
        prefix.append(line)
    return prefix
