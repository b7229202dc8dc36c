"""Parses Python that may be newer than the interpreter that runs mokata.

A logical line that `ast` rejects is replaced by a call whose arguments are its tokens, so that the
rest of the file is still read test by test. Line numbers are preserved.
"""

import ast
import io
import keyword
import tokenize
import warnings

from mokata.testing.analysis import UnparsableSourceError

_MAX_OPAQUE_LINES = 20
_OPAQUE_FUNCTION = "__opaque__"
_LAYOUT_TOKENS = frozenset(
    {tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER}
)


def parse_python_source(text: str) -> ast.Module:
    """Parse `text`, tolerating newer syntax. Raise UnparsableSourceError on failure."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return _parse_leniently(text)
        except (SyntaxError, tokenize.TokenError, ValueError, MemoryError) as error:
            raise UnparsableSourceError from error


def _parse_leniently(text: str) -> ast.Module:
    for _ in range(_MAX_OPAQUE_LINES):
        try:
            return ast.parse(text)
        except IndentationError:
            raise
        except SyntaxError as error:
            text = _replace_with_opaque_call(text, error.lineno or 0)
    raise UnparsableSourceError


def _replace_with_opaque_call(text: str, line_number: int) -> str:
    tokens = _tokenize_logical_line(text, line_number)
    strings = [token.string for token in tokens]
    # Replacing a definition would hide a test, and replacing a line twice makes no progress.
    if not strings or {"def", "class"} & set(strings[:2]) or _OPAQUE_FUNCTION in strings:
        raise UnparsableSourceError
    (first_row, column), (last_row, _) = tokens[0].start, tokens[-1].end
    arguments = ",".join(
        string if string.isidentifier() and not keyword.iskeyword(string) else repr(string)
        for string in strings
    )
    newlines = "\n" * (last_row - first_row)
    call = f"{_OPAQUE_FUNCTION}({arguments}{newlines})"
    statement = f"if {call}:" if strings[-1] == ":" else call
    lines = text.split("\n")
    lines[first_row - 1 : last_row] = [lines[first_row - 1][:column] + statement]
    return "\n".join(lines)


def _tokenize_logical_line(text: str, line_number: int) -> list[tokenize.TokenInfo]:
    """The tokens of the logical line that contains the physical line `line_number`."""
    tokens: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.NEWLINE:
            if token.start[0] >= line_number:
                break
            tokens.clear()
        elif token.type not in _LAYOUT_TOKENS:
            tokens.append(token)
    return tokens
