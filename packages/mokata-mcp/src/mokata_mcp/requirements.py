"""Checking that the server's dependencies are installed, without importing them.

`init` and `doctor` use this, since it takes a tenth of the time of importing the SDK.
"""

import csv
import os
from importlib import metadata
from importlib.machinery import all_suffixes
from importlib.util import find_spec

from packaging.requirements import Requirement


def has_intact_dependencies(name: str = "mokata-mcp") -> bool:
    """Return whether `name` and its transitive dependencies are intact, in allowed versions.

    False means only that this could not be verified. Linux distributions, for example, keep no list
    of a package's files.
    """
    pending, seen = [Requirement(name)], set[Requirement]()
    packages: dict[str, metadata.Distribution] = {}
    try:
        while pending:
            seen.add(required := pending.pop())
            package = packages[required.name] = metadata.distribution(required.name)
            if not required.specifier.contains(package.version, prereleases=True):
                return False
            pending += (
                item for item in _list_requirements(package, required.extras) if item not in seen
            )
        return all(map(_is_intact, packages.values()))
    except metadata.PackageNotFoundError, OSError, ValueError:
        return False


def _list_requirements(package: metadata.Distribution, extras: set[str]) -> list[Requirement]:
    return [
        item
        for item in map(Requirement, package.requires or ())
        if not item.marker or any(item.marker.evaluate({"extra": e}) for e in ("", *extras))
    ]


def _is_intact(package: metadata.Distribution) -> bool:
    """Return whether each file exists, each module has its size, and none is shadowed."""
    directory, suffixes = str(package.locate_file("")), tuple(all_suffixes())
    # `package.files` has these too, at several times the cost.
    rows = csv.reader((package.read_text("RECORD") or "").splitlines())
    sizes = {file: int(size) for file, _, size in rows if size and not file.endswith(".pyc")}
    for file, size in sizes.items():
        path = os.path.join(directory, file)
        if os.path.getsize(path) != size and file.endswith(suffixes):
            return False
        top_level, _, subpath = file.partition("/")
        if subpath == "__init__.py" and not _is_imported_from(top_level, path):
            return False
    return bool(sizes)


def _is_imported_from(name: str, path: str) -> bool:
    spec = find_spec(name)
    return bool(spec and spec.origin and os.path.samefile(spec.origin, path))
