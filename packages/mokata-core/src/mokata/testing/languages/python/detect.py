"""Choose between pytest, Django's runner and unittest from a project's files."""

import posixpath
import re
import shutil
import sys

from mokata.testing.languages.python.environment import find_venv_bin_directory, has_pytest
from mokata.testing.runner.interface import Confidence, ProjectDirectory

_TEST_FILE_PATTERN = re.compile(r"(?:^|/)test[^/]*\.py$|_test\.py$")
_PYTEST_CONFIG_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "setup.py", "Pipfile")
_PROJECT_FILES = (*_PYTEST_CONFIG_FILES, "requirements.txt", "pytest.ini", "manage.py")
_MANAGERS_BY_LOCK_FILE = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm"}
_MAX_SAMPLED_FILE_COUNT = 200


def rate_python_project(directory: ProjectDirectory) -> Confidence:
    """Projects in any language have a few Python scripts, so those alone rank last."""
    indicators = directory.has_any(*_PROJECT_FILES), bool(_list_test_files(directory))
    if any(indicators):
        return Confidence.MANIFEST_AND_TESTS if all(indicators) else Confidence.LIKELY
    return Confidence.SOURCE_FILES if directory.list_files(".py") else Confidence.NONE


def _list_test_files(directory: ProjectDirectory) -> list[str]:
    return list(filter(_TEST_FILE_PATTERN.search, directory.list_files(".py")))


def detect_python_command(directory: ProjectDirectory) -> str:
    """Return the test command, prefixed with the project's environment manager if it has one."""
    tests = _list_test_files(directory)
    manager = next(
        (tool for lock, tool in _MANAGERS_BY_LOCK_FILE.items() if directory.has_any(lock)), ""
    )
    manager = manager or (
        "poetry" if "[tool.poetry]" in directory.read_text("pyproject.toml") else ""
    )
    manager = manager or ("pipenv" if directory.has_any("Pipfile") else "")
    prefix = f"{manager} run " if manager else ""
    if _has_pytest_config(directory):
        return f"{prefix}pytest" if manager else "python -m pytest"
    if directory.has_any("manage.py"):
        return f"{prefix}python manage.py test"
    if _has_pytest_style_tests(directory, tests) or (
        not manager and _is_pytest_installed(directory)
    ):
        return f"{prefix}pytest" if manager else "python -m pytest"
    return f"{prefix}python -m unittest{_build_discovery_arguments(directory, tests)}"


def _has_pytest_config(directory: ProjectDirectory) -> bool:
    requirement_files = [
        path for path in directory.list_files(".txt", ".in") if "requirements" in path
    ]
    config_files = ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
    return directory.has_any(*config_files) or any(
        "pytest" in directory.read_text(p) for p in (*_PYTEST_CONFIG_FILES, *requirement_files)
    )


def _has_pytest_style_tests(directory: ProjectDirectory, tests: list[str]) -> bool:
    pattern = re.compile(r"^(?:import pytest|from pytest|(?:async )?def test|class Test\w*:)", re.M)
    return any(
        pattern.search(directory.read_text(path)) for path in tests[:_MAX_SAMPLED_FILE_COUNT]
    )


def _is_pytest_installed(directory: ProjectDirectory) -> bool:
    bin_directory = find_venv_bin_directory(directory.root) or None
    python = shutil.which("python", path=bin_directory) or shutil.which(
        "python3", path=bin_directory
    )
    return has_pytest(python or sys.executable)


def _build_discovery_arguments(directory: ProjectDirectory, tests: list[str]) -> str:
    """By default, unittest searches only packages, and only for test*.py."""
    test_directory = next(
        (name for name in ("tests", "test") if directory.has_any(name)), "" if tests else "tests"
    )
    has_suffix_names = any(not posixpath.basename(path).startswith("test") for path in tests)
    start = (
        f" -s {test_directory}"
        if test_directory and not directory.has_any(f"{test_directory}/__init__.py")
        else ""
    )
    options = start + (' -p "*test*.py"' if has_suffix_names else "")
    return f" discover{options}" if options else ""
