"""The tokens of JavaScript that depend on context: regular expressions, templates and JSX."""

import html
import re

from mokata.testing.analysis import UnparsableSourceError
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
    get_last_token,
)

OPERATOR_WORDS = frozenset(
    {"return", "typeof", "instanceof", "in", "of", "new", "delete", "void", "throw", "case"}
    | {"do", "else", "yield", "await", "default", "extends"}
)
_REGEX_LITERAL_PATTERN = re.compile(r"/(?>(?:[^/\\\[\n]|\\.|\[(?>(?:[^\]\\\n]|\\.)*)\])+)/(\w*)")
_TEMPLATE_TEXT_PATTERN = re.compile(r"(?>(?:[^`\\$]|\\.|\$(?!\{))*)", re.DOTALL)
_TAG_PART_PATTERN = re.compile(
    COMMENTS_PATTERN
    + r"""(?:(?P<name>[\w$][\w$.:-]*+)|(?P<string>"[^"]*+"|'[^']*+')|(?P<operator>/?>|[={]))""",
    re.DOTALL,
)
_JSX_TEXT_PATTERN = re.compile(r"[^<>{}]*+")
_CLOSING_TAG_PATTERN = re.compile(r"</\s*+[\w$.:-]*+\s*+>")
_MAX_BACKTRACK_COUNT = 40


class JavaScriptLexer(Lexer):
    pattern = (
        rf"(?:\A\#![^\n]*+)? {COMMENTS_PATTERN} (?: (?P<end>\Z) | (?P<special>`|/=?|<[<=]?=?)"
        rf"| (?P<string>{QUOTED_PATTERN}) {COMMON_TOKENS_PATTERN})"
    )

    def __init__(self, text: str, *, jsx: bool) -> None:
        super().__init__(text)
        self._jsx = jsx
        self._backtrack_count = 0

    def read_special(self, token: Token, before: list[Token]) -> Token:
        token.kind = OPERATOR
        if token.text == "`":
            return self._read_template(token)
        if not _is_value_expected(before):
            return token
        if token.text.startswith("/"):
            return self._read_regex(token)
        return self._read_element_or_operator(token) if self._jsx and token.text == "<" else token

    def _read_regex(self, token: Token) -> Token:
        match = _REGEX_LITERAL_PATTERN.match(self.text, token.start)
        if match is None:
            raise UnparsableSourceError
        token.end = self.position = match.end()
        return token.copy_with("regex", match[0].removesuffix(match[1]) + "".join(sorted(match[1])))

    def _read_template(self, token: Token) -> Token:
        parts = []
        while True:
            start = self.position
            end = _require_match(_TEMPLATE_TEXT_PATTERN, self.text, start).end()
            parts.append(Token(STRING, f"`{self.text[start:end]}`", start, end))
            if self.text.startswith("`", end):
                break
            if not self.text.startswith("${", end):
                raise UnparsableSourceError
            self.position = end + 2
            parts.append(self._read_interpolation(end))
        token.end = self.position = end + 1
        if len(parts) == 1:
            return token.copy_with(STRING, parts[0].text)
        return token.copy_with(GROUP, "`", parts)

    def _read_interpolation(self, start: int) -> Token:
        interpolation = Token(GROUP, "${", start, start)
        interpolation.items = self.read_tokens("}")
        interpolation.end = self.position
        return interpolation

    def _read_element_or_operator(self, token: Token) -> Token:
        try:
            return self._read_element(token)
        except UnparsableSourceError:  # It may be a list of type parameters.
            self._backtrack_count += 1
            if self._backtrack_count > _MAX_BACKTRACK_COUNT:
                raise
            self.position = token.end
            return token

    def _read_element(self, opener: Token) -> Token:
        parts: list[Token] = []
        while True:
            match = _require_match(_TAG_PART_PATTERN, self.text, self.position)
            self.position = match.end()
            if match["operator"] in (">", "/>"):
                break
            parts += self._read_tag_part(match, is_first=not parts)
        children = self._read_children() if match["operator"] == ">" else []
        element = opener.copy_with(
            GROUP, "<>", [*parts, opener.copy_with(OPERATOR, "/>"), *children]
        )
        element.end = self.position
        return element

    def _read_tag_part(self, match: re.Match[str], *, is_first: bool) -> list[Token]:
        token = Token(OPERATOR, "=", *match.span())
        if match["string"]:
            return [token.copy_with(STRING, f"'{html.unescape(match['string'][1:-1])}'")]
        if match["operator"]:
            return [
                self._read_interpolation(match.end() - 1) if match["operator"] == "{" else token
            ]
        if not is_first or (match["name"].islower() and "." not in match["name"]):
            return [token.copy_with("markup", match["name"] + " ")]
        self._skip_type_arguments()
        segments = re.split(r"(\.)", match["name"])
        return [
            token.copy_with(OPERATOR if segment == "." else WORD, segment) for segment in segments
        ]

    def _skip_type_arguments(self) -> None:
        if match := re.compile(r"<(?:[^<>]|<[^<>]*+>){1,300}>").match(self.text, self.position):
            self.position = match.end()

    def _read_children(self) -> list[Token]:
        children: list[Token] = []
        text = ""
        while True:
            match = _require_match(_JSX_TEXT_PATTERN, self.text, self.position)
            text += re.sub(
                r"\s++", lambda space: _collapse_whitespace(space, len(space.string)), match[0]
            )
            token = Token(OPERATOR, self.text[match.end() : match.end() + 1], *match.span())
            self.position = match.end() + 1
            closing = _CLOSING_TAG_PATTERN.match(self.text, match.end())
            child = None if closing else self._read_child(token)
            if child and child.text == "${" and not "".join(_list_nonblank_texts(child)):
                text += " " * len(child.items)  # `{" "}` is a space, and `{/* note */}` nothing.
                continue
            children += [token.copy_with(STRING, f"'{re.sub(' +', ' ', text)}'")] if text else []
            if closing:
                self.position = closing.end()
                return children
            children += [child] if child else []
            text = ""

    def _read_child(self, opener: Token) -> Token:
        if opener.text not in ("{", "<"):
            raise UnparsableSourceError
        return (
            self._read_interpolation(self.position - 1)
            if opener.text == "{"
            else self._read_element(opener)
        )


def _collapse_whitespace(whitespace: re.Match[str], length: int) -> str:
    """JSX drops the space at either end of a text if it holds a line break."""
    return (
        ""
        if "\n" in whitespace[0] and (whitespace.start() == 0 or whitespace.end() == length)
        else " "
    )


def _list_nonblank_texts(interpolation: Token) -> list[str]:
    return ["" if token.text in ("' '", '" "') else token.text for token in interpolation.items]


def _require_match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    match = pattern.match(text, position)
    if match is None:
        raise UnparsableSourceError
    return match


def _is_value_expected(before: list[Token]) -> bool:
    last, second_last = get_last_token(before), get_last_token(before, 2)
    if last.kind == WORD:
        return last.text in OPERATOR_WORDS and second_last.text != "."
    if last.kind == GROUP:
        return last.text == "(" and second_last.text in ("if", "while")
    is_non_null_assertion = (
        last.text == "!" and second_last.end == last.start and second_last.kind in (WORD, GROUP)
    )
    return last.kind == OPERATOR and last.text not in ("++", "--") and not is_non_null_assertion
