"""Line-based comparison, for unsupported languages and for doctests."""

import difflib
import re

_UNSUPPORTED_EXTENSION_PATTERN = re.compile(
    r"\.(bats|c|cc|clj|cpp|cs|cxx|dart|erl|exs?|feature|fs|groovy|h|hpp|hs|jl|kts?|lua|m|ml|php|pl"
    r"|ps1|r|rb|robot|scala|sh|swift|t|zig)$"
)
_TEST_START_PATTERN = re.compile(
    r"(?i)(it|test\w*|specify|scenario|example)\b\s*[(\"':]|@test|\[(fact|theory|test)"
    r"|(\w+ )*(def|func?|function|void) test"
)
_IMPORT_PATTERN = re.compile(r"(import|using|use|require\w*|#include)\b")
_DISABLING_PATTERN = re.compile(
    r"(?i)\b(skip\w*|pending|ignored?|disabled|focus|only|return|exit|[fx](it|describe)|before\w*"
    r"|set_?up)\b|/\*|=begin|#if"
)
_MAX_LINE_COUNT = 5000


def is_unsupported_code(path: str) -> bool:
    """Return whether `path` is source code in a language that has no source analyzer."""
    return bool(_UNSUPPORTED_EXTENSION_PATTERN.search(path.lower()))


def extract_significant_lines(path: str, text: str) -> list[str]:
    """Return the non-blank lines. For code, also drop indentation and comment lines."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if not is_unsupported_code(path):
        return lines
    stripped = (" ".join(line.split()) for line in lines)
    return [line for line in stripped if not line.startswith(("// ", "/// ", "# ", "-- "))]


def is_test_addition_only(old: list[str], new: list[str]) -> bool:
    """Return whether `new` keeps every line of `old` and inserts only imports or tests."""
    if len(new) > _MAX_LINE_COUNT:
        return False
    for opcode, _, _, start, end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        added = new[start:end]
        is_test = any(map(_TEST_START_PATTERN.match, added)) and not any(
            map(_DISABLING_PATTERN.search, added)
        )
        is_allowed = opcode == "insert" and (is_test or all(map(_IMPORT_PATTERN.match, added)))
        if opcode != "equal" and not is_allowed:
            return False
    return True


def extract_doctests(path: str, text: str) -> list[str]:
    """Return the documentation examples in `text` that run as tests."""
    if path.endswith(".rs"):
        documentation = "\n".join(re.findall(r"(?m)^[ \t]*+//[/!](.*)", text))
        examples = documentation.split("```")[1::2]
    else:
        examples = re.findall(r"(?m)^[ \t]*+>>> .*(?>(?:\n[ \t]*+(?!\"\"\"|''')\S.*)*)", text)
    return ["\n".join(line.strip() for line in example.split("\n")) for example in examples]
