"""Backslash escapes, as `$'...'`, `echo -e` and `printf` read them."""

import re

from mokata_hooks.shell.state import UNKNOWN

SIMPLE_ESCAPES = dict(zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True))
ESCAPE_PATTERN = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|%s|.)"


def decode_escapes(text: str, echo: bool = False) -> str:
    """Decode backslash escapes. `echo` keeps the one before a quote, and octal starts with 0."""

    def replace(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) > 1 or code in ("0" if echo else "01234567"):
            number = int(code[1:], 16) if code[0] in "xu" else int(code, 8)
            is_text = number < 128 or (code[0] == "u" and not 0xD800 <= number < 0xE000)
            return chr(number) if is_text else UNKNOWN
        if code in "'\"" and not echo:
            return code
        return UNKNOWN if code in "cU" else SIMPLE_ESCAPES.get(code, match[0])

    if "\\" not in text:
        return text
    return re.sub(ESCAPE_PATTERN % ("0[0-7]{0,3}" if echo else "[0-7]{1,3}"), replace, text)
