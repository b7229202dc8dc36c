"""Normalizes tokens to a form that formatting and renaming locals do not change."""

import re
from collections.abc import Iterable, Iterator
from typing import ClassVar

from mokata.records import Record
from mokata.testing.analysis.units import ImportLink, References
from mokata.testing.languages.c_family.parentheses import remove_redundant_parentheses
from mokata.testing.languages.c_family.tokens import (
    EMPTY_TOKEN,
    GROUP,
    NUMBER,
    STRING,
    WORD,
    Token,
    get_token,
    split_tokens,
)

_MAX_LOOKAHEAD_COUNT = 300  # Tokens of one level. No declaration or header is longer.


class LocalDeclaration(Record):
    """Local names, and the indexes of the tokens among which they are in scope."""

    names: tuple[Token, ...]
    start: int
    end: int


class SyntaxRules:
    """The language-specific rules for normalization and case extraction."""

    keywords: frozenset[str] = frozenset()  # After one of these, a parenthesis is not a call.
    synonyms: ClassVar[dict[str, str]] = {}
    can_keys_be_names = False  # As in Go, where `{a: 1}` is a struct or a map.
    can_call_locals = True  # In Java, a name that is called is never a variable.
    has_significant_brace_commas = True  # TypeScript's types take commas or semicolons alike.

    def canonicalize(self, items: list[Token], before: Token, group: Token) -> list[Token]:
        """Undo formatter changes at one nesting level. `before` is the token before `group`."""
        return items

    def find_declarations(self, items: list[Token]) -> Iterable[LocalDeclaration]:
        """Return the local declarations at the top level of `items`."""
        return ()

    def split_statements(self, items: list[Token]) -> list[list[Token]]:
        """Split `items` into statements."""
        raise NotImplementedError

    def parse_loop(self, statement: list[Token]) -> tuple[list[Token], list[Token]] | None:
        """Return the collection and the body if `statement` loops over a collection."""
        return None

    def find_row_group(self, expression: list[Token]) -> Token | None:
        """Return the group that holds the rows if `expression` is a collection literal."""
        return None

    def is_subtest(self, statement: list[Token]) -> bool:
        """Return whether `statement` declares a subtest."""
        return False

    def parse_import_call(self, items: list[Token], index: int) -> ImportLink | None:
        """Return the module that the call at `index` loads, if any."""
        return None


def canonicalize_tokens(
    rules: SyntaxRules, items: list[Token], before: Token = EMPTY_TOKEN, group: Token = EMPTY_TOKEN
) -> list[Token]:
    """Undo formatter changes at every nesting level."""
    items = rules.canonicalize(items, before, group)
    for index, token in enumerate(items):
        if token.items:
            token.items = canonicalize_tokens(
                rules, token.items, get_token(items, index - 1), token
            )
    return items


def find_nearby_token(items: list[Token], start: int, *texts: str) -> int:
    """Return the index of the next token with one of `texts`, or the lookahead limit."""
    end = min(len(items), start + _MAX_LOOKAHEAD_COUNT)
    return next((index for index in range(start, end) if items[index].text in texts), end)


def unquote_string_token(token: Token) -> str:
    """Return a string literal's text without its quotes and quote escapes."""
    content = token.text.lstrip("bcr").strip("#")[1:-1]
    if "\\" not in content:
        return content
    return re.sub(r"\\(['\"`])|\\.", lambda escape: escape[1] or escape[0], content)


def escape_raw_string(raw_token: Token) -> Token:
    """Return `raw_token` with its backslashes escaped as in an ordinary string."""
    return raw_token.copy_with(STRING, raw_token.text.replace("\\", "\\\\"))


def join_token_text(items: list[Token]) -> str:
    """Concatenate the text of `items`. A group contributes only its opening bracket."""
    return "".join(token.text for token in items)


