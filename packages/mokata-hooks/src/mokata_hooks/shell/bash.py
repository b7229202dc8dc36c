"""Parse any command line with the bash grammar, into the nodes of `syntax` and `compound`."""

import re
from collections.abc import Callable
from itertools import pairwise

import tree_sitter
import tree_sitter_bash

from mokata_hooks.shell import compound, quoting, simple_parser
from mokata_hooks.shell.syntax import Command, Node, Pipeline, Redirect, Script

TreeNode = tree_sitter.Node

_parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))

HERE_STRING_MARKER = "\ue000"
SIMPLE_COMMAND_TYPES = (
    "command",
    "declaration_command",
    "unset_command",
    "variable_assignment",
    "variable_assignments",
)


class _UnparsedError(Exception):
    pass


def parse_with_grammar(text: str, heredocs: list[str]) -> tuple[Script | None, list[str]]:
    """Return the script, and those names of lifted heredocs that turn out not to be redirects.

    The script is None if the grammar rejects any part of `text`.
    """
    # The grammar fails on a here-string after another redirect, so it is shown a file instead.
    rewritten = re.sub(
        "<<<( *)", lambda match: "<" + HERE_STRING_MARKER * (len(match[1]) + 1), text
    )
    source = rewritten.encode(errors="replace") + b"\n"
    root = _parser.parse(source).root_node
    non_redirects = [
        name for name in heredocs if not _is_redirect(root, source.find(name.encode()))
    ]
    if non_redirects or root.is_error:
        return None, non_redirects
    try:
        return _convert_script(root.children), []
    except _UnparsedError, ValueError, RecursionError:
        return None, []


def _is_redirect(root: TreeNode, offset: int) -> bool:
    node = root.descendant_for_byte_range(offset - 1, offset)
    return node is not None and node.type == "<"


def _get_text(node: TreeNode | None) -> str:
    text = (node.text or b"").decode(errors="replace") if node else ""
    return re.sub(f"<{HERE_STRING_MARKER}+", lambda match: "<<<" + " " * (len(match[0]) - 2), text)


def _convert_script(nodes: list[TreeNode]) -> Script:
    steps: list[tuple[str, Node]] = []
    operator = ";"
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if node.is_missing:
            raise _UnparsedError
        if node.type == "list":
            pending += node.children[::-1]
        elif node.type in ("&&", "||"):
            operator = node.type
        elif node.type == "&" and steps:
            steps[-1] = (steps[-1][0], Pipeline((steps[-1][1],)))  # It runs in a subshell.
        elif node.is_named and node.type != "comment":
            statement = _convert_statement(node)
            (_, first), *rest = _get_steps(statement)
            steps += [(operator, first), *rest]
            operator = ";"
    return Script(tuple(steps))


def _get_steps(node: Node) -> tuple[tuple[str, Node], ...]:
    return node.steps if isinstance(node, Script) and node.steps else ((";", node),)


def _is_broken(node: TreeNode) -> bool:
    """An error deep inside a word is harmless, since words are expanded from their source."""
    return node.is_error or any(child.is_missing or child.is_error for child in node.children)


def _is_misparsed(command: TreeNode) -> bool:
    """The grammar reads `coproc` and `time { a; }` as simple commands, and joins a line that starts
    with a backslash to the line before it.
    """
    source, start = command.text or b"", command.start_byte
    separators = (
        source[a.end_byte - start : b.start_byte - start + 1] for a, b in pairwise(command.children)
    )
    has_line_break = any(b"\n" in separator.replace(b"\\\n", b"") for separator in separators)
    return has_line_break or _get_text(command.children[0]) in simple_parser.KEYWORDS


def _convert_statement(node: TreeNode) -> Node:
    if node.type == "command" and _is_misparsed(node):
        raise _UnparsedError
    if node.type in SIMPLE_COMMAND_TYPES:
        return _convert_command(node.children if node.type != "variable_assignment" else [node])
    convert = CONVERTERS.get(node.type)
    if convert is None or (_is_broken(node) and convert is not _convert_test):
        raise _UnparsedError
    return convert(node)


def _convert_words(nodes: list[TreeNode]) -> tuple[str, ...]:
    """The grammar sometimes splits one word in two, so adjacent nodes are joined."""
    words: list[str] = []
    end = -1
    for node in nodes:
        if node.start_byte == end:
            words[-1] += _get_text(node)
        elif node.type != "comment":
            words.append(_get_text(node))
        end = node.end_byte
    return tuple(words)


def _convert_command(nodes: list[TreeNode]) -> Command:
    words: list[TreeNode] = []
    redirects = []
    for node in nodes:
        if node.type in ("heredoc_redirect", "subshell") or _is_broken(node):
            raise _UnparsedError
        if node.type != "file_redirect":
            words.append(node)
            continue
        parts = node.children
        descriptor = _get_text(parts.pop(0)) if parts[0].type == "file_descriptor" else ""
        # Arguments that follow a redirect are parsed as more of its targets.
        size = 2
        while size < len(parts) and parts[size].start_byte == parts[size - 1].end_byte:
            size += 1
        target = "".join(map(_get_text, parts[1:size]))
        operator = "<<<" if target.startswith(HERE_STRING_MARKER) else parts[0].type
        redirects.append(Redirect(descriptor, operator, target.lstrip(HERE_STRING_MARKER)))
        words += parts[size:]
    return Command(_convert_words(words), tuple(redirects))


