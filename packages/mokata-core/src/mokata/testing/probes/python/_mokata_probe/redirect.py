"""In a replay, import the checkout's code wherever the environment points at the real project.

This also applies in the tests' subprocesses, which would otherwise run the real project's code.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

from . import PROBE_DIRECTORY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ORIGIN_ROOT, CHECKOUT_ROOT = (path + os.sep for path in os.environ["MOKATA_REPLAY"].split("\n"))
INSTALL_DIRECTORIES = ("site-packages", "dist-packages")
INTERPRETER_PREFIXES = tuple(
    {os.path.realpath(path) + os.sep for path in (sys.prefix, sys.base_prefix)}
)


def map_to_checkout(path: str) -> str:
    """Return the checkout's equivalent of a source `path` in the real project, or ""."""
    real = os.path.realpath(path) + os.sep
    if not real.startswith(ORIGIN_ROOT) or real.startswith(CHECKOUT_ROOT):
        return ""
    relative_path = real[len(ORIGIN_ROOT) : -1]
    environments = tuple(
        prefix for prefix in INTERPRETER_PREFIXES if not ORIGIN_ROOT.startswith(prefix)
    )
    if real.startswith(environments) or any(
        part in INSTALL_DIRECTORIES for part in relative_path.split(os.sep)
    ):
        return ""
    return os.path.normpath(CHECKOUT_ROOT + relative_path)


def install() -> None:
    """Redirect `sys.path` and all later imports to the checkout."""
    sys.path[:] = [(entry and map_to_checkout(entry)) or entry for entry in sys.path]
    sys.meta_path.insert(0, CheckoutFinder())


class CheckoutFinder:
    """Covers what sys.path does not: the finders of editable installs, and installed copies."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """Return the spec of the other finders, redirected to the checkout where it applies."""
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in later_finders if hasattr(f, "find_spec"))
        spec = next((spec for spec in specs if spec), None)
        if spec is None:
            return find_extension_spec(name, path)
        packages = list(spec.submodule_search_locations or ())
        location = packages[0] if packages else spec.origin if spec.has_location else ""
        source = location and (map_to_checkout(location) or map_installed_package(location))
        if not source or not (packages or source.endswith(".py")):
            return spec
        checkout_spec = PathFinder.find_spec(name, [os.path.dirname(source)])
        if checkout_spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return checkout_spec


def find_extension_spec(name: str, path: Any) -> ModuleSpec | None:
    """Use the real project's compiled module, so that its absence is not taken for missing code."""
    relative_paths = [
        entry[len(CHECKOUT_ROOT) :]
        for entry in path or sys.path
        if str(entry).startswith(CHECKOUT_ROOT)
    ]
    spec = PathFinder.find_spec(name, [ORIGIN_ROOT + directory for directory in relative_paths])
    return spec if spec and isinstance(spec.loader, ExtensionFileLoader) else None


def map_installed_package(location: str) -> str:
    """Return the checkout's path for a package installed from the real project, or ""."""
    directory, name = os.path.split(location)
    if os.path.basename(directory) not in INSTALL_DIRECTORIES or os.path.realpath(
        directory
    ).startswith(CHECKOUT_ROOT):
        return ""
    marker = name if name.endswith(".py") else os.path.join(name, "__init__.py")
    for layout in ("src", "", "lib"):
        if os.path.isfile(os.path.join(ORIGIN_ROOT, layout, marker)):
            return os.path.join(CHECKOUT_ROOT, layout, name)
    return ""


def list_origin_files() -> list[str]:
    """Return the source files of the real project that this process has imported."""
    modules = [module for module in list(sys.modules.values()) if isinstance(module, type(sys))]
    files = [vars(module).get("__file__") for module in modules]
    return [
        file
        for file in files
        if isinstance(file, str)
        and file.endswith(".py")
        and not file.startswith((PROBE_DIRECTORY, "<"))
        if map_to_checkout(file)
    ]
