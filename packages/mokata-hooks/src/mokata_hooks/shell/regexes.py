"""Translate the regular expressions of sed, grep and perl, where Python's are equivalent."""

import re
lazy from math import comb

from mokata_hooks.shell.budget import AnalysisBudget
from mokata_hooks.shell.state import UNKNOWN

MAX_PATTERN_LENGTH = 2000
MAX_BACKTRACKING = 100_000_000
POSIX_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "xdigit": "0-9a-fA-F",
    "space": r"\s",
    "blank": r" \t",
}
ESCAPES = {"<": r"\b(?=\w)", ">": r"\b(?<=\w)"} | {c: "\\" + c for c in "bBwWsSnrt123456789"}
TOKEN_PATTERN = r"(?s)\[\^?\]?(?>(?:\[:\w+:\]|[^\]])*)\]|\\.|."
"""A bracket expression, an escape or a character."""
NON_OPERATOR_PATTERN = r"\\.|\[[^\]]*\]|\(\?[:=!]|(?<=[*+])\?"
NESTED_REPEAT_PATTERN = r"[*+?}|)].*\)[*+{]"
RESERVED_PATTERN = r"(?<!\\)\[(?:\[|[^\]]*?(?:--|&&|\|\||~~))"
"""Python keeps these for later use inside brackets, and warns."""


class InexactError(Exception):
    """A simulator cannot compute the program's exact result."""


def translate_posix_regex(pattern: str, is_extended: bool) -> str:
    """Translate a basic or extended POSIX `pattern` to Python's syntax."""
    tokens = re.findall(TOKEN_PATTERN, pattern) if len(pattern) < MAX_PATTERN_LENGTH else []
    if not tokens or UNKNOWN in pattern:
        raise InexactError
    if not is_extended:
        # A basic expression is an extended one with these escapes the other way round.
        swapped = {c: "\\" + c for c in "+?(){}|"} | {"\\" + c: c for c in "+?(){}|"}
        tokens = [swapped.get(token, token) for token in tokens]
    padded = ["(", *tokens, ")"]
    return "".join(
        _translate_token(token, padded[index], padded[index + 2], is_extended)
        for index, token in enumerate(tokens)
    )


def _translate_token(token: str, before: str, after: str, is_extended: bool) -> str:
    is_first, is_last = before in ("(", "|"), after in (")", "|")
    if len(token) > 2:
        return _translate_bracket(token[1:-1])
    if len(token) == 2:
        if token[1].isalnum() and token[1] not in ESCAPES:
            raise InexactError
        return ESCAPES.get(token[1]) or re.escape(token[1])
    if token in "*+?" and (before in tuple("*+?}^") or (is_first and is_extended)):
        raise InexactError
    is_literal = {"^": not is_first, "$": not is_last, "*": is_first}.get(token)
    if is_literal and not is_extended:
        return "\\" + token
    return r"\Z" if token == "$" else token


def _translate_bracket(content: str) -> str:
    parts = []
    for part in re.findall(r"(?s)\[:\w+:\]|\\[nt]|.", content):
        if len(part) > 2 and part[2:-2] not in POSIX_CLASSES:
            raise InexactError
        parts.append(
            "\\" + part if part in tuple("\\[]&~|") else POSIX_CLASSES.get(part[2:-2], part)
        )
    return f"[{''.join(parts)}]"


def has_ambiguous_alternation(source: str) -> bool:
    """Return whether POSIX's longest alternative may differ from Python's first one."""
    if "|" not in source:
        return False
    literal_pattern = r"(?:[\w '\"=:,<>/-]|\\[^\w])+"
    for group in re.findall(
        rf"(?:^|\()({literal_pattern}(?:\|{literal_pattern})+)(?:\)|$)", source
    ):
        choices = group.lower().split("|")
        if all(sum(other.startswith(choice) for other in choices) == 1 for choice in choices):
            source = source.replace(group, "x")
    return "|" in re.sub(r"\\.", "", source)


def check_budget(budget: AnalysisBudget) -> None:
    """Raise InexactError once the statement has used its share of `budget`."""
    budget.consume(0)
    if budget.is_sampling:
        raise InexactError


def compile_bounded_regex(source: str, flags: int, text_length: int) -> re.Pattern[str]:
    """Compile `source`, or raise InexactError if it may be slow on `text_length` characters."""
    if len(source) > MAX_PATTERN_LENGTH or ("[" in source and re.search(RESERVED_PATTERN, source)):
        raise InexactError
    if any(char in source for char in "*+?{|") and _can_backtrack_excessively(source, text_length):
        raise InexactError
    try:
        return re.compile(source, flags)
    except re.error, OverflowError:
        raise InexactError from None


def _can_backtrack_excessively(source: str, text_length: int) -> bool:
    operators = re.sub(NON_OPERATOR_PATTERN, "x", source)
    if re.search(NESTED_REPEAT_PATTERN, operators):
        return True
    # The number of partitions of the text among the repeats, doubled for each choice.
    repeats = sum(map(operators.count, "*+{"))
    choices = operators.count("?") + operators.count("|") // 4
    return comb(text_length + repeats, repeats + 1) << choices > MAX_BACKTRACKING


def get_max_line_length(text: str) -> int:
    """Return the length of the longest line of `text`."""
    return max(map(len, text.split("\n")))
