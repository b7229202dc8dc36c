"""Brace expansion: `{a,b}` and `{1..3}`."""

from mokata_hooks.shell.budget import AnalysisBudget, LimitExceededError, contains_mokata
from mokata_hooks.shell.quoting import EXPANSION_OPENERS, find_closing_index
from mokata_hooks.shell.state import UNKNOWN

MAX_VARIANTS = 1000
MAX_CHARACTERS = 200_000


def expand_braces(word: str, budget: AnalysisBudget) -> list[str]:
    """Return the words that `word` expands to, or UNKNOWN in place of too many."""
    if "{" not in word:
        return [word]
    variants = _expand_within_limit(word, budget, MAX_VARIANTS) or _expand_within_limit(
        word, budget, sequence_limit=1
    )
    if variants is None and (contains_mokata(word) or "$(" in word or "`" in word):
        raise LimitExceededError(f"a brace expansion has more than {MAX_VARIANTS} results")
    return variants or [UNKNOWN]


def _expand_within_limit(
    word: str, budget: AnalysisBudget, sequence_limit: int
) -> list[str] | None:
    expanded, pending = [], [word]
    while pending:
        budget.consume(0)
        variants = _expand_first_group(pending[-1], sequence_limit)
        if variants is None:
            expanded.append(pending.pop())
        else:
            pending[-1:] = variants[::-1]
        if len(expanded) + len(pending) > min(MAX_VARIANTS, MAX_CHARACTERS // len(word) + 1):
            return None
    return expanded


def _expand_first_group(word: str, sequence_limit: int) -> list[str] | None:
    open_groups: list[list[int]] = []
    index = 0
    while index < len(word):
        char = word[index]
        if char in "'\"" or word.startswith(EXPANSION_OPENERS, index):
            index = find_closing_index(word, index)
            continue
        if char == "{":
            open_groups.append([index])
        elif char == "," and open_groups:
            open_groups[-1].append(index)
        elif char == "}" and open_groups:
            boundaries = [*open_groups.pop(), index]
            choices = [
                word[boundaries[i] + 1 : boundaries[i + 1]] for i in range(len(boundaries) - 1)
            ]
            choices = choices if len(choices) > 1 else _expand_sequence(choices[0], sequence_limit)
            if choices:
                return [word[: boundaries[0]] + choice + word[index + 1 :] for choice in choices]
        index += 2 if char == "\\" else 1
    return None


def _expand_sequence(source: str, limit: int) -> list[str]:
    """Expand `1..3` or `a..c`. UNKNOWN stands for the values past `limit`."""
    first, _, last = source.partition("..")
    is_numeric = first.isdecimal() and last.isdecimal() and len(source) < 20
    if not is_numeric and not (len(first) == len(last) == 1 and (first + last).isalpha()):
        return []
    start, stop = (int(first), int(last)) if is_numeric else (ord(first), ord(last))
    step = 1 if stop >= start else -1
    width = len(first) if first.startswith("0") else 0
    values = range(start, stop + step, step)
    texts = [str(value).zfill(width) if is_numeric else chr(value) for value in values[:limit]]
    return [*texts, UNKNOWN] if values[limit:] else texts
