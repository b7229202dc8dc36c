"""Detect that Python tests imported a copy of the project's code from outside the tree.

That happens after a plain `pip install .`, and in a worktree that shares an editable install.
"""

import filecmp
import glob
import os

from mokata.testing.runner.sources import get_subpath

_INSTALL_DIRECTORIES = ("site-packages", "dist-packages")


def describe_import_shadowing(root: str, packages: list[tuple[str, str]]) -> str:
    """Describe the first problem in `packages`, (imported path, project path) pairs, or
    return "".
    """
    for imported_path, project_path in packages:
        is_installed = os.path.basename(os.path.dirname(imported_path)) in _INSTALL_DIRECTORIES
        pairs = _pair_files_by_name(imported_path, project_path)
        # An up-to-date install, such as tox creates, is equivalent to the tree.
        if pairs and not (is_installed and all(filecmp.cmp(*p, shallow=False) for p in pairs)):
            directory = get_subpath(os.path.dirname(project_path), root) or "."
            subpath = get_subpath(project_path, root)
            return (
                f"The tests import {imported_path}, not this tree's {subpath}, so they say nothing "
                f"about it. Put `PYTHONPATH={directory}` before the test command, or install "
                "this tree in the tests' environment with `pip install -e .`"
            )
    return ""


def _pair_files_by_name(imported_path: str, project_path: str) -> list[tuple[str, str]]:
    """Return no pairs for an unrelated package that only shares the name."""
    if not os.path.isdir(imported_path):
        return [(imported_path, project_path)]
    names = glob.glob("**/*.py", root_dir=imported_path, recursive=True)
    shared = [name for name in names if os.path.isfile(os.path.join(project_path, name))]
    pairs = [
        (os.path.join(imported_path, name), os.path.join(project_path, name)) for name in shared
    ]
    return pairs if 2 * len(shared) >= len(names) else []
