"""In-memory search of a vault or a catalog, which are small enough to read completely."""

import re
from collections.abc import Callable, Iterable, Sequence

from mokata.errors import InvalidInputError


def rank_by_query[T](
    query: str, items: Iterable[T], get_fields: Callable[[T], Sequence[str]]
) -> list[T]:
    """Return the `items` that contain any word of `query`, best first.

    `get_fields` returns the most significant text first. Items rank by the number of matched words,
    then by matches in earlier fields, then by the number of occurrences.
    """
    words = dict.fromkeys(re.findall(r"[^\W_]+", query.casefold()))
    if not words:
        raise InvalidInputError("The query has no words.", "Say what to look for.")
    patterns = [re.compile(_build_word_pattern(word)) for word in words]

    def score_item(item: T) -> tuple[int, ...]:
        texts = [text.casefold() for text in get_fields(item)]
        counts = [[len(pattern.findall(text)) for text in texts] for pattern in patterns]
        by_field = (sum(map(bool, field)) for field in zip(*counts, strict=True))
        return sum(map(any, counts)), *by_field, sum(map(sum, counts))

    scored = sorted(
        ((score_item(item), item) for item in items), key=lambda pair: pair[0], reverse=True
    )
    return [item for item_score, item in scored if item_score[0]]


def _build_word_pattern(word: str) -> str:
    """`discounts` finds `discount` and `discounted`, but `go` does not find `governed`."""
    if not word.isascii():
        return word  # some scripts put no spaces between words
    stem = word.removesuffix("s") if len(word) > 4 else word
    # The word comes before the look-behind, so that the search for it is a plain one.
    return rf"{stem}(?<![^\W_]{stem})" + ("" if len(word) > 3 else r"(?![^\W_])")
