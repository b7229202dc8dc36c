"""Suites made from text, for the tests of `mokata.testing.analysis`."""

from textwrap import dedent

from mokata.testing.analysis.compare import compare_suites
from mokata.testing.analysis.runner_config import is_build_file
from mokata.testing.registry import build_suite


def create_suite(files):
    texts = {path: dedent(text) for path, text in files.items() if text is not None}
    paths = [
        path
        for path in texts
        if ("test" in path.lower() or "__mocks__" in path or path.endswith(".rs"))
        and not is_build_file(path)
    ]
    return build_suite(paths, texts.get)


def apply_changes(files, changes):
    """Each change is a new text, None for a deletion, or pairs of old and new text."""
    result = dict(files)
    for path, change in changes.items():
        if not isinstance(change, tuple):
            result[path] = change
            continue
        result[path] = dedent(result[path])
        for old, new in zip(change[::2], change[1::2], strict=True):
            assert old in result[path], f"{old!r} is not in {path}"
            result[path] = result[path].replace(old, new) if old else result[path] + new
    return result


def compare_changes(files, changes):
    return compare_suites(
        create_suite(files), create_suite(apply_changes(files, changes)), list(changes)
    )


def list_differences(files, changes):
    return [
        (difference.kind, difference.subject)
        for difference in compare_changes(files, changes).differences
    ]


def has_compatible_signatures(files, changes):
    """Return whether every test's signature is still compatible after `changes`."""
    base, head = create_suite(files), create_suite(apply_changes(files, changes))
    tests = [test for path in sorted(base.tree.paths) for test in base.list_tests(path)]
    assert tests
    signatures = [
        (
            base.compute_signature(test.path, test.names),
            head.compute_signature(test.path, test.names),
        )
        for test in tests
    ]
    return all(
        head_signature is not None and base_signature.is_compatible_with(head_signature)
        for base_signature, head_signature in signatures
    )
