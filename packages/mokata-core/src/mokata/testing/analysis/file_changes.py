"""Changes to files that are not compared test by test: data, snapshots and unparsable code."""

import posixpath
from collections.abc import Iterator

from mokata.digests import hash_json
from mokata.languages import COMPILED_EXTENSIONS, INLINE_TEST_EXTENSIONS
from mokata.testing.analysis import data, dependents
from mokata.testing.analysis.changes import UnitChange
from mokata.testing.analysis.differences import DifferenceKind, SuiteDifference, format_unified_diff
from mokata.testing.analysis.line_fallback import (
    extract_significant_lines,
    is_test_addition_only,
    is_unsupported_code,
)
from mokata.testing.analysis.rows import is_row_addition_only, is_tabular_data
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.analysis.suite import ParsedSuite
from mokata.testing.analysis.units import FileUnit
from mokata.testing.ids import get_test_path

_METADATA_FILE_PREFIXES = (
    "readme",
    "license",
    "changelog",
    "contributing",
    ".git",
    ".ds_store",
    ".editorconfig",
)


def iter_file_differences(
    base: ParsedSuite, head: ParsedSuite, changed_paths: list[str], reported: set[str]
) -> Iterator[SuiteDifference]:
    """Yield the differences of the `changed_paths` that have no subject in `reported`."""
    deleted_paths = {path for path in changed_paths if path not in head.tree.paths}
    move_keys = {_get_move_key(path) for path in deleted_paths}
    added_paths = (
        path
        for path in changed_paths
        if path not in base.tree.paths and _get_move_key(path) in move_keys
    )
    added_files = {(_get_move_key(path), _hash_content(head, path)) for path in added_paths}
    reported_paths = {get_test_path(subject) for subject in reported}
    for path in changed_paths:
        if path not in base.tree.paths or path in reported_paths or _is_excluded(path):
            continue
        if (
            path in deleted_paths
            and (_get_move_key(path), _hash_content(base, path)) in added_files
        ):
            continue
        if is_data_file(base, path):
            yield from _diff_data_file(base, head, path)
        elif _is_unparsed(base, path) or _is_unparsed(head, path):
            yield from _diff_by_lines(base, head, path)
        elif not base.list_tests(path):
            yield from _diff_script(base, head, path)


def _get_move_key(path: str) -> tuple[str, str]:
    """Return what a move must preserve: tests often glob one file type in a directory as cases."""
    directory = "" if is_unsupported_code(path) else posixpath.basename(posixpath.dirname(path))
    return directory, posixpath.splitext(path)[1]


def _is_excluded(path: str) -> bool:
    is_metadata = posixpath.basename(path).lower().startswith(_METADATA_FILE_PREFIXES)
    return (is_metadata or is_build_file(path)) and not data.is_in_data_directory(path)


def is_data_file(suite: ParsedSuite, path: str) -> bool:
    """Return whether `path` is test data rather than test code."""
    if not suite.tree.is_code(path):
        return not is_unsupported_code(path) or data.is_in_data_directory(path)
    return (
        data.is_in_data_directory(path)
        and not (path.endswith(INLINE_TEST_EXTENSIONS) and "tests/" not in path)
        and not suite.list_tests(path)
        and not dependents.is_imported_by_tests(suite.tree, path)
    )


def _is_unparsed(suite: ParsedSuite, path: str) -> bool:
    file = suite.tree.parse_test_file(path)
    return file is not None and not file.is_parsed


def _read_text(suite: ParsedSuite, path: str) -> str:
    return (suite.tree.read_text(path) if path in suite.tree.paths else None) or ""


def _hash_content(suite: ParsedSuite, path: str) -> str:
    file = suite.tree.parse_test_file(path) if suite.tree.is_code(path) else None
    if file and file.members:
        return hash_json(
            [(unit.names, unit.hash, unit.case_hashes) for unit in file.iter_descendants()]
        )
    return data.hash_data_file(path, _read_text(suite, path))