def _convert_redirected(node: TreeNode) -> Node:
    body = node.child_by_field_name("body")
    extra = _convert_command([child for child in node.children if child != body])
    return _attach_redirects(_convert_statement(body), extra) if body else extra


def _attach_redirects(node: Node, extra: Command) -> Node:
    """The grammar attaches a redirect to a list or pipeline; it belongs to the last command."""
    if isinstance(node, Script) and node.steps:
        operator, last = node.steps[-1]
        return Script((*node.steps[:-1], (operator, _attach_redirects(last, extra))))
    if isinstance(node, Pipeline):
        return Pipeline((*node.stages[:-1], _attach_redirects(node.stages[-1], extra)))
    if isinstance(node, Command):
        return Command(node.words + extra.words, node.redirects + extra.redirects, node.body)
    return Command((), extra.redirects, node)


def _convert_pipeline(node: TreeNode) -> Node:
    """A redirect inside a list makes the grammar parse the entire list as one stage."""
    steps: list[tuple[str, list[Node]]] = [(";", [])]
    for child in node.named_children:
        if child.type != "comment":
            (_, first), *rest = _get_steps(_convert_statement(child))
            steps[-1][1].append(first)
            steps += [(operator, [stage]) for operator, stage in rest]
    joined = tuple((operator, Pipeline(tuple(stages))) for operator, stages in steps)
    return Script(joined) if len(joined) > 1 else joined[0][1]


def _convert_group(node: TreeNode) -> Node:
    if node.children[0].type == "((":
        return compound.Arithmetic(_get_text(node)[2:-2])
    return compound.Group(_convert_script(node.children), node.type == "subshell")


def _convert_test(node: TreeNode) -> Node:
    if node.children[0].type == "((":
        return compound.Arithmetic(_get_text(node)[2:-2])
    operands = tuple(quoting.split_words(_get_text(node)))
    return compound.ExtendedTest(operands[1:-1]) if operands[0] == "[[" else Command(operands)


def _convert_if(node: TreeNode) -> Node:
    children = node.children
    kinds = [child.type for child in children]
    then = kinds.index("then")
    end = next((i for i, kind in enumerate(kinds) if kind.endswith("_clause")), len(kinds))
    branches = [(_convert_script(children[:then]), _convert_script(children[then:end]))]
    for clause in children[end:]:
        if clause.type == "else_clause":
            branches.append((Script(()), _convert_script(clause.children)))
        elif clause.type == "elif_clause":
            then = [child.type for child in clause.children].index("then")
            branches.append(
                (_convert_script(clause.children[:then]), _convert_script(clause.children[then:]))
            )
    return compound.If(tuple(branches))


def _convert_body(node: TreeNode) -> Script:
    body = node.child_by_field_name("body")
    if body is None:
        raise _UnparsedError
    return _convert_script(body.children if body.type == "do_group" else [body])


def _convert_for(node: TreeNode) -> Node:
    if node.type == "c_style_for_statement":
        header = compound.Arithmetic(" ".join(map(_get_text, node.children[2:-1])))
        return Script(((";", header), (";", compound.For("_", ("$?",), _convert_body(node)))))
    has_values = any(child.type == "in" for child in node.children)
    values = _convert_words(node.children_by_field_name("value")) if has_values else ('"$@"',)
    return compound.For(
        _get_text(node.child_by_field_name("variable")), values, _convert_body(node)
    )


def _convert_while(node: TreeNode) -> Node:
    condition = _convert_script(node.children[:-1])
    return compound.While(condition, _convert_body(node), node.children[0].type == "while")


def _convert_case(node: TreeNode) -> Node:
    arms = []
    for item in node.named_children:
        if item.type == "case_item":
            if item.child_by_field_name("fallthrough"):
                raise _UnparsedError
            patterns = item.children_by_field_name("value")
            body = _convert_script([child for child in item.children if child not in patterns])
            arms.append((_convert_words(patterns), body))
    return compound.Case(_get_text(node.child_by_field_name("value")), tuple(arms))


CONVERTERS: dict[str, Callable[[TreeNode], Node]] = {
    "list": lambda node: _convert_script(node.children),
    "pipeline": _convert_pipeline,
    "redirected_statement": _convert_redirected,
    "subshell": _convert_group,
    "compound_statement": _convert_group,
    "test_command": _convert_test,
    "negated_command": lambda node: compound.Negation(_convert_script(node.children)),
    "if_statement": _convert_if,
    "for_statement": _convert_for,
    "c_style_for_statement": _convert_for,
    "while_statement": _convert_while,
    "case_statement": _convert_case,
    "function_definition": lambda node: compound.Function(
        _get_text(node.child_by_field_name("name")), _convert_body(node)
    ),
}
