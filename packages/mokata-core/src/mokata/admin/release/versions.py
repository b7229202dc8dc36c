"""Every field in a checkout of mokata that states its version."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mokata.errors import InvalidInputError
from mokata.graph.files import list_project_files
from mokata.installation import PACKAGE_PATH
from mokata.project import Project
from mokata.records import Record
from mokata.storage.files import read_regular_file, write_atomic

VERSION_PATTERN = r"\d+\.\d+\.\d+(?:(?:a|b|rc|\.post|\.dev)\d+)*"

_PLUGIN_PATH, _MARKETPLACE_PATH = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"
_TOML_PREFIX_PATTERN = r"""(?m:^version\s*=\s*["'])"""
_PYTHON_PREFIX_PATTERN = r"""(?m:^__version__\b[^=\n]*=\s*["'])"""
_JSON_PREFIX_PATTERN = r'"version"\s*:\s*"'
_ACTION_PREFIX_PATTERN = r"mokata-check[\w-]*@v"
_REQUIREMENT_PATTERN = re.compile(r"([\w.-]+)\s*(?:\[.*?\])?\s*(?:==\s*)?")


class VersionField(Record):
    path: str
    name: str
    value: str
    """Empty if the field is missing."""
    prefix_pattern: str
    """Matches the text that precedes `value`."""


def parse_version_tag(tag: str) -> str:
    """Return `tag` without its `v` prefix, or raise if it is not a version."""
    version = tag.removeprefix("v")
    if not re.fullmatch(VERSION_PATTERN, version):
        raise InvalidInputError(
            f"`{tag}` is not a version.", "Give one such as 1.2.0 or v1.2.0rc1."
        )
    return version


def compute_version_key(version: str) -> tuple[int, ...]:
    """Return a sort key for `version`. A release candidate equals its final release."""
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def list_version_fields(root: Path) -> tuple[VersionField, ...]:
    """Return every version field of the checkout at `root`."""
    members = sorted(root.glob("packages/*/pyproject.toml"))
    projects = {
        path: _parse_file(root, path, tomllib.loads).get("project", {})
        for path in ("pyproject.toml", *(m.relative_to(root).as_posix() for m in members))
    }
    names = {_normalize_package_name(project.get("name", "")) for project in projects.values()}
    return (
        *(
            f
            for path, project in projects.items()
            for f in _iter_pyproject_fields(path, project, names)
        ),
        *_iter_module_fields(root),
        *_iter_plugin_fields(root),
        *_iter_action_fields(root),
    )


def set_version(root: Path, tag: str) -> None:
    """Rewrite the fields that have a version. A missing one is left for the check to report."""
    version = parse_version_tag(tag)
    for field in list_version_fields(root):
        if re.fullmatch(VERSION_PATTERN, field.value):
            file, old = root / field.path, re.escape(field.value)
            pattern = rf"({field.prefix_pattern}){old}(?!\.?\w)"
            write_atomic(str(file), re.sub(pattern, rf"\g<1>{version}", file.read_bytes().decode()))


def _iter_pyproject_fields(
    path: str, project: dict[str, Any], members: set[str]
) -> Iterator[VersionField]:
    yield VersionField(path, "project.version", project.get("version", ""), _TOML_PREFIX_PATTERN)
    extras = project.get("optional-dependencies", {}).values()
    for requirements in (project.get("dependencies", []), *extras):
        for requirement in requirements:
            match = _REQUIREMENT_PATTERN.match(requirement)
            if match and _normalize_package_name(match[1]) in members:
                pinned_version = requirement[match.end() :].partition(";")[0].strip()
                yield VersionField(
                    path, f"the pin of {match[1]}", pinned_version, re.escape(match[0])
                )


def _iter_module_fields(root: Path) -> Iterator[VersionField]:
    core = root / PACKAGE_PATH / "__init__.py"
    for file in sorted({core, *root.glob("packages/*/src/*/__init__.py")}):
        match = re.search(
            rf"""{_PYTHON_PREFIX_PATTERN}([^"']*)""", read_regular_file(str(file)) or ""
        )
        if match or file == core:
            path = file.relative_to(root).as_posix()
            yield VersionField(
                path, "__version__", match[1] if match else "", _PYTHON_PREFIX_PATTERN
            )


def _iter_plugin_fields(root: Path) -> Iterator[VersionField]:
    plugin, marketplace = (
        _parse_file(root, path, json.loads) for path in (_PLUGIN_PATH, _MARKETPLACE_PATH)
    )
    containers = [
        (_PLUGIN_PATH, "", plugin),
        (_MARKETPLACE_PATH, "metadata.", marketplace.get("metadata")),
    ]
    for number, entry in enumerate(marketplace.get("plugins") or [{}]):
        containers.append((_MARKETPLACE_PATH, f"plugins[{number}].", entry))
    for path, prefix, container in containers:
        value = container.get("version", "") if isinstance(container, dict) else ""
        yield VersionField(path, f"{prefix}version", str(value), _JSON_PREFIX_PATTERN)


def _iter_action_fields(root: Path) -> Iterator[VersionField]:
    """The pins that people copy from the docs and from workflows."""
    for path in list_project_files(Project(str(root))):
        if path.endswith((".md", ".yml", ".yaml")) and not path.startswith(("tests/", "CHANGELOG")):
            lines = (read_regular_file(str(root / path)) or "").splitlines()
            for number, line in enumerate(lines, 1):
                for pinned_version in re.findall(
                    rf"{_ACTION_PREFIX_PATTERN}({VERSION_PATTERN})", line
                ):
                    yield VersionField(
                        path,
                        f"the Action's pin in line {number}",
                        pinned_version,
                        _ACTION_PREFIX_PATTERN,
                    )


def _parse_file(root: Path, path: str, parse: Callable[[str], object]) -> dict[str, Any]:
    """A missing file is empty, so that each of its fields is reported."""
    text = read_regular_file(str(root / path))
    try:
        data = parse(text) if text else {}
    except ValueError as error:
        raise InvalidInputError(f"{path} cannot be read: {error}.", "Correct it.") from None
    return data if isinstance(data, dict) else {}


def _normalize_package_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
