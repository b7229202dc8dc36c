"""Parse the simplest command lines without loading the bash grammar.

Only words, redirects, pipes and lists are parsed here. Anything else is left to `bash`, which takes
several times as long to load as the rest of the analyzer.
"""

from mokata_hooks.shell.syntax import Command, Node, Pipeline, Redirect, Script
lazy from mokata_hooks.shell.quoting import find_closing_index

MAX_LENGTH = 4000
KEYWORDS = frozenset(
    {"if", "then", "else", "elif", "fi", "for", "select", "while", "until", "do", "done"}
    | {"case", "esac", "function", "coproc", "{", "}", "[[", "!"}
)
SEPARATORS = ("&&", "||", "|&", "|", ";", "&", "\n")
REDIRECTS = ("&>>", "&>", ">>", ">&", ">|", "<&", "<>", "<<<", ">", "<")
UNBALANCED_MARKERS = ("<<", "#", "case")
"""Inside `$(...)`, these may introduce an unpaired quote or parenthesis."""


class _NotSimpleError(Exception):
    pass


def parse_simple_script(text: str) -> Script | None:
    """Parse `text`, or return None if it needs the bash grammar."""
    if len(text) > MAX_LENGTH or "\\\n" in text:
        return None
    try:
        return _build_script(_tokenize_command(text))
    except _NotSimpleError, RecursionError:
        return None


def _tokenize_command(text: str) -> list[str]:
    tokens = []
    index = 0
    while index < len(text):
        if text[index] in " \t":
            index += 1
            continue
        if text[index] == "#":
            index = (text + "\n").index("\n", index)
            continue
        has_descriptor = text[index].isdigit() and text.startswith(("<", ">"), index + 1)
        start = index + 1 if has_descriptor else index
        operator = next((op for op in REDIRECTS + SEPARATORS if text.startswith(op, start)), "")
        end = start + len(operator) if operator else _find_word_end(text, index)
        tokens.append(text[index:end])
        index = end
    return tokens


def _find_word_end(text: str, index: int) -> int:
    while index < len(text) and text[index] not in " \t\n;&|<>":
        if text[index] in "()":
            raise _NotSimpleError
        if text[index] in "'\"`" or text.startswith(("$(", "${", "$'"), index):
            index = _find_quote_end(text, index)
        else:
            index += 2 if text[index] == "\\" else 1
    return index


def _find_quote_end(text: str, index: int) -> int:
    end = find_closing_index(text, index)
    substituted = "" if text[index] == "'" else text[index:end].partition("$(")[2]
    if end > len(text) or any(marker in substituted for marker in UNBALANCED_MARKERS):
        raise _NotSimpleError
    return end


def _build_script(tokens: list[str]) -> Script:
    steps: list[tuple[str, Node]] = []
    stages: list[Node] = []
    pending: list[str] = []
    operator = ";"
    for token in [*tokens, "\n"]:
        if token not in SEPARATORS:
            pending.append(token)
        elif pending or token != "\n":
            stages.append(_require_command(pending))
            pending = []
            if token not in ("|", "|&"):
                is_subshell = len(stages) > 1 or token == "&"
                steps.append((operator, Pipeline(tuple(stages)) if is_subshell else stages[0]))
                stages, operator = [], token if token in ("&&", "||") else ";"
    if stages or operator != ";":
        raise _NotSimpleError
    return Script(tuple(steps))


def _require_command(tokens: list[str]) -> Command:
    command = build_command(tokens) if tokens and tokens[0] not in KEYWORDS else None
    if command is None:
        raise _NotSimpleError
    return command


def build_command(tokens: list[str]) -> Command | None:
    """Separate the words from the redirects. Return None if a redirect has no target."""
    words, redirects = [], []
    remaining = iter(tokens)
    for token in remaining:
        operator = token.lstrip("0123456789")
        if operator not in REDIRECTS:
            words.append(token)
            continue
        target = next(remaining, ">")
        if target.lstrip("0123456789") in REDIRECTS:
            return None
        redirects.append(Redirect(token.removesuffix(operator), operator, target))
    return Command(tuple(words), tuple(redirects))
