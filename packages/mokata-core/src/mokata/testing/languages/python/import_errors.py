"""Classify a failed import as an unwritten project module, a missing package or a typo."""

import importlib
import os
import posixpath
import re
import sys

from mokata import globs
from mokata.records import Record
from mokata.testing.runner.failure_classification import FailureKind, is_one_edit_apart
from mokata.testing.runner.sources import ProjectSources, SourceCategory, get_subpath

# Import names that nobody would give to a new top-level module of their own.
WELL_KNOWN_PACKAGES = frozenset(
    """
    aiofiles aiohttp aioresponses alembic anthropic anyio arrow asgiref asyncpg attr attrs azure
    bcrypt boto3 botocore bs4 cachetools celery cffi chardet click colorama coverage cryptography
    cv2 dask dateutil django docker docx dotenv duckdb elasticsearch faker fakeredis fastapi flask
    flask_sqlalchemy freezegun gevent google grpc h5py html5lib httpcore httpx hypothesis jax jinja2
    joblib jose jsonschema jwt kafka keras kubernetes langchain loguru lxml marshmallow matplotlib
    mock model_bakery moto motor msgpack mypy networkx nltk nose numba numpy openai openpyxl orjson
    packaging pandas parameterized paramiko passlib pendulum pexpect PIL pkg_resources playwright
    plotly polars psutil psycopg psycopg2 pyarrow pydantic pydantic_settings pyfakefs pygame
    pygments pymongo pymysql pyspark pytest pytz redis regex requests requests_mock responses
    respx rest_framework rich ruamel scipy scrapy seaborn selenium setuptools shapely simplejson
    six sklearn snapshottest spacy sqlalchemy sqlmodel starlette structlog sympy syrupy tabulate
    tenacity tensorflow testcontainers testfixtures time_machine toml tomli tomlkit torch tornado
    tqdm transformers trio twisted typer typing_extensions ujson urllib3 uvicorn vcr websockets
    werkzeug xarray xmltodict yaml zmq
    """.split()  # noqa: SIM905
)
_MANIFEST_FILES = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "Pipfile",
    "environment.yml",
)
_SIDE_EFFECT_MODULES = {"antigravity", "this", "idlelib", "turtledemo"}
_REQUIREMENT_PATTERN = re.compile(
    r"""(?:^[ \t]*(?:- |deps *= *)?|[\[,][ \t]*(?=["']))["']?([A-Za-z][\w.-]*)(?:\[[^\]\n]*\])?"""
    r"""[ \t]*(?:["',;@#<>~!]|==|$|=[ \t]*(?:\{|["'][\d^~*<>=]))""",
    re.MULTILINE,
)
# Lists such as `packages = ["cart"]` name the project's own modules.
_OTHER_LIST_PATTERN = re.compile(
    r"^[ \t]*(?!.*(?:dep|req|dev|test\b|tests\b))[\w.-]+ *= *\[[^\]]*\]", re.M
)


class FailedImport(Record):
    name: str
    owner_files: tuple[str, ...] = ()
    """The package that was found, when only a submodule of it is missing."""
    requested_names: tuple[str, ...] = ()
    """The names that the importing file takes from the module."""
    search_path: tuple[str, ...] = ()
    importers: tuple[str, ...] = ()


def diagnose_python_import(
    failed_import: FailedImport, sources: ProjectSources
) -> tuple[FailureKind, str]:
    """Return the failure kind for `failed_import`, and a note for the error message."""
    if "." in failed_import.name:
        return _classify_submodule(failed_import, sources), ""
    name = failed_import.name
    directories = _list_search_directories(failed_import, sources)
    candidate_paths = [
        directory + name + suffix for directory in directories for suffix in (".py", "/__init__.py")
    ]
    if existing_path := next(filter(sources.exists, candidate_paths), None):
        return FailureKind.SETUP, f"{existing_path} exists, but is not on the import path"
    if name in sys.stdlib_module_names:
        return FailureKind.SETUP, "this Python lacks that part of the standard library"
    if _is_planned_module(name, candidate_paths, sources):
        return FailureKind.MODULE, ""
    if _is_third_party(failed_import, sources):
        return FailureKind.PACKAGE, ""
    if intended_name := _find_intended_module(failed_import, directories, sources):
        return FailureKind.TYPO, f"did you mean {intended_name}?"
    scope_globs = sources.job.scope_globs
    if scope_globs and not any(globs.matches_globs(path, scope_globs) for path in candidate_paths):
        return FailureKind.PACKAGE, "the spec's scope has no place for such a module"
    return FailureKind.MODULE, ""


def _classify_submodule(failed_import: FailedImport, sources: ProjectSources) -> FailureKind:
    categories = {sources.get_category(owner) for owner in failed_import.owner_files}
    if SourceCategory.IMPLEMENTATION in categories and not _is_test_package(
        failed_import.owner_files[0], sources
    ):
        return FailureKind.MODULE
    is_stdlib = failed_import.name.partition(".")[0] in sys.stdlib_module_names
    return (
        FailureKind.PACKAGE
        if categories <= {SourceCategory.EXTERNAL} and not is_stdlib
        else FailureKind.TYPO
    )


