"""Running a language's query file over the syntax tree of one file.

A pattern has one leading capture, which says what it found, and may have details.

- Scopes: `@function`, `@lambda`, `@class`, `@interface`, `@namespace`, `@object`, `@extension`
  and `@block`. With `@name` a scope is a definition. `@type` is what a function returns or an
  extension extends, and `@body` is where its own names begin to count.
- About the scope that they are in: `@base`, `@return`, and `@tag` (with `@tagged` if outside).
- Bindings: `@variable`, `@hoisted`, `@assignment`, `@parameter`, `@self`, `@field`, `@alias` and
  `@outer`, with `@type`, `@value`, or `@iterable` for the collection of a loop. A variable holds
  from the end of its last capture, which `@after` can move on. `@unset` has no value yet, and
  `@narrowed` is of its `@type` until then.
- Sites: `@use`, `@member` with `@receiver`, `@token` for a word among a macro's arguments,
  and `@quoted` for a type in a string. `@call` marks the site that ends where it does as a call,
  and `@ignore` as no site.
- `@import` goes to the language's import rules. `@package` names the file's package.
- `@branch` is code that may not run, and `@loop` code that may run again.
"""

import os
from collections import defaultdict
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node

from mokata.storage import read_text
from mokata_graph import languages
from mokata_graph.languages.base import Grammar, Language

QueryMatch = dict[str, list[Node]]
MAX_SYNTAX_DEPTH = 20_000
"""The maximum depth of the syntax tree. Beyond 65,535 a query takes quadratic time."""


def parse_captures(
    language: Language, path: str, content: bytes
) -> tuple[dict[str, list[QueryMatch]], bool]:
    """Return each capture's matches in pattern order, and whether there is a syntax error."""
    parser, query = _compile_grammar(language.get_grammar(path))
    root = parser.parse(content).root_node
    if root.has_error and (rewritten := language.rewrite_unsupported_syntax(content)) != content:
        root = min(parser.parse(rewritten).root_node, root, key=_count_error_bytes)
    by_pattern: dict[int, list[QueryMatch]] = defaultdict(list)
    cursor = tree_sitter.QueryCursor(query)
    cursor.set_max_start_depth(MAX_SYNTAX_DEPTH)
    for pattern, match in cursor.matches(root):
        by_pattern[pattern].append(match)
    by_capture: dict[str, list[QueryMatch]] = defaultdict(list)
    for _, matches in sorted(by_pattern.items()):
        for capture in matches[0]:
            by_capture[capture] += matches
    return by_capture, root.has_error


def _count_error_bytes(root: Node) -> int:
    """Count the bytes of the top-level statements that did not parse."""
    error_nodes = [root] if root.is_error else [child for child in root.children if child.has_error]
    return sum(node.end_byte - node.start_byte for node in error_nodes)


@cache
def _compile_grammar(grammar: Grammar) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    language = tree_sitter.Language(getattr(import_module(grammar.module), grammar.function)())
    directory = os.path.dirname(languages.__file__)
    source = "".join(read_text(f"{directory}/{name}.scm") or "" for name in grammar.queries)
    return tree_sitter.Parser(language), tree_sitter.Query(language, source)
