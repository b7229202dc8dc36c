"""Recover the commands of a script that the bash grammar rejects, or that is too long for it.

The script is split into top-level statements, and the grammar parses each one separately. A
statement that still fails is flattened: its conditions are dropped, so every command in it runs.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from mokata_hooks.shell import compound, programs, simple_parser
from mokata_hooks.shell.context import Findings
from mokata_hooks.shell.quoting import find_closing_index
from mokata_hooks.shell.syntax import Command, Node, Pipeline, Script

OPAQUE_COMMAND = Command(("$?",))
"""Stands for an unknown program, so that the working tree is compared afterwards."""

_CLOSING_TOKENS = {"(": ")", "{": "}", "if": "fi", "case": "esac"} | dict.fromkeys(
    ("for", "select", "while", "until"), "done"
)
_COMMAND_PREFIXES = {"then", "else", "elif", "do", "!", "time", "coproc", "if", "while", "until"}
_RESERVED_WORDS = {*_COMMAND_PREFIXES, "{", "}", "fi", "done", "esac"}
_PIPES = ("|", "|&")
_LIST_OPERATORS = (";", "&", "\n", "&&", "||", ";;", ";&", ";;&")
_OPERATORS = {*_PIPES, *_LIST_OPERATORS, "(", ")"}
_TOKEN_START_PATTERN = re.compile(
    r"(?:[ \t]|\\\n|#[^\n]*)*+"
    r"(\d?(?:&>>|&>|>>|>&|>\||<&|<>|<<<|[<>](?!\())|&&|\|\||\|&|;;&?|;&|[;&|\n)]|\((?!\()"
    r"|\[\[ [^\n]{0,500}? \]\])?"
)
_UNQUOTED_TEXT_PATTERN = re.compile(
    r"(?:[^ \t\n;&|<>()'\"`$\\]+|\$(?![({'])|\\.?|[<>](?=\())*+", re.DOTALL
)
_READ_ONLY_COMMANDS_PATTERN = re.compile(
    rf"(?:\s{{0,40}}+(?:{'|'.join(programs.READ_ONLY_PROGRAMS)})(?! -v)"
    rf"(?: [^\n;&|<>()'\"`\\#{{]*+)?[;\n]){{100,}}+"
)


def parse_tokens_leniently(
    tokens: list[str], parse_strictly: Callable[[str], Script | None], findings: Findings
) -> Script:
    """Parse each top-level statement with `parse_strictly`, and flatten those that fail."""

    @cache
    def parse_statement(statement: tuple[str, ...]) -> Node:
        findings.consume()
        return parse_strictly(" ".join(statement)) or _flatten_statement(statement, findings)

    steps = [
        (list_operator, parse_statement(statement))
        for list_operator, statement in _split_statements(tokens, findings)
    ]
    # An `exit` whose condition was dropped must not hide the commands after it.
    findings.has_assumed_success = True
    return Script((*steps, (";", OPAQUE_COMMAND)))


def tokenize_script(text: str, findings: Findings) -> list[str]:
    """Return the words and operators of `text`. An unclosed quote hides no later line."""
    tokens: list[str] = []
    index = 0
    while index < len(text):
        findings.consume(0)
        is_line_start = not tokens or tokens[-1] in ("\n", ";")
        if is_line_start and (skipped := _READ_ONLY_COMMANDS_PATTERN.match(text, index)):
            tokens += [*OPAQUE_COMMAND.words, "\n"]
            index = skipped.end()
        match = _TOKEN_START_PATTERN.match(text, index)
        assert match
        index = match.end() if match[1] else _find_word_end(text, match.end(), findings)
        if token := match[1] or text[match.end() : index]:
            tokens.append(token)
    return tokens


def _find_word_end(text: str, start: int, findings: Findings) -> int:
    index = start
    while match := _UNQUOTED_TEXT_PATTERN.match(text, index):
        index = match.end()
        if index == len(text) or text[index] not in "'\"`$(":
            break
        if text[index] == "(" and index - start < 7 and text[start:index] in _COMMAND_PREFIXES:
            break
        findings.consume(0)
        end = find_closing_index(text, index)
        if end > len(text):
            # The shell runs no part of a line with an unclosed quote.
            end = text.find("\n", index) % (len(text) + 1) if text[index] == "'" else index + 1
        index = end
    return index


def _split_commands(
    tokens: tuple[str, ...] | list[str], findings: Findings
) -> Iterator[tuple[list[str], str]]:
    """Yield each simple command with the operator after it. A reserved word is an operator too."""
    words: list[str] = []
    operator = ""
    for token in (*tokens, "\n"):
        findings.consume(0)
        is_header = _get_function_name(words) or (operator == "coproc" and len(words) == 1)
        if token in _OPERATORS or (token in _RESERVED_WORDS and (is_header or not words)):
            yield words, token
            words, operator = [], token
        elif words or (operator, token) != ("time", "-p"):
            words.append(token)


def _get_function_name(words: list[str]) -> str:
    if len(words) == 2 and words[0] == "function":
        return words[1].removesuffix("()")
    return words[0][:-2] if len(words) == 1 and words[0].endswith("()") else ""


def _split_statements(
    tokens: list[str], findings: Findings
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each top-level statement with the operator before it: `;`, `&&` or `||`."""
    closing_tokens: list[str] = []
    statement: list[str] = []
    list_operator = ";"
    for words, operator in _split_commands(tokens, findings):
        statement += words
        for token in (*words[:1], operator):
            if token in _CLOSING_TOKENS:
                closing_tokens.append(_CLOSING_TOKENS[token])
            elif [token] == closing_tokens[-1:]:
                closing_tokens.pop()
        if not statement and operator in _LIST_OPERATORS:
            continue
        if closing_tokens or operator not in _LIST_OPERATORS or statement[-1] in _PIPES:
            statement.append(operator)
        else:
            yield list_operator, tuple(statement)
            statement, list_operator = [], operator if operator in ("&&", "||") else ";"
    if statement:
        yield list_operator, tuple(statement)


