"""Extracting one file's facts from the matches of its language's query file."""

import marshal
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from mokata_graph.facts import (
    NO_RECEIVER,
    PUBLIC_SCOPES,
    STAR,
    BindingKind,
    BindingRow,
    Expr,
    FileFacts,
    Op,
    Scope,
    ScopeKind,
    Site,
    SiteRole,
    find_innermost_scope,
    get_import_specifier,
)
from mokata_graph.index.parsing import QueryMatch, parse_captures
from mokata_graph.languages import get_language
from mokata_graph.languages.base import MALFORMED_NODE_ERRORS, ImportBinding, get_text

_SCOPE_CAPTURES = {
    "extension": ScopeKind.EXTENSION,
    "namespace": ScopeKind.NAMESPACE,
    "class": ScopeKind.CLASS,
    "interface": ScopeKind.INTERFACE,
    "object": ScopeKind.OBJECT,
    "function": ScopeKind.FUNCTION,
    "lambda": ScopeKind.LAMBDA,
    "block": ScopeKind.BLOCK,
}
_BINDING_CAPTURES = {
    "alias": BindingKind.ALIAS,
    "self": BindingKind.RECEIVER,
    "field": BindingKind.FIELD,
    "parameter": BindingKind.PARAMETER,
    "hoisted": BindingKind.HOISTED,
    "variable": BindingKind.VARIABLE,
    "assignment": BindingKind.ASSIGNMENT,
    "outer": BindingKind.OUTER,
    "narrowed": BindingKind.NARROWED,
}
_USE_KINDS = (BindingKind.ASSIGNMENT, BindingKind.NARROWED)
_VARIABLE_KINDS = (BindingKind.VARIABLE, BindingKind.HOISTED, BindingKind.ALIAS)
_PARAMETER_KINDS = (BindingKind.PARAMETER, BindingKind.RECEIVER)
_IGNORED_NAMES = (b"self", b"this")


class ExtractionResult(NamedTuple):
    facts: FileFacts
    references: set[str]
    definitions: list[str]


def extract_facts(path: str, content: bytes) -> ExtractionResult:
    """Parse `content` and return its facts, referenced names and defined names."""
    return _Extractor(path, content).build_result()


def _get_line_number(node: Node) -> int:
    return node.start_point[0] + 1


