"""Recognises the calls that declare a test or a group of tests."""

import re
from itertools import pairwise

from mokata.records import Record
from mokata.testing.analysis.name_matching import TITLE_WILDCARD
from mokata.testing.languages.c_family.normalizer import unquote_string_token
from mokata.testing.languages.c_family.tokens import STRING, WORD, Token, get_token, split_tokens

_TEST_NAME_PATTERN = re.compile(r"[xf]?(it|test|specify)|(it|test)[A-Z_]\w*|\w+(Test|It)")
_GROUP_NAME_PATTERN = re.compile(r"[xf]?(describe|context|suite)|describe[A-Z_]\w*")
_MODIFIER_PATTERN = re.compile(
    r"only|skip|todo|each|for|concurrent|sequential|serial|parallel|shuffle|failing|fails|skipIf"
    r"|runIf|if|describe|suite|it|test"
)
_NON_TEST_PATTERN = re.compile(r"before|after|setup|teardown|mock|stub|define|register|on")
_PLACEHOLDER_PATTERN = re.compile(r"%[sdifjoOpc#$]|\$[\w#]+(\.\w+)*")


class DeclarationCall(Record):
    """A call such as `it.each(table)("title", body)`.

    `callee` precedes the last argument list, and `arguments` follows the title.
    """

    callee: tuple[Token, ...]
    title: tuple[Token, ...]
    arguments: tuple[Token, ...]
    is_group: bool

    @property
    def table(self) -> list[Token]:
        pairs = pairwise(token for token in self.callee if token.text != "<")
        table = next((token for last, token in pairs if last.text in ("each", "for")), None)
        return [] if table is None else table.items if table.text == "(" else [table]

    @property
    def is_only(self) -> bool:
        options = [token.text for group in self.arguments[:2] for token in group.items]
        return (
            self.callee[0].text in ("fit", "fdescribe")
            or any(token.text == "only" for token in self.callee)
            or any(options[i : i + 3] == ["only", ":", "true"] for i in range(len(options)))
        )

    def parse_title(self, source: str) -> tuple[str, str]:
        """Return the title, and the pattern of the titles that it generates at run time."""
        segments = [
            segment
            for part in split_tokens(list(self.title), "+")
            for segment in _split_title(part, source)
        ]
        pattern = "".join(text if is_literal else TITLE_WILDCARD for text, is_literal in segments)
        if self.table:
            pattern = _PLACEHOLDER_PATTERN.sub(TITLE_WILDCARD, pattern).replace("%%", "%")
        return "".join(text for text, _ in segments), pattern


def parse_declaration_call(items: list[Token], start: int) -> DeclarationCall | None:
    """Return the test or group declaration that starts at index `start`, if any."""
    root = get_token(items, start)
    if root.kind != WORD or get_token(items, start - 1).text in (".", "function"):
        return None
    if not (_TEST_NAME_PATTERN.fullmatch(root.text) or _GROUP_NAME_PATTERN.fullmatch(root.text)):
        return None
    end = _find_chain_end(items, start + 1)
    callee, arguments = items[start : end - 1], items[end - 1]
    parts = split_tokens(arguments.items) if arguments.text == "(" else []
    is_todo = any(token.text == "todo" for token in callee)
    is_custom = not re.fullmatch(r"[xf]?[a-z]+", root.text)
    if len(parts) < (1 if is_todo else 2) or (
        is_custom and not find_callback_body(arguments.items)
    ):
        return None
    is_group = any(_GROUP_NAME_PATTERN.fullmatch(token.text) for token in callee)
    remaining = arguments.items[arguments.items.index(parts[0][-1]) + 2 :]
    return DeclarationCall(tuple(callee), tuple(parts[0]), tuple(remaining), is_group)


def parse_wrapper_call(items: list[Token]) -> DeclarationCall | None:
    """Parse a test declared through a project's wrapper, such as `scenario("title", () => {})`."""
    arguments = items[1].items if len(items) == 2 and items[1].text == "(" else []
    has_title = get_token(arguments, 0).kind == STRING and get_token(arguments, 1).text == ","
    if not (has_title and find_callback_body(arguments)) or _NON_TEST_PATTERN.match(items[0].text):
        return None
    return DeclarationCall((items[0],), (arguments[0],), tuple(arguments[2:]), False)


def find_callback_body(arguments: list[Token]) -> Token | None:
    """Return the block of the first function in `arguments`, if any."""
    pairs = pairwise(arguments)
    return next(
        (body for last, body in pairs if body.text == "{" and last.text in ("=>", "(")), None
    )


def _find_chain_end(items: list[Token], index: int) -> int:
    while True:
        token = get_token(items, index)
        if token.text == "." and _MODIFIER_PATTERN.fullmatch(get_token(items, index + 1).text):
            index += 2
        elif token.text[:1] in ("(", "`") or (token.text == "<" and token.items):
            index += 1
        else:
            return index


def _split_title(part: list[Token], source: str) -> list[tuple[str, bool]]:
    if len(part) == 1 and part[0].kind == STRING:
        return [(_unescape_string(unquote_string_token(part[0])), True)]
    if len(part) == 1 and part[0].text == "`":
        inner = (
            [element] if element.kind == STRING else element.items for element in part[0].items
        )
        return [
            segment for element in inner if element for segment in _split_title(element, source)
        ]
    expression = re.sub(r"[\s'\"(),]", "", source[part[0].start : part[-1].end])
    return [(f"${{{expression}}}", False)]


def _unescape_string(text: str) -> str:
    def decode_escape(escape: re.Match[str]) -> str:
        if digits := escape[1] or escape[2] or escape[3]:
            return chr(min(int(digits, 16), 0x10FFFF))
        return {"n": "\n", "t": "\t", "r": "\r", "\n": ""}.get(escape[4], escape[4])

    text = re.sub(
        r"(?is)\\(?:u\{([\da-f]+)\}|u([\da-f]{4})|x([\da-f]{2})|(.))", decode_escape, text
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
