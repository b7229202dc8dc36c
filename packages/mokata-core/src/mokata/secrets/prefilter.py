"""A cheap prefilter that passes ordinary text before any detector is imported or compiled."""

from itertools import chain, zip_longest
lazy import re
lazy from collections.abc import Iterator

from mokata.secrets.entropy import has_random_substring

# The false-positive filter requires at least this score, so the prefilter hides no finding.
SUSPICIOUS_BITS = 14
_MIN_WORD_LENGTH = 8
# How far the name of a credential, or the command that takes it, may stand from it.
_CONTEXT_LENGTH = 200
_PASSWORD_ASSIGNMENTS = ("password=", "pwd=")
# The words of a text take ten times its memory, so a large one is split a block at a time.
_BLOCK_LENGTH = 200_000


def find_suspect_words(text: str) -> set[str]:
    """Return the words of `text` that could contain a credential."""
    words = chain.from_iterable(set(block.split()) for block in _iter_blocks(text))
    return {word for word in words if len(word) >= _MIN_WORD_LENGTH and _is_suspect(word)}


def find_added_suspect_words(before: str, after: str) -> set[str]:
    """Return the suspect words of added lines. A line that moved far may count as added."""
    words: set[str] = set()
    for old, new in zip_longest(_iter_blocks(before), _iter_blocks(after), fillvalue=""):
        words |= find_suspect_words("\n".join(set(new.split("\n")).difference(old.split("\n"))))
    return words


def find_suspect_regions(text: str, words: set[str]) -> list[tuple[int, int]]:
    """Return the (start, end) ranges around `words`, in order and without overlap."""
    regions: list[tuple[int, int]] = []
    end = 0
    for word in chain.from_iterable(map(str.split, _iter_blocks(text))):
        start = text.index(word, end)
        end = start + len(word)
        if word in words:
            start = max(0, start - _CONTEXT_LENGTH)
            if regions and start <= regions[-1][1]:
                start = regions.pop()[0]
            regions.append((start, end + _CONTEXT_LENGTH))
    return regions


def _iter_blocks(text: str) -> Iterator[str]:
    """Yield `text` in blocks, split only at whitespace."""
    start = 0
    while len(text) - start > _BLOCK_LENGTH and (
        end := _find_whitespace(text, start + _BLOCK_LENGTH)
    ):
        yield text[start:end]
        start = end
    yield text[start:]


def _find_whitespace(text: str, start: int) -> int | None:
    match = re.compile(r"\s").search(text, start)
    return match.start() if match else None


def _is_suspect(word: str) -> bool:
    if has_random_substring(word, SUSPICIOUS_BITS):
        return True
    # A person may have chosen the password in a URL or in a connection string.
    if "://" in word and "@" in word:
        return True
    if "=" in word and (";" in word or "&" in word):
        return any(name in word.lower() for name in _PASSWORD_ASSIGNMENTS)
    # AWS key ids are so short that some of them randomly resemble words.
    return "AKIA" in word or "ASIA" in word
