"""Finds the test files that a change may affect, without parsing the others."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from mokata.testing.analysis.language import ParsedTree
from mokata.testing.analysis.units import CodeUnit, FileUnit, UnitRole

_ANY_NAME = "*"


def find_dependent_files(
    base: ParsedTree, head: ParsedTree, changed_paths: Iterable[str]
) -> set[str]:
    """Return the base files that may depend on a change in another code file."""
    dependents = set()
    names_by_path = {path: _find_changed_names(base, head, path) for path in changed_paths}
    pending = [path for path, names in names_by_path.items() if names]
    while pending:
        path = pending.pop()
        names = _expand_names(base.parse_file(path), names_by_path[path])
        for dependent in _list_dependent_paths(base, path, names):
            dependents.add(dependent)
            if not names <= names_by_path.setdefault(dependent, set()):
                names_by_path[dependent] |= names
                pending.append(dependent)
    return dependents


def is_imported_by_tests(tree: ParsedTree, path: str) -> bool:
    """Return whether a file of `tree` imports `path` or has it as a setup file."""
    analyzer = tree.get_analyzer(path)
    for file in _iter_possible_dependents(tree, path):
        links = [(unit, link) for unit in file.iter_descendants() for link in unit.references.links]
        targets = [
            *analyzer.find_setup_files(file),
            *(analyzer.resolve_import(*pair) for pair in links),
        ]
        first_members = (member for target in targets if target for member in target.members[:1])
        if any(member.file.path == path for member in first_members):
            return True
    return False


def is_named_in_string_literal(tree: ParsedTree, path: str) -> bool:
    """Return whether a string literal names `path`, as a script or a dynamic import."""
    directory, name = posixpath.split(path)
    module = f"{posixpath.basename(directory)}.{posixpath.splitext(name)[0]}"
    pattern = re.compile(rf"(^|[/. ])({re.escape(name)}$|{re.escape(module)}([.:]|$))")
    units = (
        unit for file in _iter_possible_dependents(tree, path) for unit in file.iter_descendants()
    )
    return any(pattern.search(string) for unit in units for string in unit.strings)


def _iter_possible_dependents(tree: ParsedTree, path: str) -> Iterator[FileUnit]:
    return filter(None, map(tree.parse_file, _list_dependent_paths(tree, path, {_ANY_NAME})))


def _find_changed_names(base: ParsedTree, head: ParsedTree, path: str) -> set[str]:
    """Return the names through which the change to `path` can affect other files."""
    before, after = base.parse_test_file(path), head.parse_test_file(path)
    if any(file and not file.is_parsed for file in (before, after)):
        return {_ANY_NAME}
    old, new = _index_by_identity(before), _index_by_identity(after)
    differing = [old[key] for key in old.keys() - new.keys()]
    is_shared = base.get_analyzer(path).has_shared_scope(path)
    for unit in (new[key] for key in new.keys() - old.keys()):
        is_inherited = unit.role is not UnitRole.TEST and unit.parent is not unit.file and before
        if unit.role is not UnitRole.TEST and (
            is_shared or is_inherited or unit in unit.file.implicit_members
        ):
            differing.append(unit)
    return {name for unit in differing for name in _get_exported_names(unit)}


def _index_by_identity(file: FileUnit | None) -> dict[tuple[object, ...], CodeUnit]:
    units = file.iter_descendants() if file else ()
    return {unit.identity: unit for unit in units}


def _get_exported_names(unit: CodeUnit) -> set[str]:
    outermost = [unit, *unit.iter_ancestors()][-2]
    if outermost in unit.file.implicit_members or outermost.name in ("pytest_plugins", "default"):
        return {_ANY_NAME}
    return {*outermost.bound_names, outermost.fixture_name} - {""}


def _expand_names(file: FileUnit | None, names: set[str]) -> set[str]:
    """Return `names` and the names of the units in `file` that transitively use them."""
    names = set(names)
    pending = list(file.iter_descendants()) if file else []
    while _ANY_NAME not in names and (
        referrers := {unit for unit in pending if _uses_any_name(unit, names)}
    ):
        pending = [unit for unit in pending if unit not in referrers]
        names.update(name for unit in referrers for name in _get_exported_names(unit))
    return {_ANY_NAME} if _ANY_NAME in names else names


def _uses_any_name(unit: CodeUnit, names: set[str]) -> bool:
    return not names.isdisjoint(unit.identifiers) or any(
        link.member in names for link in unit.links
    )


def _list_dependent_paths(tree: ParsedTree, path: str, names: set[str]) -> list[str]:
    analyzer = tree.get_analyzer(path)
    candidates = {
        *tree.find_paths_containing(analyzer.get_import_name(path)),
        *analyzer.find_implicit_dependents(path),
    } - {path}
    return [
        other
        for other in sorted(candidates)
        if tree.get_analyzer(other) is analyzer
        and (
            not names.isdisjoint((_ANY_NAME, analyzer.get_import_name(other)))
            or any(_has_word(tree.read_text(other) or "", name) for name in names)
        )
    ]


def _has_word(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