class TokenNormalizer:
    """Normalizes the tokens of one unit, and collects their references."""

    def __init__(self, rules: SyntaxRules, code: list[Token]) -> None:
        self.references = References()
        self.weak_names: set[str] = set()
        self.locals: dict[Token, Token] = {}  # From each use of a local to its declaration.
        self._replacements: dict[Token, str] = {}
        self._rules = rules
        self._local_numbers: dict[Token, int] = {}
        self._bind_locals(code, {})

    def replace_tokens(self, items: list[Token], normalized_form: str) -> None:
        """Emit `normalized_form` instead of `items`."""
        self._replacements |= dict.fromkeys(items, "") | dict.fromkeys(items[:1], normalized_form)

    def normalize_case(self, items: list[Token], references: References) -> str:
        """Normalize an extracted case into its own `references`, then restore the state."""
        saved_state = self.references, self._local_numbers
        self.references, self._local_numbers = references, dict(self._local_numbers)
        for token in items:
            if not self._replacements.get(token):
                self._replacements.pop(token, None)
        normalized_form = self.normalize(items)
        self.references, self._local_numbers = saved_state
        return normalized_form

    def normalize(self, items: list[Token], ignored: tuple[str, ...] = (";",)) -> str:
        """Return the normalized form of `items`, without the separators in `ignored`."""
        tokens = [token for token in items if self._replacements.get(token) != ""]
        while tokens and tokens[-1].text in (",", ";"):
            tokens.pop()
        tokens = remove_redundant_parentheses(tokens, self._rules.keywords)
        return "".join(self._iter_fragments(tokens, ignored))

    def _iter_fragments(self, items: list[Token], ignored: tuple[str, ...]) -> Iterator[str]:
        for index, token in enumerate(items):
            if token in self._replacements:
                yield self._replacements[token]
            elif link := token.text == "(" and self._rules.parse_import_call(items, index):
                self.references.links.append(link)
                self.replace_tokens(token.items[:1], repr(link.module))
                yield self._normalize_token(items, index)
            elif token.text not in ignored and not _is_trailing_generic_comma(items, index):
                yield self._normalize_token(items, index)

    def _normalize_token(self, items: list[Token], index: int) -> str:
        token = items[index]
        if token.kind == WORD:
            return self._normalize_word(items, index) + " "
        if token.kind == GROUP:
            keeps_commas = token.text != "{" or self._rules.has_significant_brace_commas
            ignored = (";",) if keeps_commas else (";", ",")
            return f"{token.text}{self.normalize(token.items, ignored)}\x1f"
        if token.kind == STRING:
            self.references.strings.add(value := unquote_string_token(token))
            return ascii(value)
        return _normalize_number(token.text) + " " if token.kind == NUMBER else token.text

    def _normalize_word(self, items: list[Token], index: int) -> str:
        token = items[index]
        if token in self.locals:
            return (
                f"${self._local_numbers.setdefault(self.locals[token], len(self._local_numbers))}"
            )
        if _is_free_name(items, index) or get_token(items, index - 2).text in (
            "super",
            "crate",
            "this",
        ):
            self.references.names.add(token.text)
        elif self._rules.can_keys_be_names and get_token(items, index + 1).text == ":":
            self.weak_names.add(token.text)
        if not _is_free_name(items, index):
            self.references.attributes.add(token.text)
            self.references.qualified.add((get_token(items, index - 2).text, token.text))
        if (following := get_token(items, index + 1)).text == "(":
            self.references.calls.add((token.text, len(split_tokens(following.items))))
        return self._rules.synonyms.get(token.text, token.text)

    def _bind_locals(self, items: list[Token], scope: dict[str, list[Token]]) -> None:
        starts: dict[int, list[Token]] = {}
        ends: dict[int, list[Token]] = {}
        for declaration in self._rules.find_declarations(items):
            new_names = [
                name for name in declaration.names if name not in self.locals and name.text != "_"
            ]
            self.locals.update((name, name) for name in new_names)
            if declaration.start < min(declaration.end, len(items)):
                starts.setdefault(declaration.start, []).extend(new_names)
                ends.setdefault(min(declaration.end, len(items)) - 1, []).extend(new_names)
        for index, token in enumerate(items):
            for name in starts.get(index, ()):
                scope.setdefault(name.text, []).append(name)
            if token.items:
                self._bind_locals(token.items, scope)
            elif scope.get(token.text) and self._can_be_local(items, index):
                self.locals.setdefault(token, scope[token.text][-1])
            for name in ends.get(index, ()):
                scope[name.text].remove(name)

    def _can_be_local(self, items: list[Token], index: int) -> bool:
        following = get_token(items, index + 1).text
        is_non_variable = (
            following in ("::", "!") if self._rules.can_call_locals else following == "("
        )
        return items[index].kind == WORD and _is_free_name(items, index) and not is_non_variable


def _is_trailing_generic_comma(items: list[Token], index: int) -> bool:
    return items[index].text == "," and get_token(items, index + 1).text.startswith(">")


def _is_free_name(items: list[Token], index: int) -> bool:
    """Return False for a member after a dot, and for a key in a literal."""
    previous = get_token(items, index - 1).text
    is_key = get_token(items, index + 1).text == ":" and previous in ("", ",")
    return previous not in (".", "?.", "::") and not is_key


def _normalize_number(text: str) -> str:
    text = text.lower().replace("_", "")
    match = re.fullmatch(r"(\d*)(?:\.(\d*))?(?:e\+?(-?)0*(\d+))?", text)
    if match is None:
        return text
    fraction = (match[2] or "").rstrip("0")
    point = "." if match[2] is not None else ""
    return f"{match[1] or 0}{point}{fraction}" + (f"e{match[3]}{match[4]}" if match[4] else "")
