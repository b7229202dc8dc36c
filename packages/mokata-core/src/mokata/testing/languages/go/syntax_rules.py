"""Go's statements, locals and literals."""

from collections.abc import Iterator

from mokata.testing.languages.c_family.normalizer import (
    LocalDeclaration,
    SyntaxRules,
    escape_raw_string,
    find_nearby_token,
    join_token_text,
)
from mokata.testing.languages.c_family.tokens import (
    COMMENTS_PATTERN,
    COMMON_TOKENS_PATTERN,
    OPERATOR,
    QUOTED_PATTERN,
    WORD,
    Lexer,
    Token,
    find_token,
    get_last_token,
    get_token,
    split_tokens,
)

_HEADER_KEYWORDS = ("if", "for", "switch")


class GoLexer(Lexer):
    pattern = rf"""{COMMENTS_PATTERN}
        (?: (?P<end>\Z) | (?P<string>{QUOTED_PATTERN} | `[^`]*+`) {COMMON_TOKENS_PATTERN})"""


class GoSyntaxRules(SyntaxRules):
    keywords = frozenset({*_HEADER_KEYWORDS, "return", "range", "case", "else", "go", "defer"})
    can_keys_be_names = True

    def canonicalize(self, items: list[Token], before: Token, group: Token) -> list[Token]:
        """Insert the semicolons that the compiler would, and tag struct field names."""
        result: list[Token] = []
        for token in items:
            last = get_last_token(result)
            if token.newline and (last.kind != OPERATOR or last.text in ("++", "--")):
                result.append(Token(OPERATOR, ";", last.end, last.end))
            if last.text == "return" and (token.newline or token.text == ";"):
                last.kind, last.text = OPERATOR, "return;"
            if last.text == "interface" and token.text == "{" and not token.items:
                last.text, last.end = "any", token.end
            else:
                result.append(escape_raw_string(token) if token.text.startswith("`") else token)
        if get_last_token(result).text == "return":
            result[-1].kind, result[-1].text = OPERATOR, "return;"
        for field in split_tokens(result, ";") if before.text == "struct" else ():
            for name in (
                _iter_leading_names(field) if get_token(field, 1).text not in ("", ".") else ()
            ):
                name.kind, name.text = "field", f"{name.text} "
        return result

    def split_statements(self, items: list[Token]) -> list[list[Token]]:
        return split_tokens(items, ";")

    def find_declarations(self, items: list[Token]) -> Iterator[LocalDeclaration]:
        for index, token in enumerate(items):
            if token.text == ":=":
                yield _parse_short_declaration(items, index)
            elif token.text in ("var", "const"):
                specs = get_token(items, index + 1)
                name_lists = split_tokens(specs.items, ";") or [items[index + 1 : index + 40]]
                names = tuple(name for entry in name_lists for name in _iter_leading_names(entry))
                yield LocalDeclaration(names, find_nearby_token(items, index, ";"), len(items))
            elif token.text == "func":
                body = find_nearby_token(items, index, ";", ",", "=", "{")
                groups = [entry for entry in items[index:body] if entry.text == "("]
                names = tuple(name for entry in groups for name in _list_parameters(entry))
                yield LocalDeclaration(names, body, body + (get_token(items, body).text == "{"))

    def parse_loop(self, statement: list[Token]) -> tuple[list[Token], list[Token]] | None:
        if statement[0].text != "for":
            return None
        return statement[find_token(statement, "range") + 1 : -1], statement[-1:]

    def find_row_group(self, expression: list[Token]) -> Token | None:
        is_literal = get_token(expression, 0).text in ("[", "map") and expression[-1].text == "{"
        return expression[-1] if is_literal else None

    def is_subtest(self, statement: list[Token]) -> bool:
        """`t.Run(...)`, a fuzz test's `f.Add(...)`, or `Run` on a suite with a function."""
        if join_token_text(statement[1:]) not in (".Run(", ".Add("):
            return False
        takes_function = any(token.text == "func" for token in statement[-1].items)
        return statement[0].text in ("t", "f") or takes_function


def _iter_leading_names(items: list[Token]) -> Iterator[Token]:
    """Yield `a` and `b` for `a, b int`."""
    index = 0
    while get_token(items, index).kind == WORD:
        yield items[index]
        if get_token(items, index + 1).text != ",":
            break
        index += 2


def _parse_short_declaration(items: list[Token], operator_index: int) -> LocalDeclaration:
    first = max(operator_index - 1, 0)
    while get_token(items, first - 1).text == "," and first > 1:
        first -= 2
    names = tuple(token for token in items[first:operator_index] if token.kind == WORD)
    end = find_nearby_token(items, operator_index, ";")
    if get_token(items, first - 1).text not in _HEADER_KEYWORDS:
        return LocalDeclaration(names, end, len(items))
    if (
        get_token(items, operator_index + 1).text == "range"
        or get_token(items, first - 1).text == "switch"
    ):
        return LocalDeclaration(names, end - 1, end)
    last = end
    for _ in range(2 if get_token(items, first - 1).text == "for" else 1):
        last = find_nearby_token(items, last + 1, ";")
    return LocalDeclaration(names, end, last)


def _list_parameters(group: Token) -> list[Token]:
    parts = split_tokens(group.items)
    is_named = any(len(part) > 1 and part[0].kind == WORD and part[1].text != "." for part in parts)
    return [part[0] for part in parts if part[0].kind == WORD] if is_named else []
