"""Scan JavaScript, Ruby, Perl and PHP approximately, for calls and their string arguments."""

import re
from collections.abc import Container, Iterator

from mokata_hooks.shell.budget import AnalysisBudget, LimitExceededError
from mokata_hooks.shell.escapes import decode_escapes
from mokata_hooks.shell.options import parse_int
from mokata_hooks.shell.state import MAX_PROGRAM_LENGTH, UNKNOWN, join_fragments

MAX_VALUE_LENGTH = 100_000
MAX_ARGUMENT_TOKENS = 300
TOKEN_PATTERN = (
    r"""(?s)"(?>(?:\\.|[^"\\])*)"|'(?>(?:\\.|[^'\\])*)'|`(?>(?:\\.|[^`\\])*)`"""
    r"|(?<!\S)(?://|# )[^\n]*|(?<=[(,])\s?/(?:\\.|[^/\\\n]){1,300}+/|\$?\w+|=>|==+|&&|\|\||\S|\n"
)
REPLACE_FUNCTIONS = ("replace", "replaceAll", "sub", "gsub", "str_replace", "preg_replace")
CONDITION_TOKENS = ("if", "else", "unless", "catch", "||", "&&")


class ScriptSource:
    def __init__(self, text: str, argv: list[str], budget: AnalysisBudget) -> None:
        self._budget = budget
        self.argv = argv
        self.loops: dict[str, list[str]] = {}
        """The items of each `for (const name of [...])`."""
        if len(text) > MAX_PROGRAM_LENGTH:
            raise LimitExceededError(f"its program is longer than {MAX_PROGRAM_LENGTH} characters")
        raw_tokens = re.findall(TOKEN_PATTERN, text)
        self.tokens: list[str] = [
            token for token in raw_tokens if not token.startswith(("//", "# "))
        ]
        self.constants: dict[str, str] = {}

    def iter_calls(self, known: Container[str] = ()) -> Iterator[tuple[str, int]]:
        """Yield each name that may be a call with its arguments' index, and record constants.

        A name keeps its owner, as in `File.write`, only if `known` contains it in that form.
        """
        for index, token in enumerate(self.tokens):
            self._budget.consume(0)
            if token == "=" and index:
                self.constants[self.tokens[index - 1]] = self.parse_arguments(
                    index + 1, is_bare=True
                )[0]
            elif self.tokens[index : index + 2] == ["of", "["] and index:
                self.loops[self.tokens[index - 1]] = self.parse_arguments(index + 2, is_bare=True)
            elif token[0].isalpha():
                qualified = "".join(self.tokens[max(index - 2, 0) : index + 1])
                yield qualified if qualified in known else token, index + 1

    def parse_arguments(self, index: int, is_bare: bool = False) -> list[str]:
        """Return the values of the arguments at `index`, with or without parentheses."""
        tokens = self.tokens[index : index + MAX_ARGUMENT_TOKENS]
        is_bare = is_bare or tokens[:1] != ["("]
        groups: list[list[str]] = [[]]
        depth = 0
        for token in tokens if is_bare else tokens[1:]:
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            if depth < 0 or (is_bare and not depth and token in (";", "\n", "or", "|", "||", "do")):
                break
            if token == "," and not depth:
                groups.append([])
            elif token != "\n":
                groups[-1].append(token)
        return [self._evaluate_expression(group) for group in groups]

    def find_conditional_indexes(self) -> set[int]:
        """Return the indexes of the tokens that run only under a condition."""
        indexes, enclosing, is_guarded = set(), [False], False
        for index, token in enumerate(self.tokens):
            is_guarded |= token in CONDITION_TOKENS
            if token in ("(", "{"):
                enclosing.append(is_guarded)
            elif token in (")", "}") and len(enclosing) > 1:
                # A block ends its statement, and a condition's parenthesis does not.
                is_guarded = enclosing.pop() if token == ")" else enclosing.pop() and enclosing[-1]
            elif token in (";", "\n"):
                is_guarded = enclosing[-1]
            if is_guarded:
                indexes.add(index)
        return indexes

    def iter_loop_arguments(self, index: int) -> Iterator[list[str]]:
        """Yield a call's arguments once for each item of a loop whose variable they use."""
        next_tokens = self.tokens[index : index + 8]
        name = next((name for name in self.loops if name in next_tokens), "")
        for item in self.loops.get(name, [""]):
            self.constants[name] = item
            yield self.parse_arguments(index)

    def _evaluate_expression(self, tokens: list[str]) -> str:
        if tokens[:4] in (["path", ".", "join", "("], ["path", ".", "resolve", "("]):
            return "/".join(
                self._evaluate_expression([token]) for token in tokens[4:-1] if token != ","
            )
        if tokens[:4] == ["process", ".", "argv", "["] and tokens[5:] == ["]"]:
            return dict(enumerate(self.argv)).get(parse_int(tokens[4]) or 0, UNKNOWN)
        if len(tokens) % 2 and set(tokens[1::2]) <= {"+", "."}:
            return "".join(self._evaluate_term(token) for token in tokens[::2])[:MAX_VALUE_LENGTH]
        # What is added to the result of a call, as in `"// note\n" + read(path)`.
        added = [token for i, token in enumerate(tokens) if "+" in tokens[max(i - 1, 0) : i + 2]]
        return join_fragments("", *map(self._evaluate_term, added))[:MAX_VALUE_LENGTH]

    def _evaluate_term(self, token: str) -> str:
        if len(token) < 2 or token[0] not in "'\"`":
            return {"__dirname": "."}.get(token) or self.constants.get(token, UNKNOWN)
        if token[0] == "'":
            return decode_escapes(token[1:-1])
        parts = re.split(r"[$#]\{([^{}]*)\}", token[1:-1])
        return "".join(
            self.constants.get(part, UNKNOWN) if index % 2 else decode_escapes(part)
            for index, part in enumerate(parts if len(parts) < 200 else [UNKNOWN])
        )


def extract_inserted_text(text: str, budget: AnalysisBudget) -> list[str]:
    """Return the replacements and printed strings of a program, but not its search strings."""
    source = ScriptSource(text, [], budget)
    fragments = []
    for name, index in source.iter_calls():
        if name in REPLACE_FUNCTIONS:
            has_bang = source.tokens[index : index + 1] == ["!"]
            fragments += source.parse_arguments(index + 1 if has_bang else index)[1:2]
        elif name in ("print", "puts", "write", "fwrite", "push", "splice", "unshift"):
            tokens = source.tokens[index : index + 6]
            fragments += [decode_escapes(token[1:-1]) for token in tokens if token[0] in "'\"`"]
    return fragments