def _diff_data_file(base: ParsedSuite, head: ParsedSuite, path: str) -> Iterator[SuiteDifference]:
    before, after = _read_text(base, path), _read_text(head, path)
    if entries := data.parse_snapshot_entries(path, before):
        yield from _diff_snapshots(base, head, path, entries)
        return
    hashes = [
        _hash_content(base, path),
        _hash_content(head, path) if path in head.tree.paths else "",
    ]
    # A changed binary file whose decoded text is equal was decoded lossily.
    is_lossy = before == after and ("\ufffd" in before or base.tree.read_text(path) is None)
    # A replay with the base's version finds added rows that let an older test pass.
    has_new_rows = (
        before != after and is_tabular_data(path) and is_row_addition_only(path, before, after)
    )
    if (hashes[0] != hashes[1] and not has_new_rows) or is_lossy:
        outcome = "changed" if path in head.tree.paths else "deleted"
        summary = f"The test data in {path} was {outcome}."
        diff = format_unified_diff(path, before, after)
        yield SuiteDifference(DifferenceKind.DATA, path, (), summary, diff, hash_json(hashes))


def _diff_snapshots(
    base: ParsedSuite, head: ParsedSuite, path: str, entries: dict[str, str]
) -> Iterator[SuiteDifference]:
    head_entries = data.parse_snapshot_entries(path, _read_text(head, path))
    renamed_bodies = {body for name, body in head_entries.items() if name not in entries}
    test_path = data.get_snapshot_test_path(path)
    for name, body in entries.items():
        if head_entries.get(name) == body:
            continue
        test = base.find_snapshot_test(test_path, name)
        # An entry renamed together with its test is covered by that test's comparison.
        is_orphan = test is not None and head.locate_test(test_path, test.names) is None
        if name not in head_entries and body in renamed_bodies and is_orphan:
            continue
        subject = f"{path}::{name}"
        summary = f"The snapshot {subject} was {'changed' if name in head_entries else 'deleted'}."
        diff = format_unified_diff(subject, body, head_entries.get(name, ""))
        tests = (test.id,) if test else ()
        content_digest = hash_json([body, head_entries.get(name)])
        yield SuiteDifference(DifferenceKind.DATA, subject, tests, summary, diff, content_digest)


def _diff_by_lines(base: ParsedSuite, head: ParsedSuite, path: str) -> Iterator[SuiteDifference]:
    before, after = _read_text(base, path), _read_text(head, path)
    old, new = extract_significant_lines(path, before), extract_significant_lines(path, after)
    if old == new or (is_unsupported_code(path) and is_test_addition_only(old, new)):
        return
    if path in head.tree.paths:
        kind, summary = DifferenceKind.CHANGED, f"{path} changed, and cannot be read test by test."
    else:
        kind, summary = DifferenceKind.DELETED, f"{path} was deleted."
    tests = tuple(test.id for test in base.list_tests(path))
    yield SuiteDifference(
        kind, path, tests, summary, format_unified_diff(path, before, after), hash_json([old, new])
    )


def _diff_script(base: ParsedSuite, head: ParsedSuite, path: str) -> Iterator[SuiteDifference]:
    """Report changed or removed units of code that runs without an import. Additions pass."""
    before, after = base.tree.parse_test_file(path), head.tree.parse_test_file(path)
    old = {unit.full_hash: unit for unit in before.iter_descendants()} if before else {}
    new = {unit.full_hash: unit for unit in after.iter_descendants()} if after else {}
    removed = [unit for key, unit in old.items() if key not in new and unit.normalized_form]
    if not (before and removed and _is_run_without_import(base, before)):
        return
    names = {unit.name for unit in removed}
    added = [unit for key, unit in new.items() if key not in old and unit.name in names]
    summary = f"{path} runs with the tests, and was {'changed' if after else 'deleted'}."
    yield UnitChange(removed, added).build_difference(DifferenceKind.SUPPORT, path, summary)


def _is_run_without_import(suite: ParsedSuite, file: FileUnit) -> bool:
    tree, path = suite.tree, file.path
    if path.endswith(COMPILED_EXTENSIONS):
        return False
    has_module_level_tests = tree.get_analyzer(path).is_collected(path) and bool(
        file.implicit_members
    )
    is_loaded = has_module_level_tests or "__mocks__/" in path or path.endswith("settings.py")
    is_run = is_loaded or dependents.is_named_in_string_literal(tree, path)
    return is_run and not dependents.is_imported_by_tests(tree, path)