def _is_test_package(owner: str, sources: ProjectSources) -> bool:
    return posixpath.basename(posixpath.dirname(sources.get_relative_path(owner))) in (
        "test",
        "tests",
    )


def _list_search_directories(failed_import: FailedImport, sources: ProjectSources) -> list[str]:
    relative_paths = (get_subpath(entry, sources.root) for entry in failed_import.search_path)
    project_directories = [
        f"{path}/" for path in relative_paths if path and "-packages" not in path
    ]
    return list(dict.fromkeys([*sources.import_roots, *project_directories]))


def _is_planned_module(name: str, candidate_paths: list[str], sources: ProjectSources) -> bool:
    """Return whether the spec's scope, or the real project of a replay, has the module `name`."""
    if name in ("src", "lib") and not sources.exists(name):
        return True
    stems = {re.sub(r"(?:\.py|/.*)$", "", pattern) for pattern in _strip_import_roots(sources)}
    origin = sources.job.origin_root
    origin_paths = (
        os.path.join(origin, path.removesuffix("/__init__.py")) for path in candidate_paths
    )
    return name in stems or (bool(origin) and any(map(os.path.exists, origin_paths)))


def _strip_import_roots(sources: ProjectSources) -> list[str]:
    return [
        pattern.removeprefix("./").removeprefix(directory)
        for pattern in sources.job.scope_globs
        for directory in sources.import_roots
    ]


def _is_third_party(failed_import: FailedImport, sources: ProjectSources) -> bool:
    name = failed_import.name
    if (
        name in WELL_KNOWN_PACKAGES
        or name.startswith("pytest_")
        or _normalize_name(name) in _list_declared_packages(sources)
    ):
        return True
    # Existing project code imports it, so it is not a new module that a test introduces.
    imports = re.compile(
        rf"^[ \t]*(?:import +(?:[\w.]+, *)*|from +){re.escape(name)}\b", re.MULTILINE
    )
    importers = {sources.get_relative_path(file) for file in failed_import.importers}
    others = set(sources.list_files(".py")) - sources.test_files - importers
    return any(
        name in (text := sources.read_text(path)) and imports.search(text) for path in others
    )


def _list_declared_packages(sources: ProjectSources) -> set[str]:
    requirement_files = [
        path for path in sources.list_files(".txt", ".in") if "requirements" in path
    ]
    manifests = [directory + name for directory in sources.import_roots for name in _MANIFEST_FILES]
    names = set()
    for path in (*manifests, *requirement_files):
        text = sources.read_text(path)
        project_names = {
            _normalize_name(name) for name in re.findall(r"""\bname *= *["']?([\w.-]+)""", text)
        }
        requirements = {
            _normalize_name(name)
            for name in _REQUIREMENT_PATTERN.findall(_OTHER_LIST_PATTERN.sub("", text))
        }
        names |= requirements - project_names
    affixes = re.compile(r"^(?:python_|py|django_)|_(?:python|py|binary)$")
    return names | {affixes.sub("", name) for name in names if not name.startswith("pytest")}


def _normalize_name(name: str) -> str:
    return re.sub(r"[-.]", "_", name).lower()


def _find_intended_module(
    failed_import: FailedImport, directories: list[str], sources: ProjectSources
) -> str:
    """Find a module one edit away that has the requested names. `stats` is no typo for `stat`."""
    for name in sorted(sys.stdlib_module_names - _SIDE_EFFECT_MODULES):
        if is_one_edit_apart(failed_import.name, name) and _matches_stdlib_module(
            name, failed_import
        ):
            return name
    for path in sources.list_files(".py"):
        stem = path.removesuffix(".py").removesuffix("/__init__")
        name = posixpath.basename(stem)
        if (
            failed_import.requested_names
            and stem.removesuffix(name) in directories
            and is_one_edit_apart(failed_import.name, name)
        ):
            words = set(re.findall(r"\w+", sources.read_text(path)))
            if words.issuperset(failed_import.requested_names):
                return name
    known = (
        name
        for name in sorted(WELL_KNOWN_PACKAGES)
        if len(name) > 5 and name[-1] == failed_import.name[-1:]
    )
    return next((name for name in known if is_one_edit_apart(failed_import.name, name)), "")


def _matches_stdlib_module(name: str, failed_import: FailedImport) -> bool:
    if not failed_import.requested_names:
        return len(name) > 6 or sorted(name) == sorted(failed_import.name)
    try:
        module = importlib.import_module(name)
    except ImportError:
        return False
    return (
        all(hasattr(module, attribute) for attribute in failed_import.requested_names)
        or name == "unittest"
    )
