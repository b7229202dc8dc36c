"""Java's statements, locals and literals."""

import re
import textwrap
from collections.abc import Iterator

from mokata.testing.languages.c_family.normalizer import (
    LocalDeclaration,
    SyntaxRules,
    find_nearby_token,
    join_token_text,
)
from mokata.testing.languages.c_family.tokens import (
    COMMENTS_PATTERN,
    COMMON_TOKENS_PATTERN,
    GROUP,
    OPERATOR,
    QUOTED_PATTERN,
    STRING,
    WORD,
    Lexer,
    Token,
    find_token,
    get_last_token,
    get_token,
    split_tokens,
)

_NON_TYPE_KEYWORDS = (
    "return",
    "throw",
    "new",
    "else",
    "case",
    "assert",
    "yield",
    "instanceof",
    "do",
)
_COLLECTION_PATTERN = re.compile(
    r"(new[\w.]+\[+)?\{|(List\.|Set\.|Stream\.|Arrays\.)?(of|asList)\("
)


class JavaLexer(Lexer):
    pattern = (
        rf"{COMMENTS_PATTERN} (?: (?P<end>\Z)"
        rf'| (?P<string>"""(?>(?:[^"\\]|\\.|"(?!""))*)""" | (?!""") (?:{QUOTED_PATTERN}))'
        rf"{COMMON_TOKENS_PATTERN})"
    )


class JavaSyntaxRules(SyntaxRules):
    keywords = frozenset(_NON_TYPE_KEYWORDS)
    can_call_locals = False

    def canonicalize(self, items: list[Token], before: Token, group: Token) -> list[Token]:
        result: list[Token] = []
        for index, original in enumerate(items):
            token = _canonicalize_token(original, get_token(items, index + 1))
            first = get_last_token(result, 2)
            # Formatters split long strings into concatenations.
            is_concatenation = token.text[:1] == first.text[:1] == '"' and result[-1].text == "+"
            if is_concatenation and get_token(items, index + 1).text != ".":
                first.text, first.end = first.text[:-1] + token.text[1:], token.end
                result.pop()
            elif token.text != "final":
                result.append(token)
        return result

    def split_statements(self, items: list[Token]) -> list[list[Token]]:
        statements: list[list[Token]] = [[]]
        has_assignment = False
        for index, token in enumerate(items):
            statements[-1].append(token)
            has_assignment = has_assignment or token.text in ("=", "return")
            is_continued = has_assignment or get_token(items, index + 1).text in (
                "else",
                "catch",
                "finally",
                ",",
            )
            if token.text == ";" or (token.text == "{" and not is_continued):
                statements.append([])
                has_assignment = False
        return [statement for statement in statements if statement and statement[0].text != ";"]

    def find_declarations(self, items: list[Token]) -> Iterator[LocalDeclaration]:
        for index, token in enumerate(items):
            following = get_token(items, index + 1).text
            if following in ("=", ";") and _is_declared(items, index):
                yield LocalDeclaration((token,), index, len(items))
            elif token.text == "(" and following == "->":
                names = tuple(part[-1] for part in split_tokens(token.items))
                yield LocalDeclaration(names, index, find_nearby_token(items, index, ",", ";"))
            elif token.text == "(" and (
                following in ("{", "throws") or get_token(items, index - 1).text == "for"
            ):
                inner = token.items
                names = tuple(
                    candidate
                    for inner_index, candidate in enumerate(inner)
                    if _is_parameter(inner, inner_index)
                )
                yield LocalDeclaration(names, index, find_nearby_token(items, index, "{", ";") + 1)

    def parse_loop(self, statement: list[Token]) -> tuple[list[Token], list[Token]] | None:
        if statement[0].text != "for":
            return None
        header = get_token(statement, 1).items
        return header[find_token(header, ":") + 1 :], statement[2:]

    def find_row_group(self, expression: list[Token]) -> Token | None:
        if not _COLLECTION_PATTERN.fullmatch(join_token_text(expression)):
            return None
        return self.find_row_group(expression[-1].items) or expression[-1]


def _canonicalize_token(token: Token, following: Token) -> Token:
    if token.text.startswith('"""'):
        text = textwrap.dedent(token.text[3:-3].partition("\n")[2])
        return token.copy_with(STRING, f'"{text}"')
    if token.kind == WORD and following.text == "->" and token.text != "default":
        return token.copy_with(GROUP, "(", [token.copy_with(WORD, token.text)])
    if token.text == "return" and following.text == ";":
        return token.copy_with(OPERATOR, "return;")
    return token


def _is_declared(items: list[Token], index: int) -> bool:
    """Whether a name follows a type."""
    last = get_token(items, index - 1)
    is_type = (last.kind == WORD and last.text not in _NON_TYPE_KEYWORDS) or last.text == "..."
    is_array = last.text == "[" and not last.items
    is_generic = last.text in (">", ">>", ">>>") and any(
        token.text == "<" for token in items[max(index - 30, 0) : index]
    )
    has_terminator = get_token(items, index + 1).text in ("=", ":", ",", "")
    return items[index].kind == WORD and (is_type or is_array or (is_generic and has_terminator))


def _is_parameter(items: list[Token], index: int) -> bool:
    return get_token(items, index + 1).text in ("=", ":", ",", "") and _is_declared(items, index)
