"""Find the definition of a name in any language, by line patterns and indentation."""

import re
from itertools import takewhile

_KEYWORDS = "def|class|module|function|fun|fn|func|interface|trait|struct|enum|type|const|val|table"
_STATEMENT_KEYWORDS = (
    "return|await|new|throw|else|if|while|import|from|use|using|require|case|yield"
)
_DEFINITION_PATTERNS = (
    r"(?:[\w$.]+\s*=\s*)*OWNER\.(?:prototype\.)?NAME\s*=(?!=)",
    rf"(?!import\b)(?:.*\s)?(?i:{_KEYWORDS})\*?\s+(?:\(.*?\)\s*|\w+\.)?NAME",
    rf"(?!(?:{_STATEMENT_KEYWORDS})\b)(?:[\w<>\[\],?*&:]+\s+)*[*&]?NAME\s*[(<](?:[^;]*$|.*\{{)",
    r"""(?:[\w<>\[\]]+\s+)*(?:[\w$]+\.)*["']?NAME["']?\s*[:=](?!=)""",
)
"""Most reliable first: a member assignment, a keyword, a C signature, an assignment or key."""
_MAX_LINE_LENGTH = 500


def extract_definitions(text: str, names: list[str]) -> str | None:
    """Return the source that defines `names[-1]` inside `names[-2]`, including overloads."""
    lines, name, owner = text.split("\n"), names[-1], "".join(names[-2:-1])
    candidates = (
        n for n, line in enumerate(lines) if name in line and len(line) < _MAX_LINE_LENGTH
    )
    indexes = [
        n for n in candidates if not lines[n].lstrip().startswith(("#", "//", "*", "/*", "--"))
    ]
    if not indexes:
        return None
    word = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
    for template in _DEFINITION_PATTERNS if owner else _DEFINITION_PATTERNS[1:]:
        pattern = template.replace("OWNER", re.escape(owner)).replace("NAME", word)
        starts = [n for n in indexes if re.match(pattern, lines[n].strip())]
        # Go names a method's owner on its line, and most other languages on an outer one.
        owned = [
            n for n in starts if owner in f"{lines[n]} {_find_enclosing_line(lines, n)}"
        ] or starts[:1]
        if owned:
            depth = min(_get_indent(lines[n]) for n in owned)
            return "\n".join(
                _extract_block(lines, n) for n in owned if _get_indent(lines[n]) == depth
            )
    return None


def _extract_block(lines: list[str], start: int) -> str:
    """Return line `start` with its decorators, its indented body and its closing lines."""
    depth = _get_indent(lines[start])
    while start and lines[start - 1].rstrip().endswith("="):  # `a =`, and below it `b = function`
        start -= 1
        depth = _get_indent(lines[start])
    decorators = takewhile(
        lambda line: line.lstrip().startswith(("@", "#[")), reversed(lines[:start])
    )
    end = start + 1
    while end < len(lines) and _is_continuation(lines[end - 1], lines[end], depth):
        end += 1
    return "\n".join(lines[start - len(list(decorators)) : end])


def _is_continuation(previous_line: str, line: str, depth: int) -> bool:
    if not line.strip() or _get_indent(line) > depth or previous_line.rstrip().endswith("="):
        return True
    return _get_indent(line) == depth and bool(re.match(r"\s*([{})\]>]|end\b|where\b)", line))


def _find_enclosing_line(lines: list[str], index: int) -> str:
    earlier_lines = (line for line in reversed(lines[:index]) if re.search(r"\w", line))
    return next(
        (line for line in earlier_lines if _get_indent(line) < _get_indent(lines[index])), ""
    )


def _get_indent(line: str) -> int:
    return len(line) - len(line.lstrip())
