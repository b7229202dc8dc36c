"""Removes redundant parentheses, which formatters add and remove."""

from collections.abc import Collection

from mokata.testing.languages.c_family.tokens import (
    EMPTY_TOKEN,
    OPERATOR,
    WORD,
    Token,
    get_last_token,
)

_PRECEDENCE_LEVELS = (
    "= += -= *= /= %= **= &= |= ^= <<= >>= >>>= &&= ||= ??= := => -> yield",
    "?",
    "|| ?? .. ..=",
    "&&",
    "|",
    "^",
    "&",
    "== != === !==",
    "< > <= >= in instanceof",
    "<< >> >>>",
    "+ -",
    "* / %",
    "** as",
)
"""Operators, from the lowest precedence to the highest."""
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(_PRECEDENCE_LEVELS, 1)
    for operator in operators.split()
}
_UNARY, _POSTFIX, _ATOM = 20, 21, 22
_PREFIX_WORDS = ("await", "typeof", "void", "delete")
_POSTFIX_OPERATORS = (".", "?.", "(", "[", "`", "++", "--")


def remove_redundant_parentheses(items: list[Token], keywords: Collection[str]) -> list[Token]:
    """Return `items` with each redundant parenthesized group replaced by its tokens."""
    result: list[Token] = []
    pending = items[::-1]
    while pending:
        token = pending.pop()
        if token.text == "(" and _is_redundant(token, result, get_last_token(pending), keywords):
            pending += token.items[::-1]
        else:
            result.append(token)
    return result


def _is_redundant(
    group: Token, before: list[Token], after: Token, keywords: Collection[str]
) -> bool:
    previous = get_last_token(before)
    is_call = _is_operand_end(previous, keywords) or get_last_token(before, 2).text == "."
    if is_call or after.text in ("=>", "->") or not group.items:
        return False
    inner = _find_lowest_precedence(group.items, keywords)
    left = _get_precedence(previous, get_last_token(before, 2), keywords)
    # An assignment or a condition on the left takes all that follows it anyway.
    left = 0 if left <= _PRECEDENCE["?"] else left
    right = _POSTFIX if after.text in _POSTFIX_OPERATORS else _PRECEDENCE.get(after.text, 0)
    # These operators are associative.
    is_associative = inner == left and (previous.text in ("&&", "||", "??") or inner == _UNARY)
    is_left_associative = right > _PRECEDENCE["?"] and after.text != "**"
    return (inner > left or is_associative) and (
        inner > right or (inner == right and is_left_associative)
    )


def _is_operand_end(token: Token, keywords: Collection[str]) -> bool:
    if token.kind == WORD:
        return token.text not in keywords
    return token.kind != OPERATOR or token.text == "?."


def _get_precedence(token: Token, previous: Token, keywords: Collection[str]) -> int:
    """Return the precedence of an operator, or 0 for any other token."""
    is_prefix = not _is_operand_end(previous, keywords) and previous.text not in ("++", "--")
    if token.text in _PREFIX_WORDS or (is_prefix and token.text in ("!", "~", "-", "+", "*", "&")):
        return _UNARY
    return _PRECEDENCE.get(token.text, 0)


def _find_lowest_precedence(items: list[Token], keywords: Collection[str]) -> int:
    level = _ATOM
    for previous, token in zip([EMPTY_TOKEN, *items], items, strict=False):
        if token.text in (",", ";"):
            return 0
        level = min(level, _get_precedence(token, previous, keywords) or _ATOM)
    return level
