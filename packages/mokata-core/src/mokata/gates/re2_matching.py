r"""Running a Python regular expression on RE2, which does not backtrack.

The two engines disagree on what `\w`, `\s`, `\b` and case folding mean outside ASCII. So `re`
itself says which of the text's characters each single-character node accepts. Characters that no
node tells apart share a byte, and RE2 sees only those bytes and explicit sets of them.
"""

import re
import time
from collections.abc import Iterator
from re import _compiler, _parser  # type: ignore[attr-defined]  # `re` has no public parser
from typing import Any

import re2  # type: ignore[import-untyped]

_WORD_BYTES = bytes(byte for byte in range(256) if re.match(rb"\w", bytes([byte])))
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in _WORD_BYTES + b"\n")
_CHARACTER_NODES = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_REPEAT_NODES = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_ANCHORS = {
    "AT_BEGINNING": "(?m:^)",
    "AT_END": "(?m:$)",
    "AT_BEGINNING_STRING": r"\A",
    "AT_END_STRING": r"\z",
    "AT_BOUNDARY": r"\b",
    "AT_NON_BOUNDARY": r"\B",
}
_MAX_REPEAT_COUNT = 1000
"""RE2's limit."""

_Fragment = str | frozenset[str]
"""RE2 syntax, or the characters that one node accepts."""


def find_spans_with_re2(
    pattern: str, text: str, cpu_seconds: float
) -> list[tuple[int, int]] | None:
    """Return the spans of `re.finditer` in multiline mode, or None if RE2 cannot decide."""
    tree = _parser.parse(pattern, re.MULTILINE)
    translator = _Translator(frozenset(text), tree.state.flags)
    fragments = list(translator.translate(tree, tree.state.flags))
    codes = translator.assign_bytes(
        {fragment for fragment in fragments if not isinstance(fragment, str)}
    )
    if codes is None:
        return None
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    try:
        compiled = re2.compile(
            "".join(_render_fragment(fragment, codes) for fragment in fragments).encode(), options
        )
    except re2.error:  # too large
        return None
    spans, deadline = [], time.thread_time() + cpu_seconds
    for match in compiled.finditer(text.translate(str.maketrans(codes)).encode("latin-1")):
        # Each search is linear, but many of them in a row need not be.
        if not translator.is_exact or time.thread_time() > deadline:
            return None
        spans.append(match.span())
    return spans


def _render_fragment(fragment: _Fragment, codes: dict[str, int]) -> str:
    if isinstance(fragment, str):
        return fragment
    members = "".join(
        rf"\x{code:02x}" for code in sorted({codes[character] for character in fragment})
    )
    return f"[{members}]" if members else r"[^\x00-\xff]"


class _Translator:
    """What RE2 lacks is replaced by syntax that accepts more, so "no match" is always right."""

    def __init__(self, alphabet: frozenset[str], flags: int) -> None:
        self.alphabet, self.flags = alphabet, flags
        self.is_exact = True

    def translate(self, nodes: Any, flags: int) -> Iterator[_Fragment]:
        for node in nodes:
            yield "(?:"
            yield from self._translate_node(node, flags)
            yield ")"

    def assign_bytes(self, sets: set[frozenset[str]]) -> dict[str, int] | None:
        """A word character gets an ASCII word character's byte. None if the bytes run out."""
        is_word = re.compile(r"\w", self.flags & re.ASCII).match
        word_bytes, other_bytes = list(_WORD_BYTES), list(_OTHER_BYTES)
        by_signature: dict[tuple[bool, ...], int] = {}
        codes = {"\n": ord("\n")}
        for character in sorted(self.alphabet - {"\n"}):
            signature = (bool(is_word(character)), *(character in members for members in sets))
            if signature not in by_signature:
                unused = word_bytes if signature[0] else other_bytes
                if not unused:
                    return None
                by_signature[signature] = unused.pop()
            codes[character] = by_signature[signature]
        return codes

    def _translate_node(self, node: Any, flags: int) -> Iterator[_Fragment]:
        kind, operand = node[0].name, node[1]
        if kind in _CHARACTER_NODES:
            single = _compiler.compile(_parser.SubPattern(_parser.State(), [node]), flags)
            yield frozenset(filter(single.match, self.alphabet))
        elif kind in _REPEAT_NODES:
            yield from self._translate_repeat(kind, operand, flags)
        elif kind == "SUBPATTERN":
            _, added, removed, nodes = operand
            # `re` skips start positions by the outer flags, and so misses matches of `(?a:\W)`.
            self.is_exact &= not added & (re.ASCII | re.UNICODE)
            yield from self.translate(nodes, _compiler._combine_flags(flags, added, removed))
        elif kind == "BRANCH":
            for index, nodes in enumerate(operand[1]):
                yield "|" if index else ""
                yield from self.translate(nodes, flags)
        elif kind == "AT" and flags & re.MULTILINE and not (flags ^ self.flags) & re.ASCII:
            yield _ANCHORS[operand.name]
        else:
            self.is_exact = False
            if kind == "ATOMIC_GROUP":
                yield from self.translate(operand, flags)
            elif kind not in ("AT", "ASSERT", "ASSERT_NOT"):
                yield "(?s:.*)"  # a backreference or a conditional

    def _translate_repeat(self, kind: str, operand: Any, flags: int) -> Iterator[_Fragment]:
        minimum, maximum, nodes = operand
        is_counted = maximum <= _MAX_REPEAT_COUNT
        is_supported = minimum <= _MAX_REPEAT_COUNT and (is_counted or maximum == _parser.MAXREPEAT)
        # The engines leave a loop whose body may be empty at different points.
        if kind == "POSSESSIVE_REPEAT" or not is_supported or nodes.getwidth()[0] == 0:
            self.is_exact = False
        yield "(?:"
        yield from self.translate(nodes, flags)
        yield f"){{{min(minimum, _MAX_REPEAT_COUNT)},{maximum if is_counted else ''}}}"
        yield "?" if kind == "MIN_REPEAT" else ""
