"""Rust's statements, locals and literals."""

import re
from collections.abc import Iterator

from mokata.testing.languages.c_family.normalizer import (
    LocalDeclaration,
    SyntaxRules,
    escape_raw_string,
    find_nearby_token,
    join_token_text,
)
from mokata.testing.languages.c_family.tokens import (
    OPERATOR,
    STRING,
    WORD,
    Token,
    find_token,
    get_last_token,
    get_token,
    split_tokens,
)

_BLOCK_STARTS = ("for", "if", "while", "loop", "match", "fn", "{")


class RustSyntaxRules(SyntaxRules):
    keywords = frozenset({"return", "if", "while", "match", "in", "else", "break", "mut"})

    def canonicalize(self, items: list[Token], before: Token, group: Token) -> list[Token]:
        if group.text == "{" and before.text[:1].isupper() and before.kind == WORD:
            items = _expand_field_shorthand(items)
        result: list[Token] = []
        pending = items[::-1]
        while pending:
            token, last = pending.pop(), get_last_token(result)
            if last.text in ("=>", "|", "||") and _is_bare_block(token):
                # rustfmt adds and removes the braces of a closure or of a match arm.
                comma = [token.copy_with(OPERATOR, ",")] if last.text == "=>" else []
                pending += [*comma, *_strip_trailing_semicolon(token.items)[::-1]]
            elif token.text == "," and last.text in (",", "where"):
                continue
            else:
                result += _canonicalize_token(token, last, get_last_token(result, 2))
        return _remove_optional_commas(result)

    def split_statements(self, items: list[Token]) -> list[list[Token]]:
        statements: list[list[Token]] = [[]]
        for index, token in enumerate(items):
            statements[-1].append(token)
            ends_block = token.text == "{" and statements[-1][0].text in _BLOCK_STARTS
            if token.text == ";" or (ends_block and get_token(items, index + 1).text != "else"):
                statements.append([])
        return [statement for statement in statements if statement]

    def find_declarations(self, items: list[Token]) -> Iterator[LocalDeclaration]:
        for index, token in enumerate(items):
            last = get_token(items, index - 1)
            if token.text == "let" and last.text not in ("if", "while", "&&"):
                pattern = items[index + 1 : find_nearby_token(items, index, "=", ":", ";")]
                yield LocalDeclaration(
                    tuple(_iter_bound_names(pattern)),
                    find_nearby_token(items, index, ";"),
                    len(items),
                )
            elif token.text in ("let", "for"):
                operator_index = find_nearby_token(items, index, "=", "in", ";")
                body = find_nearby_token(items, operator_index, "{")
                if get_token(items, operator_index).text in ("=", "in"):
                    yield LocalDeclaration(
                        tuple(_iter_bound_names(items[index + 1 : operator_index])), body, body + 1
                    )
            elif token.text == "|" and (last.kind == OPERATOR or last.text == "move"):
                pipe_index = find_nearby_token(items, index + 1, "|")
                names = _list_parameters(items[index + 1 : pipe_index])
                yield LocalDeclaration(
                    names, pipe_index, find_nearby_token(items, pipe_index, ",", ";")
                )
            elif token.text == "fn":
                body = find_nearby_token(items, index, "{", ";")
                names = _list_parameters(
                    get_token(items, find_nearby_token(items, index, "(")).items
                )
                yield LocalDeclaration(names, body, body + 1)

    def parse_loop(self, statement: list[Token]) -> tuple[list[Token], list[Token]] | None:
        if statement[0].text != "for":
            return None
        return statement[find_token(statement, "in") + 1 : -1], statement[-1:]

    def find_row_group(self, expression: list[Token]) -> Token | None:
        if re.fullmatch(r"&?(vec!)?\[(\.(into_)?iter\()?", join_token_text(expression)):
            group = expression[find_token(expression, "[")]
            return group if find_token(group.items, ";") == len(group.items) else None
        return None


def _is_bare_block(token: Token) -> bool:
    items = _strip_trailing_semicolon(token.items)
    return token.text == "{" and bool(items) and find_token(items, ";", ",", ":") == len(items)


def _strip_trailing_semicolon(items: list[Token]) -> list[Token]:
    return items[:-1] if get_last_token(items).text == ";" else items


def _canonicalize_token(token: Token, last: Token, second_last: Token) -> list[Token]:
    if token.kind == STRING and token.text.startswith(("r", "br", "cr")):
        return [escape_raw_string(token)]
    if token.kind == STRING and "\\\n" in token.text:
        return [token.copy_with(STRING, re.sub(r"\\\n\s*", "", token.text))]
    if last.text == "!" and second_last.text == "vec" and token.text in ("(", "{"):
        return [token.copy_with(token.kind, "[", token.items)]
    if token.text == ";" and last.text == "return":
        return [token.copy_with(OPERATOR, "!"), token]
    return [token]


def _remove_optional_commas(items: list[Token]) -> list[Token]:
    """Remove commas at the end of generics or a `where` clause, and between match arms."""
    has_arms = find_token(items, "=>") < len(items)
    return [
        token
        for index, token in enumerate(items)
        if token.text != ","
        or not (
            get_token(items, index + 1).text in ("{", "|")
            or (has_arms and get_token(items, index - 1).text == "{")
        )
    ]


def _expand_field_shorthand(items: list[Token]) -> list[Token]:
    """Rewrite `Cart { total }` as `Cart { total: total }`, so that the local can be renamed."""
    expanded = []
    for index, token in enumerate(items):
        is_shorthand = get_token(items, index - 1).text in ("", ",") and get_token(
            items, index + 1
        ).text in ("", ",")
        if is_shorthand and token.kind == WORD and token.text.islower():
            expanded += [token.copy_with(WORD, token.text), token.copy_with(OPERATOR, ":")]
        expanded.append(token)
    return expanded


def _list_parameters(items: list[Token]) -> tuple[Token, ...]:
    # Attributes such as `#[case]` come before the name.
    parts = (part[2:] if part[0].text == "#" else part for part in split_tokens(items))
    return tuple(
        name for part in parts for name in _iter_bound_names(part[: find_token(part, ":")])
    )


def _iter_bound_names(pattern: list[Token]) -> Iterator[Token]:
    for index, token in enumerate(pattern):
        is_path = get_token(pattern, index + 1).text in ("::", ":", "(", "{", "!")
        is_variable = token.kind == WORD and not token.text[0].isupper() and not is_path
        if is_variable and token.text not in ("mut", "ref", "self", "true", "false"):
            yield token
        yield from _iter_bound_names(token.items)
