"""Splits Rust into items, and identifies the test-only items.

The hook imports this module.
"""

import re

from mokata.testing.analysis import UnparsableSourceError
from mokata.testing.languages.c_family.tokens import (
    COMMON_TOKENS_PATTERN,
    GROUP,
    STRING,
    WORD,
    Lexer,
    Token,
    get_token,
    split_tokens,
)

_STRING_PATTERN = r"""
    [bc]?r(?P<fence>\#*+)".*?"(?P=fence) | [bc]?"(?>(?:[^"\\]|\\.)*)"
    | b?'(?:[^'\\\n]|\\.[^'\n]{0,9})'
"""
_TOKEN_PATTERN = rf"""
    (?>(?:\s++|//[^\n]*+)*) (?: (?P<special>SPECIAL) | (?P<string>{_STRING_PATTERN})
    | (?P<lifetime>'\w++) | (?![bc]?r\#*+") (?: (?P<end>\Z) {COMMON_TOKENS_PATTERN}))
"""
_NEXT_BRACE_PATTERN = (
    rf"""(?>(?: [^{{}}"'/r]++ | //[^\n]*+ | {_STRING_PATTERN} | r(?!\#*+") | ' | /(?!\*) )*)"""
)
CONTAINER_KEYWORDS = ("mod", "impl", "trait")
_TEST_ATTRIBUTES = ("test", "rstest", "test_case", "quickcheck", "wasm_bindgen_test", "proptest")
_MODIFIERS = ("pub", "(", "async", "unsafe", "default", "extern")
_BLOCK_ITEMS = ("fn", "mod", "impl", "trait", "struct", "enum", "union", "{")


class RustLexer(Lexer):
    pattern = _TOKEN_PATTERN.replace("SPECIAL", r"/\*")

    def read_special(self, token: Token, before: list[Token]) -> Token | None:
        depth = 1  # Block comments nest.
        for delimiter in re.compile(r"/\*|\*/").finditer(self.text, self.position):
            depth += 1 if delimiter[0] == "/*" else -1
            if not depth:
                self.position = delimiter.end()
                return None
        raise UnparsableSourceError


class ShallowRustLexer(RustLexer):
    """Keeps a block that cannot hold items as its text, which is several times faster."""

    pattern = _TOKEN_PATTERN.replace("SPECIAL", r"/\*|\{")

    def read_special(self, token: Token, before: list[Token]) -> Token | None:
        if token.text != "{":
            return super().read_special(token, before)
        start = len(before)
        while start and before[start - 1].text not in (";", "{"):
            start -= 1
        header = [previous.text for previous in before[start:]]
        token.kind = GROUP
        if "fn" not in header and any(word in header for word in CONTAINER_KEYWORDS):
            token.items = self.read_tokens("}")
        else:
            self._skip_block(token)
            token.items = [token.copy_with(STRING, self.text[token.end : self.position])]
        token.end = self.position
        return token

    def _skip_block(self, opener: Token) -> None:
        match_to_brace = re.compile(_NEXT_BRACE_PATTERN, re.VERBOSE | re.DOTALL).match
        depth = 1
        while depth and (match := match_to_brace(self.text, self.position)):
            delimiter = self.text[match.end() : match.end() + 1]
            self.position = match.end() + 1
            if delimiter == "/":
                self.position += 1
                super().read_special(opener, [])
            elif delimiter in ("{", "}"):
                depth += 1 if delimiter == "{" else -1
            else:
                raise UnparsableSourceError


class RustItem:
    """`attributes` holds the inside of each `#[...]`, and `code` what follows them."""

    def __init__(self, start: int, attributes: list[list[Token]], code: list[Token]) -> None:
        self.start = start
        self.end = code[-1].end
        self.attributes = attributes
        self.code = code
        self.keyword_index = _find_keyword_index(code)
        self.keyword = get_token(code, self.keyword_index).text
        self.name = get_token(code, self.keyword_index + 1).text
        self.body = code[-1] if code[-1].text == "{" else None

    @property
    def is_test(self) -> bool:
        return self.keyword == "fn" and any(
            get_attribute_name(attribute) in _TEST_ATTRIBUTES for attribute in self.attributes
        )

    @property
    def is_test_only(self) -> bool:
        return self.is_test or any(map(is_test_cfg, self.attributes))


def parse_rust_items(tokens: list[Token]) -> list[RustItem]:
    """Split `tokens` into items. An inner attribute, `#![...]`, is an item with keyword `#`."""
    items = []
    index = 0
    while index < len(tokens):
        start = tokens[index].start
        attributes = []
        while get_token(tokens, index).text == "#" and get_token(tokens, index + 1).text == "[":
            attributes.append(tokens[index + 1].items)
            index += 2
        end = _find_item_end(tokens, index)
        if index < end:
            items.append(RustItem(start, attributes, tokens[index:end]))
        index = end
    return items


def get_attribute_name(attribute: list[Token]) -> str:
    """Return the name of `attribute`: `test` for `tokio::test(flavor = "multi_thread")`."""
    index = 0
    while get_token(attribute, index + 1).text == "::":
        index += 2
    return get_token(attribute, 0 if get_token(attribute, 0).text == "case" else index).text


def is_test_cfg(attribute: list[Token]) -> bool:
    """Return whether `attribute` is a `cfg` that is true only in a test build."""
    return get_token(attribute, 0).text == "cfg" and _requires_test_build(
        get_token(attribute, 1).items
    )


def is_rust_test_module(items: list[RustItem]) -> bool:
    """Return whether an inner attribute limits `items` to test builds."""
    return any(item.keyword == "#" and is_test_cfg(item.code[-1].items) for item in items)


def _requires_test_build(condition: list[Token]) -> bool:
    name = get_token(condition, 0).text
    parts = [_requires_test_build(part) for part in split_tokens(get_token(condition, 1).items)]
    if name == "any":
        return bool(parts) and all(parts)
    return any(parts) if name == "all" else name == "test" and len(split_tokens(condition)[0]) == 1


def _find_keyword_index(code: list[Token], index: int = 0) -> int:
    while (token := get_token(code, index)).text in _MODIFIERS or (
        token.kind == STRING
        or (token.text == "const" and get_token(code, index + 1).text in ("fn", *_MODIFIERS))
    ):
        index += 1
    return index


def _find_item_end(tokens: list[Token], start: int) -> int:
    if get_token(tokens, start).text == "#":
        return min(start + 3, len(tokens))
    keyword_index = _find_keyword_index(tokens, start)
    keyword = get_token(tokens, keyword_index)
    is_macro = keyword.kind == WORD and get_token(tokens, keyword_index + 1).text in ("!", "::")
    ends_at_brace = keyword.text in _BLOCK_ITEMS or is_macro
    for index in range(start, len(tokens)):
        if tokens[index].text == ";" or (ends_at_brace and tokens[index].text == "{"):
            return index + 1
    return len(tokens)