class _Block:
    """The commands between an opening token and its closing token."""

    def __init__(self, opening_token: str, header: list[str]) -> None:
        self.opening_token = opening_token
        self.header = header
        self.nodes: list[Node] = []
        self.is_piping = False

    def append(self, node: Node) -> None:
        if self.is_piping and self.nodes:
            last = self.nodes.pop()
            node = Pipeline((*(last.stages if isinstance(last, Pipeline) else (last,)), node))
        self.nodes.append(node)
        self.is_piping = False

    def build_node(self) -> Node:
        body = Script(tuple((";", node) for node in self.nodes))
        if self.opening_token in ("for", "select"):
            values = self.header[3:] if self.header[2:3] == ["in"] else ["$?"]
            return compound.For("".join(self.header[1:2]), tuple(values), body)
        if name := _get_function_name(self.header):
            return compound.Function(name, body)
        return compound.Group(body, is_subshell=self.opening_token == "(")


def _flatten_statement(statement: tuple[str, ...], findings: Findings) -> Node:
    blocks = [_Block("{", [])]

    def close_block() -> None:
        findings.consume(0)
        node = blocks.pop().build_node()
        blocks[-1].append(node)

    for words, operator in _split_commands(statement, findings):
        if words[:1] in (["for"], ["select"], ["case"]):
            blocks.append(_Block(words[0], words))
        elif words and not _get_function_name(words):
            blocks[-1].append(_build_command(words))
        if operator in _CLOSING_TOKENS:
            blocks.append(_Block(operator, words))
        elif len(blocks) > 1 and operator == _CLOSING_TOKENS[blocks[-1].opening_token]:
            close_block()
        blocks[-1].is_piping |= operator in _PIPES
    while len(blocks) > 1:
        close_block()
    return blocks[0].build_node()


def _build_command(words: list[str]) -> Command:
    return simple_parser.build_command(words) or Command(tuple(words))
