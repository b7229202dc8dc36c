"""Test data and snapshots."""

import json
import posixpath
import re
from collections.abc import Iterator

from mokata.testing.analysis.dependencies import DependencyClosure
from mokata.testing.analysis.language import ParsedTree
from mokata.testing.analysis.units import compute_short_hash

_DATA_DIRECTORY_PATTERN = re.compile(
    r"(^|/)_*((test[_-]?)?data|fixtures|goldens?|snapshots|resources|samples|expected)_*/"
)
_ENTRY_START_PATTERNS = {
    ".snap": r"^exports\[`(.*)`\] = ",  # Jest and Vitest
    ".snapshot": r"^exports\[`(.*)`\] = ",  # node:test
    ".ambr": r"^# name: (.*)$",  # syrupy
}


def is_in_data_directory(path: str) -> bool:
    """Return whether `path` is under a directory such as `testdata` or `fixtures`."""
    return bool(_DATA_DIRECTORY_PATTERN.search(path.lower()))


def has_snapshot_entries(path: str) -> bool:
    """Return whether `path` holds many snapshots. insta's files in `snapshots/` hold one each."""
    return path.endswith(tuple(_ENTRY_START_PATTERNS)) and "/snapshots/" not in f"/{path}"


def parse_snapshot_entries(path: str, text: str) -> dict[str, str]:
    """Return the snapshots of a multi-snapshot file by name, or {} for any other file."""
    start_pattern = _ENTRY_START_PATTERNS.get(posixpath.splitext(path)[1])
    if start_pattern is None:
        return {}
    _, *parts = re.split(start_pattern, text, flags=re.MULTILINE)
    entries = zip(parts[::2], parts[1::2], strict=True)
    return {name: body.strip().removesuffix("# ---").strip() for name, body in entries}


def get_snapshot_test_path(path: str) -> str:
    """Return the path of the test file that owns the snapshot file `path`."""
    directory, name = posixpath.split(path)
    if posixpath.basename(directory) == "__snapshots__":
        directory = posixpath.dirname(directory)
    stem, extension = posixpath.splitext(name)
    return posixpath.join(directory, f"{stem}.py" if extension == ".ambr" else stem)


def iter_snapshots(tree: ParsedTree, path: str) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each snapshot of the test file `path`."""
    directory, name = posixpath.split(path)
    for file in (
        posixpath.join(directory, "__snapshots__", f"{name}.snap"),
        posixpath.join(directory, "__snapshots__", f"{name.removesuffix('.py')}.ambr"),
        f"{path}.snapshot",
    ):
        if file in tree.paths:
            yield from parse_snapshot_entries(file, tree.read_text(file) or "").items()


def list_snapshot_test_names(entry: str) -> list[tuple[str, ...]]:
    """Return the possible names of the test that owns `entry`, most likely first."""
    if match := re.fullmatch(r"(.*) \d+", entry):
        # Jest puts a snapshot's own name after a colon.
        titles = (match[1], match[1].rpartition(": ")[0])
        return [tuple(title.split(" > ")) for title in titles if title]
    return [tuple(part for part in entry.partition("[")[0].split(".") if not part.isdigit())]


def hash_data_file(path: str, text: str) -> str:
    """Return a hash of a data file that ignores changes by formatters and editors."""
    if path.endswith(".json"):
        try:
            return compute_short_hash(json.dumps(json.loads(text)))
        except ValueError, RecursionError:
            pass
    # insta's header has line numbers.
    if path.endswith(".snap") and text.startswith("---\n"):
        text = text[4:].partition("\n---\n")[2] or text
    return compute_short_hash(text.rstrip("\n"))


def hash_referenced_data(tree: ParsedTree, dependencies: DependencyClosure) -> set[str]:
    """Return the hash of each data file that a string literal in `dependencies` names."""
    data_paths: set[str] = set()
    for string in {string for unit in dependencies.origins for string in unit.strings}:
        suffix = "/" + string.rpartition("../")[2].removeprefix("./").lstrip("/")
        paths = tree.paths_by_name.get(posixpath.basename(suffix), ()) if "." in suffix else ()
        data_paths.update(path for path in paths if f"/{path}".endswith(suffix))
    return {
        hash_data_file(path, tree.read_text(path) or "")
        for path in data_paths
        if not tree.is_code(path)
    }
