"""JavaScript's statements, locals and literals."""

import posixpath
import re
from collections.abc import Iterator
from typing import ClassVar

from mokata.testing.analysis.units import ImportLink
from mokata.testing.languages.c_family.normalizer import (
    LocalDeclaration,
    SyntaxRules,
    find_nearby_token,
    unquote_string_token,
)
from mokata.testing.languages.c_family.tokens import (
    GROUP,
    NUMBER,
    OPERATOR,
    STRING,
    WORD,
    Token,
    find_token,
    get_token,
    split_tokens,
)
from mokata.testing.languages.javascript.annotations import strip_type_annotations
from mokata.testing.languages.javascript.lexer import OPERATOR_WORDS

VARIABLE_KEYWORDS = ("const", "let", "var")
SCRIPT_EXTENSION_PATTERN = re.compile(r"\.[cm]?[jt]sx?$")
_CONTROL_KEYWORDS = ("if", "for", "while", "switch", "with", "await")
_NON_FINAL_KEYWORDS = (OPERATOR_WORDS - {"return"}) | {
    *VARIABLE_KEYWORDS,
    "import",
    "export",
    "from",
    "async",
}
_CONTINUATION_KEYWORDS = frozenset(
    {"else", "catch", "finally", "instanceof", "in", "of", "extends", "implements", "from"}
)
_STANDALONE_KEYWORDS = ("return", "break", "continue", "debugger")
_MODULE_LOADERS = (
    "mock",
    "doMock",
    "unmock",
    "requireActual",
    "importActual",
    "unstable_mockModule",
)


class JavaScriptSyntaxRules(SyntaxRules):
    keywords = OPERATOR_WORDS
    has_significant_brace_commas = False
    synonyms: ClassVar[dict[str, str]] = {"let": "const", "var": "const"}

    def __init__(self, path: str) -> None:
        self._path = path
        self._is_typescript = path.endswith(("ts", "tsx"))
        self._parameters: set[Token] = set()
        self._specifiers: set[Token] = set()

    def build_link(self, specifier: str, member: str = "") -> ImportLink:
        """Build a link. A relative `specifier` is resolved from the root, so a test may move."""
        if not specifier.startswith("."):
            return ImportLink(specifier.removeprefix("node:"), member, specifier)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self._path), specifier))
        return ImportLink(
            f"./{SCRIPT_EXTENSION_PATTERN.sub('', path)}".removesuffix("/index"), member, specifier
        )

    def parse_import_call(self, items: list[Token], index: int) -> ImportLink | None:
        loader, arguments = get_token(items, index - 1), items[index].items
        if get_token(arguments, 0).kind != STRING or loader.text not in (
            "require",
            "import",
            *_MODULE_LOADERS,
        ):
            return None
        return self.build_link(unquote_string_token(arguments[0]), "default")

    def canonicalize(self, items: list[Token], before: Token, group: Token) -> list[Token]:
        if group in self._specifiers:
            return items
        if self._is_typescript:
            items = strip_type_annotations(items, is_parameter_list=group in self._parameters)
        may_be_object = group.text == "{" and before.text not in ("=>", "(", "else", "try")
        result: list[Token] = []
        for index, token in enumerate(items):
            self._classify_group(items, index)
            is_key = may_be_object and _is_entry_start(get_token(items, index - 1), token)
            result += (
                _canonicalize_key(token, get_token(items, index + 1))
                if is_key
                else _canonicalize_token(items, index)
            )
        return result

    def _classify_group(self, items: list[Token], index: int) -> None:
        if _is_parameter_list(items, index):
            self._parameters.add(items[index])
        elif items[index].text == "{" and (
            get_token(items, index + 1).text == "from"
            or get_token(items, index - 1).text == "export"
        ):
            self._specifiers.add(items[index])

    def split_statements(self, items: list[Token]) -> list[list[Token]]:
        statements: list[list[Token]] = [[]]
        for index, token in enumerate(items):
            if _is_statement_start(items, index):
                statements.append([])
            statements[-1].append(token)
        return [statement for statement in statements if statement and statement[0].text != ";"]

    def find_declarations(self, items: list[Token]) -> Iterator[LocalDeclaration]:
        for index, token in enumerate(items):
            following = get_token(items, index + 1)
            if token.text in VARIABLE_KEYWORDS:
                yield LocalDeclaration(tuple(iter_declared_variables(items, index)), 0, len(items))
            elif token.text in ("function", "class") and following.kind == WORD:
                yield LocalDeclaration((following,), 0, len(items))
            elif token.text == "(" and get_token(token.items, 0).text in VARIABLE_KEYWORDS:
                end = index + 2 if following.text == "{" else len(items)
                yield LocalDeclaration(tuple(iter_declared_variables(token.items, 0)), index, end)
            elif _is_parameter_list(items, index):
                body = index + 1 + (following.text == "=>")
                end = (
                    body + 1
                    if get_token(items, body).text == "{"
                    else _find_statement_end(items, body, ",")
                )
                yield LocalDeclaration(tuple(_iter_pattern_names(token)), index, end)

    def parse_loop(self, statement: list[Token]) -> tuple[list[Token], list[Token]] | None:
        if statement[0].text == "for":
            header = get_token(statement, 1).items
            return header[find_token(header, "of") + 1 :], statement[2:]
        call = find_token(statement, "forEach")
        if call + 1 >= len(statement):
            return None
        return statement[: call - 1], statement[call + 1].items

    def find_row_group(self, expression: list[Token]) -> Token | None:
        if len(expression) != 1:
            return None
        token = expression[0]
        if token.text == "(":
            return self.find_row_group(token.items)
        return token if token.text == "[" else None

    def is_subtest(self, statement: list[Token]) -> bool:
        texts = [token.text for token in statement if token.text not in ("await", ";")]
        arguments = (
            split_tokens(statement[find_token(statement, "(") :][0].items) if "(" in texts else []
        )
        return texts[1:] == [".", "test", "("] and len(arguments) > 1


