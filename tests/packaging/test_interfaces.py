"""The other distributions use only the names that core's packages export."""

import ast
import importlib
import pkgutil
from pathlib import Path

import pytest

import mokata

PACKAGES_DIRECTORY = Path(__file__).parents[2] / "packages"
CORE_MODULES = {
    f"mokata.{module.name}" for module in pkgutil.iter_modules(mokata.__path__) if not module.ispkg
}


def find_private_imports(source):
    """Return each name that `source` imports from a package of core that does not export it."""
    imported_names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imported_names += [alias.name.rpartition(".")[::2] for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported_names += [(node.module, alias.name) for alias in node.names]
    return [
        f"{module}.{name}"
        for module, name in imported_names
        if module.startswith("mokata.") and not is_exported(module, name)
    ]


def is_exported(module_name, name):
    module = importlib.import_module(module_name)
    is_package = hasattr(module, "__path__")
    return name in getattr(module, "__all__", ()) if is_package else module_name in CORE_MODULES


def test_other_distributions_import_only_exported_names():
    files = list(PACKAGES_DIRECTORY.glob("*/src/mokata_*/**/*.py"))

    assert files
    assert [name for file in files for name in find_private_imports(file.read_bytes())] == []


@pytest.mark.parametrize(
    "source",
    [
        "from mokata.config.surface import Surface",
        "lazy from mokata.config import surface",
        "import mokata.config.surface",
    ],
)
def test_an_import_past_the_interface_is_detected(source):
    assert find_private_imports(source)


def test_no_submodule_shadows_an_exported_name():
    for package in pkgutil.walk_packages(mokata.__path__, "mokata."):
        if package.ispkg and ".probes" not in package.name:
            module = importlib.import_module(package.name)
            submodules = {submodule.name for submodule in pkgutil.iter_modules(module.__path__)}
            assert submodules.isdisjoint(getattr(module, "__all__", ())), package.name
