"""Resolving the target of a query to files and symbols."""

import os
import posixpath
lazy from difflib import get_close_matches

from mokata.config import INDEXED_EXTENSIONS
from mokata.graph import QueryTarget
from mokata_graph.facts import get_import_specifier
from mokata_graph.languages import get_language
from mokata_graph.queries.usages import resolve_alias
from mokata_graph.resolution.codebase import Codebase
from mokata_graph.resolution.resolver import Resolver
from mokata_graph.resolution.source_file import Binding, SourceFile
from mokata_graph.resolution.values import ExpectedKind, Module, Referents, merge_alternatives

_MAX_SUGGESTION_COUNT = 5


def parse_indexed_target(codebase: Codebase, text: str) -> QueryTarget:
    """Parse `text`. A path may omit leading directories if only one file has that suffix."""
    target = QueryTarget.parse(codebase.project, text)
    if not target.path or os.path.lexists(codebase.project.get_path(target.path)):
        return target
    matches = [
        indexed_path for indexed_path in codebase.rows if indexed_path.endswith(f"/{target.path}")
    ]
    return target.replace(path=matches[0]) if len(matches) == 1 else target


def explain_unindexed_path(codebase: Codebase, path: str) -> str:
    """Return a sentence that says why `path` has no facts in the index."""
    if path in codebase.rows:
        return f"{path} was skipped: {codebase.rows[path].skipped}."
    if not os.path.isfile(codebase.project.get_path(path)):
        return f"There is no file {path} in the project."
    if path.lower().endswith(INDEXED_EXTENSIONS):
        return f"{path} is ignored, or outside the project."
    return f"{path} is in a language that the built-in index does not read."


def find_target_symbols(
    resolver: Resolver, file: SourceFile | None, dotted_name: str
) -> list[Binding]:
    """Return the definitions that `dotted_name` may refer to, in `file` or in any file."""
    name = dotted_name.rpartition(".")[2]
    bindings = file.get_bindings(name) if file else resolver.codebase.find_definitions(name)
    matches = [
        b for b in bindings if b.is_symbol and f".{b.qualified_name}".endswith(f".{dotted_name}")
    ]
    # `const f = require("./f")` is an import in all but syntax.
    matches = [binding for binding in matches if not get_import_specifier(binding.value)]
    if file:
        exact = [binding for binding in matches if binding.qualified_name == dotted_name]
        start = (Module(file.language, file.module),)
        return (
            exact
            or matches
            or _filter_symbols(_resolve_member_path(resolver, start, dotted_name.split(".")))
        )
    return matches or _filter_symbols(_resolve_through_owner(resolver, dotted_name))


def _resolve_through_owner(resolver: Resolver, dotted_name: str) -> Referents:
    """Resolve an inherited member (`Child.save`) or a module's member (`app.db.save`)."""
    owner, _, name = dotted_name.rpartition(".")
    if not owner:
        return ()
    files = find_module_files(resolver, owner)
    owners: Referents = tuple(Module(file.language, file.module) for file in files)
    return _resolve_member_path(
        resolver, owners or tuple(find_target_symbols(resolver, None, owner)), [name]
    )


def _resolve_member_path(resolver: Resolver, referents: Referents, names: list[str]) -> Referents:
    for name in names:
        values = resolver.inference.evaluate_referents(referents)
        referents = merge_alternatives(
            resolver.names.resolve_member(value, name, ExpectedKind.VALUE) for value in values
        )
    return merge_alternatives(
        (referent,) if isinstance(referent, Binding) else resolve_alias(resolver, referent) or ()
        for referent in referents
    )


def _filter_symbols(referents: Referents) -> list[Binding]:
    return [
        referent for referent in referents if isinstance(referent, Binding) and referent.is_symbol
    ]


def find_module_files(resolver: Resolver, dotted_name: str) -> list[SourceFile]:
    """Return the files that a module name such as `app.db` or `app/db` may refer to."""
    codebase = resolver.codebase
    path = dotted_name.replace(".", "/").strip("/")
    exact, partial = [], []
    for indexed_path in codebase.rows:
        if path in indexed_path and (module := _get_module_path(indexed_path)).endswith(path):
            if module.removeprefix("src/") == path or module == path:
                exact.append(indexed_path)
            elif module.endswith(f"/{path}"):
                partial.append(indexed_path)
    files = codebase.get_files(sorted(exact or partial))
    return list({file.module: file for file in files}.values())


def _get_module_path(path: str) -> str:
    stem = path.rpartition(".")[0]
    directory, name = posixpath.split(stem)
    is_directory_module = name in ("__init__", "index", "mod") or get_language(path).is_structural
    return directory if is_directory_module else stem


def suggest_similar_names(
    codebase: Codebase, file: SourceFile | None, dotted_name: str
) -> tuple[str, ...]:
    """Return definitions of the same name elsewhere, or else the most similar names."""
    name = dotted_name.rpartition(".")[2]
    if definitions := codebase.find_definitions(name):
        return tuple(dict.fromkeys(binding.label for binding in definitions))[
            :_MAX_SUGGESTION_COUNT
        ]
    known_names = (
        {symbol.name for symbol in file.symbols} if file else codebase.list_defined_names()
    )
    by_folded = {
        word.casefold(): word for word in sorted(known_names) if abs(len(word) - len(name)) < 6
    }
    matches = get_close_matches(name.casefold()[:200], by_folded, _MAX_SUGGESTION_COUNT, 0.7)
    return tuple(f"{file.path}::{by_folded[word]}" if file else by_folded[word] for word in matches)