def iter_declared_variables(items: list[Token], keyword_index: int) -> Iterator[Token]:
    """Yield the names that the `const`, `let` or `var` at `keyword_index` declares."""
    for part in split_tokens(
        items[keyword_index + 1 : _find_statement_end(items, keyword_index + 1)]
    ):
        if get_token(part, 1).text in ("", "=", "of", "in"):
            yield from _iter_pattern_names(part[0])


def _find_statement_end(items: list[Token], start: int, *terminators: str) -> int:
    end = find_nearby_token(items, start, ";", *terminators)
    return next(
        (index for index in range(start + 1, end) if _is_statement_start(items, index)), end
    )


def _is_statement_start(items: list[Token], index: int) -> bool:
    token, last, second_last = (
        items[index],
        get_token(items, index - 1),
        get_token(items, index - 2),
    )
    if token.text in _CONTINUATION_KEYWORDS and token.kind == WORD:
        return False
    if last.text == ";":
        return True
    if token.kind not in (WORD, STRING) and token.text != "@":
        return False
    if last.kind == OPERATOR:
        return token.newline and last.text in ("++", "--", ">", ">>", "return;")
    is_unfinished = last.text in _NON_FINAL_KEYWORDS and second_last.text != "."
    if is_unfinished or (last.text == "(" and second_last.text in ("if", "for", "while")):
        return False
    return token.newline or last.text == "{"


def _is_parameter_list(items: list[Token], index: int) -> bool:
    following = get_token(items, index + 1).text
    return items[index].text == "(" and (
        following == "=>"
        or (following == "{" and get_token(items, index - 1).text not in _CONTROL_KEYWORDS)
    )


def _iter_pattern_names(pattern: Token) -> Iterator[Token]:
    if pattern.kind == WORD:
        yield pattern
    for part in split_tokens(pattern.items):
        target = part[: find_token(part, "=")]
        if target:
            yield from _iter_pattern_names(target[-1])


def _is_entry_start(last: Token, token: Token) -> bool:
    """The entries of a type may also end at a semicolon or with their line."""
    is_next = last.text == ";" or (token.newline and last.kind != OPERATOR)
    return last.text in ("", ",") or (token.kind == STRING and is_next)


def _canonicalize_key(token: Token, following: Token) -> list[Token]:
    """Unquote a key, and rewrite `{a}` as `{a: a}`, so that the local can be renamed."""
    if following.text in (":", "(", "?") and token.kind in (STRING, NUMBER):
        return [
            token.copy_with(
                WORD, unquote_string_token(token) if token.kind == STRING else token.text
            )
        ]
    if (
        token.kind == WORD
        and following.text in ("", ",")
        and token.text not in _STANDALONE_KEYWORDS
    ):
        return [token.copy_with(WORD, token.text), token.copy_with(OPERATOR, ":"), token]
    return _canonicalize_token([token, following], 0)


def _canonicalize_token(items: list[Token], index: int) -> list[Token]:
    token, following = items[index], get_token(items, index + 1)
    if token.kind == WORD and following.text == "=>":
        return [token.copy_with(GROUP, "(", [token])]
    if token.kind == NUMBER and token.text[0] != ".":  # `5.0` and `5.` are `5`.
        return [token.copy_with(NUMBER, re.sub(r"\.0*(?=[eE]|$)", "", token.text))]
    if token.text == "return" and (following.newline or following.text in ("", ";")):
        return [token.copy_with(OPERATOR, "return;")]
    if token.text == "(" and not token.items and _is_constructor_call(items, index):
        return [token.copy_with(OPERATOR, "")] if following.text == "." else []
    if (
        token.text == "("
        and following.text == ";"
        and get_token(items, index - 1).text in ("if", "for")
    ):
        return [token, following.copy_with(GROUP, "{")]
    return [token]


def _is_constructor_call(items: list[Token], index: int) -> bool:
    """`new Cart` and `new Cart()` are the same."""
    index -= 2
    while get_token(items, index).text == ".":
        index -= 2
    return get_token(items, index).text == "new"