class _Extractor:
    """Its loops run a million times for a large project, so they make few calls."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._content = content
        self._language = get_language(path)
        self._read_expr = self._language.read_expr
        self._matches, self._has_syntax_error = parse_captures(self._language, path, content)
        self._import_bindings = list(self._iter_import_bindings())
        self._bindings_by_position: dict[int, tuple[str, BindingRow]] = {}
        """By position, since several patterns may match one name."""
        for capture, kind in _BINDING_CAPTURES.items():
            self._bind_captures(capture, kind)
        self._scopes = self._build_scopes()
        self._starts = [scope.start for scope in self._scopes]

    def build_result(self) -> ExtractionResult:
        bindings, aliases = self._collect_bindings()
        sites = self._collect_sites()
        imports = [
            (binding.node.end_byte, _get_line_number(binding.node), binding.target)
            for binding in self._import_bindings
            if binding.is_import
        ]
        facts = FileFacts(
            scopes=list(map(tuple, self._scopes)),
            bindings={name: marshal.dumps(rows) for name, rows in bindings.items()},
            sites={name: marshal.dumps(rows) for name, rows in sites.items()},
            aliases=aliases,
            imports=imports,
            bases=_group_by_key(self._iter_bases()),
            returns=_group_by_key(self._iter_returns()),
            tags=_group_by_key(self._iter_tags()),
            branches=[
                (node.start_byte, node.end_byte, capture == "loop")
                for capture in ("branch", "loop")
                for node in self._list_nodes(capture)
            ],
            package="".join(map(get_text, self._list_nodes("package")[-1:])),
            has_syntax_error=self._has_syntax_error,
        )
        modules = " ".join(get_import_specifier(expr) for _, _, expr in imports)
        references = {*sites, *aliases, *re.findall(r"\w+", modules)}
        if "test" in self._path:
            # A test's parameters name its fixtures.
            references.update(
                name
                for name, row in self._bindings_by_position.values()
                if row[0] in _PARAMETER_KINDS
            )
        return ExtractionResult(facts, references, self._list_defined_names())

    def _list_nodes(self, capture: str) -> list[Node]:
        return [match[capture][0] for match in self._matches[capture]]

    def _find_scope(self, position: int) -> int:
        return find_innermost_scope(self._scopes, bisect_left(self._starts, position) - 1, position)

    def _iter_import_bindings(self) -> Iterator[ImportBinding]:
        for node in self._list_nodes("import"):
            try:
                yield from self._language.parse_imports(node)
            except MALFORMED_NODE_ERRORS:
                continue

    def _bind_captures(self, capture: str, kind: int) -> None:
        for match in self._matches[capture]:
            pattern = match[capture][0]
            effective, value, declared_type = pattern.end_byte, None, None
            if len(match) > 1:
                effective, value, declared_type = self._read_binding_details(match)
            if declared_type and pattern.named_child_count:
                value, declared_type = (Op.INSTANCE, declared_type), None
            try:
                for node, part in self._language.unpack_pattern(pattern, value):
                    self._add_binding(node, kind, effective, part, declared_type, 0)
            except MALFORMED_NODE_ERRORS:
                continue

    def _read_binding_details(self, match: QueryMatch) -> tuple[int, Expr, Expr]:
        """Return the position where a binding takes effect, its value and its declared type."""
        effective, value, declared_type = 0, None, None
        for capture, nodes in match.items():
            node = nodes[0]
            if node.end_byte > effective:
                effective = node.end_byte
            if capture == "value":
                value = self._read_expr(node)
            elif capture == "type":
                declared_type = self._read_expr(node)
            elif capture == "iterable":
                value = (Op.ITERATE, self._read_expr(node))
            elif capture == "unset":
                value = (Op.NULL,)
        return effective, value, declared_type

    def _add_binding(
        self,
        node: Node,
        kind: int,
        effective: int,
        value: Expr,
        declared_type: Expr,
        opened_scope: int,
    ) -> None:
        """If two patterns bind a name with the same kind, the later one in the query file wins."""
        end = node.end_byte
        if end not in self._bindings_by_position or kind <= self._bindings_by_position[end][1][0]:
            row = (
                kind,
                end,
                node.start_point[0] + 1,
                effective,
                value,
                declared_type,
                opened_scope,
            )
            self._bindings_by_position[end] = (get_text(node), row)

    def _build_scopes(self) -> list[Scope]:
        merged: dict[tuple[int, int, int], QueryMatch] = {}
        for capture, kind in _SCOPE_CAPTURES.items():
            for match in self._matches[capture]:
                node = match[capture][0]
                key = (node.start_byte, -node.end_byte, kind)
                merged[key] = merged[key] | match if key in merged else match
        scopes = [Scope(ScopeKind.MODULE, -1, len(self._content) + 1, 0, "", None, 0)]
        for (start, negative_end, kind), match in sorted(merged.items()):
            end, name = -negative_end, ""
            if "name" in match and kind != ScopeKind.EXTENSION:
                name = get_text(match["name"][0])
                self._add_binding(
                    match["name"][0], BindingKind.DEFINITION, end, None, None, len(scopes)
                )
            body = match["body"][0].start_byte if "body" in match else start
            type_nodes = match.get("owner" if kind == ScopeKind.EXTENSION else "type")
            declared_type = self._read_expr(type_nodes[0]) if type_nodes else None
            parent = find_innermost_scope(scopes, len(scopes) - 1, end)
            scopes.append(Scope(kind, start, end, body, name, declared_type, parent))
        return scopes

    def _iter_bases(self) -> Iterator[tuple[int, Expr]]:
        for node in sorted(self._list_nodes("base"), key=lambda node: node.start_byte):
            yield self._find_scope(node.start_byte + 1), self._read_expr(node)

    def _iter_returns(self) -> Iterator[tuple[int, Expr]]:
        for node in self._list_nodes("return"):
            scope = self._find_scope(node.start_byte)
            while self._scopes[scope].kind == ScopeKind.BLOCK:
                scope = self._scopes[scope].parent
            yield scope, self._read_expr(node)

    def _iter_tags(self) -> Iterator[tuple[int, str]]:
        for match in self._matches["tag"]:
            tagged_node = match.get("tagged", match["tag"])[0]
            yield (
                self._find_scope(tagged_node.start_byte + 1),
                self._language.parse_tag(match["tag"][0]),
            )

    def _list_defined_names(self) -> list[str]:
        return [
            name
            for end, (name, row) in self._bindings_by_position.items()
            if row[0] in (BindingKind.DEFINITION, BindingKind.FIELD)
            or (
                row[0] in _VARIABLE_KINDS
                and self._scopes[self._find_scope(end)].kind in PUBLIC_SCOPES
            )
        ]

    def _collect_bindings(self) -> tuple[dict[str, list[BindingRow]], dict[str, list[str]]]:
        """Return the binding rows of each name, and the aliases of each name."""
        rows = list(self._bindings_by_position.values())
        for binding in self._import_bindings:
            end = binding.node.end_byte
            rows.append(
                (
                    binding.name,
                    (
                        binding.kind,
                        end,
                        _get_line_number(binding.node),
                        end,
                        binding.value,
                        None,
                        0,
                    ),
                )
            )
        aliases = (
            (original, name)
            for name, row in rows
            if row[4] and (original := self._language.get_aliased_name(row[4]))
            if name not in (original, "", STAR)
        )
        return _group_by_key(rows), _group_by_key(aliases)

    def _collect_sites(self) -> dict[str, list[Site]]:
        content, read = self._content, self._read_expr
        calls = {match["call"][0].end_byte for match in self._matches["call"]}
        sites: dict[bytes, list[Site]] = defaultdict(list)
        seen: set[int] = set()
        for name, (end, line, role, receiver) in self._iter_special_sites():
            sites[name.encode()].append((end, line, role or int(end in calls), receiver))
            seen.add(end)
        for match in self._matches["member"]:
            node = match["member"][0]
            if (end := node.end_byte) not in seen:
                site = (end, node.start_point[0] + 1, end in calls, read(match["receiver"][0]))
                sites[content[node.start_byte : end]].append(site)
                seen.add(end)
        seen.update(node.end_byte for node in self._list_nodes("ignore"))
        seen.update(
            [
                end
                for end, (_, row) in self._bindings_by_position.items()
                if row[0] not in _USE_KINDS
            ]
        )
        for node in self._list_nodes("use"):
            end = node.end_byte
            if end not in seen and (word := content[node.start_byte : end]) not in _IGNORED_NAMES:
                sites[word].append((end, node.start_point[0] + 1, end in calls, NO_RECEIVER))
        return {
            word.decode(errors="replace"): rows
            for word, rows in sites.items()
            if word not in _IGNORED_NAMES
        }

    def _iter_special_sites(self) -> Iterator[tuple[str, Site]]:
        """Yield the sites in imports, macro arguments and quoted types."""
        for binding in self._import_bindings:
            if binding.is_import and (expr := binding.target) and expr[0] == Op.MEMBER:
                yield (
                    expr[2],
                    (
                        binding.node.end_byte,
                        _get_line_number(binding.node),
                        SiteRole.IMPORT,
                        expr[1],
                    ),
                )
        for node in self._list_nodes("token"):
            if (expr := self._read_expr(node)) and expr[0] == Op.MEMBER:
                yield expr[2], (node.end_byte, _get_line_number(node), SiteRole.USE, expr[1])
        for node in self._list_nodes("quoted"):
            for word in re.finditer(r"(?<![\w.])\w+", get_text(node)):
                yield (
                    word[0],
                    (
                        node.start_byte + word.end(),
                        _get_line_number(node),
                        SiteRole.USE,
                        NO_RECEIVER,
                    ),
                )


def _group_by_key[K, T](pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups
