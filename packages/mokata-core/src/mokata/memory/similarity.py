"""Find duplicate and near-duplicate facts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from mokata.memory.item import MemoryItem
from mokata.memory.tokenizer import tokenize_text

_MIN_SIMILARITY = 0.7
_DISTINGUISHING_PATTERNS = (r"\d+", r"(?i)\b(?:not?|never|cannot|avoid|without)\b|n't")
_MAX_BUCKET_SIZE = 30
_MIN_WORD_COUNT = 4
"""Two settings that are both `30`, or both `true`, are not one fact."""


def group_duplicates(facts: Sequence[MemoryItem]) -> list[list[MemoryItem]]:
    """Return the groups of facts that have the same value, each oldest first."""
    groups: dict[tuple[str, str, str], list[MemoryItem]] = {}
    for fact in facts:
        value, slot = " ".join(fact.value.casefold().split()).rstrip("."), fact.slot
        subject = (
            "" if value.count(" ") + 1 >= _MIN_WORD_COUNT else " ".join(tokenize_text(fact.subject))
        )
        groups.setdefault((value, subject, slot.scope), []).append(fact)
    return [group for group in groups.values() if len(group) > 1 and not _is_marked_distinct(group)]


def iter_near_duplicates(facts: Sequence[MemoryItem]) -> Iterator[tuple[MemoryItem, MemoryItem]]:
    """Yield (older, newer) pairs. Only facts that share a rare word are compared."""
    word_sets = [frozenset(word[:6] for word in tokenize_text(str(fact))) for fact in facts]
    frequencies = Counter(word for word_set in word_sets for word in word_set)
    buckets: dict[str, list[int]] = {}
    for index, word_set in enumerate(word_sets):
        rarest = sorted(word_set, key=lambda word: (frequencies[word], word))
        for word in rarest[: int(len(word_set) * (1 - _MIN_SIMILARITY)) + 1]:
            buckets.setdefault(word, []).append(index)
    small_buckets = (bucket for bucket in buckets.values() if len(bucket) <= _MAX_BUCKET_SIZE)
    for first, second in sorted(
        {pair for bucket in small_buckets for pair in combinations(bucket, 2)}
    ):
        differing, pair = word_sets[first] ^ word_sets[second], (facts[first], facts[second])
        word_count = len(word_sets[first] | word_sets[second])
        is_similar = len(differing) <= (1 - _MIN_SIMILARITY) * word_count
        if is_similar and not (_has_significant_difference(*pair) or _is_marked_distinct(pair)):
            yield pair


def _has_significant_difference(first: MemoryItem, second: MemoryItem) -> bool:
    """Compare the scopes, the numbers, the negations and the words of the subjects."""
    differing = set(tokenize_text(first.value)) ^ set(tokenize_text(second.value))
    subjects = tuple(word[:4] for word in tokenize_text(f"{first.subject} {second.subject}"))
    numbers, negations = (
        [sorted(re.findall(pattern, str(fact))) for fact in (first, second)]
        for pattern in _DISTINGUISHING_PATTERNS
    )
    return (
        first.slot.scope != second.slot.scope
        or numbers[0] != numbers[1]
        or len(negations[0]) != len(negations[1])
        or any(word.startswith(subjects) for word in differing)
    )


def _is_marked_distinct(facts: Sequence[MemoryItem]) -> bool:
    ids = {fact.id for fact in facts}
    return any(not ids.isdisjoint(fact.distinct_from) for fact in facts)
