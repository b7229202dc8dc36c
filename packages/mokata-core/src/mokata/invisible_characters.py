"""Escaping invisible code points. `text.escape_control_characters` is the entry point."""

import re
from unicodedata import category

_CANDIDATE_PATTERN = re.compile(r"[^\t\n -~]+")
_ARABIC_NUMBER_SIGNS = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u08e2"
_EMOJI = r"[\u2194-\u21aa\u231a-\u23ff\u25aa-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff]"
_TEXT_SYMBOL = r"[\xa9\xae\u203c\u2049\u2122\u2139\u24c2\u2934\u2935\u3030\u303d\u3297\u3299]"
_FLAG_TAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{region}\x7f")
    for region in ("eng", "sct", "wls")
)
# Each is one code point after a visible base, or a fixed sequence, so no run can carry a message.
_ORTHOGRAPHIC_PATTERN = re.compile(
    "|".join(
        (
            rf"(?<={_EMOJI}|{_TEXT_SYMBOL})[\ufe0e\ufe0f]",
            r"(?<=[0-9#*])\ufe0f(?=\u20e3)",  # keycap
            rf"(?:(?<={_EMOJI})|(?<={_EMOJI}\ufe0f))\u200d(?={_EMOJI})",
            rf"(?<=\U0001f3f4)(?:{_FLAG_TAGS})",
            r"(?<=[\u0620-\u0dff\u1000-\u109f])[\u200c\u200d]",  # Arabic and Indic joiners
            r"(?<=[\u0e00-\u0eff\u1000-\u109f\u1780-\u17b3\u17b6-\u17dd])\u200b",  # word boundary
            r"(?<=[\u1820-\u18aa])[\u180b-\u180f]",  # Mongolian letter forms
            r"(?<=[\u3400-\u9fff\U00020000-\U000323af])[\ufe00-\ufe02\U000e0100-\U000e010f]",
        )
    )
)


def escape_invisible(text: str, blank_characters: frozenset[str]) -> str:
    """Escape each invisible code point that is not part of a valid emoji or script sequence."""

    def escape_match(match: re.Match[str]) -> str:
        return "".join(_escape_character(character, blank_characters) for character in match[0])

    parts: list[str] = []
    start = 0
    for match in _ORTHOGRAPHIC_PATTERN.finditer(text):
        parts += (_CANDIDATE_PATTERN.sub(escape_match, text[start : match.start()]), match[0])
        start = match.end()
    return "".join((*parts, _CANDIDATE_PATTERN.sub(escape_match, text[start:])))


def _escape_character(character: str, blank_characters: frozenset[str]) -> str:
    has_glyph = character.isprintable() or character in _ARABIC_NUMBER_SIGNS
    if (has_glyph and character not in blank_characters) or category(character) == "Zs":
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
