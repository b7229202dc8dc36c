"""A fast check that a file's support code is unchanged, which avoids dependency analysis."""

from mokata.testing.analysis.language import ParsedTree
from mokata.testing.analysis.units import CodeUnit, FileUnit, UnitRole


def is_support_unchanged(base: ParsedTree, head: ParsedTree, path: str) -> bool:
    """Return whether the change only edits tests and adds names that nothing referenced.

    False means that this check is inconclusive.
    """
    before, after = base.parse_test_file(path), head.parse_test_file(path)
    if not (path.endswith(".py") and before and after and before.is_parsed and after.is_parsed):
        return False
    referenced_names = {name for unit in before.iter_descendants() for name in unit.identifiers}
    existing_names = referenced_names.union(
        *(unit.bound_names for unit in before.iter_descendants())
    )
    new_units = {unit for unit in after.members if _is_new_definition(head, unit, existing_names)}
    old, new = (
        base.get_analyzer(path).get_implicit_units(before),
        head.get_analyzer(path).get_implicit_units(after),
    )
    has_same_setup = [unit.full_hash for unit in old] == [unit.full_hash for unit in new]
    return has_same_setup and _list_support_identities(
        before, referenced_names, set()
    ) == _list_support_identities(after, referenced_names, new_units)


def _is_new_definition(tree: ParsedTree, unit: CodeUnit, existing_names: set[str]) -> bool:
    """Return False for a fixture too, because other files may request it by name."""
    is_named = unit.role in (UnitRole.DEFINITION, UnitRole.GROUP, UnitRole.IMPORT) and bool(
        unit.bound_names
    )
    if not (is_named and existing_names.isdisjoint(unit.bound_names)) or "*" in unit.bound_names:
        return False
    # Parses the imported files.
    definitions = tree.get_analyzer(unit.file.path).resolve_definitions([unit])
    return not any(
        definition.fixture_name or "fixture" in definition.identifiers for definition in definitions
    )


def _list_support_identities(
    file: FileUnit, referenced_names: set[str], new_units: set[CodeUnit]
) -> list[tuple[object, ...]]:
    """Return the identity of each unit in order, except `new_units` and unreferenced tests."""
    units = (
        member
        for top in file.members
        if top not in new_units
        for member in (top, *top.iter_descendants())
    )
    return [
        unit.identity
        for unit in units
        if unit.role is not UnitRole.TEST or unit.name in referenced_names
    ]
