"""Splits source code into tokens, nested by their brackets. Comments are left out.

The hook imports this module.
"""

import re
lazy from collections.abc import Iterator

from mokata.testing.analysis import UnparsableSourceError

# The kinds of token, as the lexers' patterns name them. A lexer may add kinds of its own.
WORD, STRING, NUMBER, OPERATOR, GROUP = "word", "string", "number", "operator", "group"

COMMON_TOKENS_PATTERN = r"""
    | (?P<open>[(\[{]) | (?P<close>[)\]}])
    | (?P<number>(?:\d|(?<![\w.)\]])\.\d)(?>(?:[eE][+-]\d|\w|\.(?![.A-Za-z_]))*))
    | (?P<word>[\w$]++)
    | (?P<operator>\.\.[.=]?|[=!]==?|[-=]>|<-|::|:=|&&=?|\|\|=?|\?\?=?|\?\.(?!\d)|\+\+|--
        |(?:\*\*|<<|>>>?|[-+*/%&|^<>])=?|[^\s"'`])
"""
QUOTED_PATTERN = r"""  "(?>(?:[^"\\\n]|\\.)*)" | '(?>(?:[^'\\\n]|\\.)*)'  """
COMMENTS_PATTERN = r"(?>(?:\s++|//[^\n]*+|/\*.*?\*/)*)(?!/\*)"

_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_MAX_DEPTH = 120


class Token:
    """A word, literal or operator, or a bracketed group whose `text` is its opening bracket."""

    __slots__ = ("end", "items", "kind", "newline", "start", "text")

    def __init__(self, kind: str, text: str, start: int, end: int, newline: bool = False) -> None:
        self.kind = kind
        self.text = text
        self.start = start
        self.end = end
        self.newline = newline  # Whether it is the first on its line.
        self.items: list[Token] = []

    def copy_with(self, kind: str, text: str, items: list[Token] | None = None) -> Token:
        """Return a new token at the same source position."""
        token = Token(kind, text, self.start, self.end, self.newline)
        token.items = items or []
        return token


EMPTY_TOKEN = Token(OPERATOR, "", 0, 0)


class Lexer:
    """`pattern` skips space and comments, then matches one token in a group named for its kind."""

    pattern = ""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._match = re.compile(self.pattern, re.VERBOSE | re.DOTALL).match
        self._depth = 0

    def read_tokens(self, closing_bracket: str = "") -> list[Token]:
        """Read tokens through `closing_bracket`, or to the end of the text."""
        self._depth += 1
        try:
            if self._depth > _MAX_DEPTH:
                raise UnparsableSourceError
            return self._read_group(closing_bracket)
        finally:
            self._depth -= 1

    def _read_group(self, closing_bracket: str) -> list[Token]:
        text, match_token = self.text, self._match
        items: list[Token] = []
        is_line_start = self.position == 0
        while match := match_token(text, self.position):
            kind = match.lastgroup or ""
            start, end = match.span(kind)
            if kind == "close" or start == len(text):
                self.position = end
                if match[kind] != closing_bracket:
                    break
                return items
            is_line_start = is_line_start or text.find("\n", self.position, start) >= 0
            token = Token(kind, text[start:end], start, end, is_line_start)
            self.position = end
            if kind == "open":
                token.kind, token.items = GROUP, self.read_tokens(_CLOSING_BRACKETS[token.text])
                token.end = self.position
            if result := self.read_special(token, items) if kind == "special" else token:
                items.append(result)
                is_line_start = False
        raise UnparsableSourceError

    def read_special(self, token: Token, before: list[Token]) -> Token | None:
        """Finish reading a token that `pattern` cannot match alone. Return None for a comment."""
        raise UnparsableSourceError


def get_token(items: list[Token], index: int) -> Token:
    """Return `items[index]`, or `EMPTY_TOKEN` if `index` is out of range."""
    return items[index] if 0 <= index < len(items) else EMPTY_TOKEN


def get_last_token(items: list[Token], offset: int = 1) -> Token:
    """Return `items[-offset]`, or `EMPTY_TOKEN` if `offset` is out of range."""
    return get_token(items, len(items) - offset)


def find_token(items: list[Token], *texts: str, start: int = 0) -> int:
    """Return the index of the first token with one of `texts`, or `len(items)`."""
    return next((i for i in range(start, len(items)) if items[i].text in texts), len(items))


def split_tokens(items: list[Token], separator: str = ",") -> list[list[Token]]:
    """Split `items` at `separator`, and drop the empty parts."""
    parts: list[list[Token]] = [[]]
    for token in items:
        if token.text == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def walk_tokens(items: list[Token]) -> Iterator[Token]:
    """Yield every token at every nesting level, in source order."""
    stack = items[::-1]
    while stack:
        token = stack.pop()
        yield token
        stack += token.items[::-1]


def list_word_tokens(items: list[Token]) -> list[str]:
    """Return the text of every word token at every nesting level."""
    return [token.text for token in walk_tokens(items) if token.kind == WORD]
