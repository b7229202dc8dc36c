"""Removes TypeScript type annotations, which have no effect at run time."""

from mokata.testing.languages.c_family.tokens import (
    GROUP,
    OPERATOR,
    WORD,
    Token,
    get_last_token,
    get_token,
)

_TYPE_PREFIXES = ("|", "&", "typeof", "keyof", "readonly", "asserts", "new", "unique", "-")
_ANGLE_DEPTH_DELTAS = {"<": 1, "<<": 2, ">": -1, ">>": -2, ">>>": -3}
_MAX_TYPE_TOKEN_COUNT = 200


def strip_type_annotations(items: list[Token], *, is_parameter_list: bool) -> list[Token]:
    """Return `items` without the type annotations at their top nesting level."""
    items = _group_type_arguments(items)
    result: list[Token] = []
    index = 0
    ternary_depth = 0  # The colon of a conditional is no annotation.
    while index < len(items):
        token = items[index]
        end = (
            _find_annotation_end(items, index, result, is_parameter_list)
            if not ternary_depth
            else index
        )
        if end > index:
            index = end
            continue
        ternary_depth += (token.text == "?") - (token.text == ":" and ternary_depth > 0)
        result.append(token)
        index += 1
    return result


def _group_type_arguments(items: list[Token]) -> list[Token]:
    """Group each `<...>` that follows a name. They are kept, since a test may check types."""
    result: list[Token] = []
    index = 0
    while index < len(items):
        token, last = items[index], get_last_token(result)
        follows_name = last.kind == WORD and last.end == token.start
        may_open_arguments = (
            token.text == "<" and token.kind == OPERATOR and (follows_name or last.kind == OPERATOR)
        )
        if may_open_arguments and (end := _find_closing_angle(items, index)):
            extra = (
                [items[end].copy_with(OPERATOR, items[end].text[1:])]
                if items[end].text != ">"
                else []
            )
            token = token.copy_with(GROUP, "<", [*items[index + 1 : end], *extra])
            token.end, index = items[end].end, end
        if token.text not in ("|", "&") or last.kind != OPERATOR:  # A union may start with its bar.
            result.append(token)
        index += 1
    return result


def _find_closing_angle(items: list[Token], start: int) -> int:
    depth = 0
    for index in range(start, min(len(items), start + _MAX_TYPE_TOKEN_COUNT)):
        depth += (
            _ANGLE_DEPTH_DELTAS.get(items[index].text, 0) if items[index].kind == OPERATOR else 0
        )
        if depth <= 0 or items[index].text in (";", "&&", "||", "===", "!==", "+", "=="):
            return index if depth == 0 else 0
    return 0


def _find_annotation_end(
    items: list[Token], index: int, result: list[Token], is_parameter_list: bool
) -> int:
    token, last, second_last = items[index], get_last_token(result), get_last_token(result, 2)
    if last.kind == OPERATOR:
        return index
    if (
        token.text == "?"
        and is_parameter_list
        and get_token(items, index + 1).text in (":", ",", "")
    ):
        return index + 1
    if token.text == "!" and last.end == token.start:
        return index + 1
    if (
        token.text in ("as", "satisfies")
        and not token.newline
        and get_token(items, index + 1).kind != OPERATOR
    ):
        return _find_type_end(items, index + 1)
    if token.text != ":":
        return index
    end = _find_type_end(items, index + 1)
    is_variable = is_parameter_list or second_last.text in ("const", "let", "var")
    is_return_type = last.text == "(" and get_token(items, end).text in ("=>", "{")
    return end if is_variable or is_return_type else index


def _find_type_end(items: list[Token], index: int) -> int:
    limit = min(len(items), index + _MAX_TYPE_TOKEN_COUNT)
    while index < limit:
        while get_token(items, index).text in _TYPE_PREFIXES:
            index += 1
        atom = get_token(items, index)
        if atom.kind == OPERATOR:
            break
        index = _skip_type_suffixes(items, index + 1, limit)
        following = get_token(items, index).text
        if following not in ("|", "&", "is") and not (following == "=>" and atom.text == "("):
            break
        index += 1
    return index


def _skip_type_suffixes(items: list[Token], index: int, limit: int) -> int:
    while index < limit:
        token = items[index]
        if token.text == "." and get_token(items, index + 1).kind == WORD:
            index += 1
        elif not (token.kind == GROUP and not token.newline and _is_type_suffix(items, index)):
            break
        index += 1
    return index


def _is_type_suffix(items: list[Token], index: int) -> bool:
    return items[index].text in ("[", "<") or get_token(items, index - 1).text == "import"
