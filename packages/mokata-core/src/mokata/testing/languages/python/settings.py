"""The settings of the tools that start pytest."""

import ast
import tomllib
from collections.abc import Iterator

from mokata.testing.analysis.setting_values import (
    RunnerSetting,
    SettingsReaders,
    build_json_setting,
    get_nested_table,
)
from mokata.testing.languages.python.normalizer import PythonNormalizer
from mokata.testing.languages.python.pytest_settings import (
    PYTEST_FILES,
    normalize_option_value,
    parse_ini_sections,
    read_pytest_options,
)
from mokata.testing.languages.python.syntax_fallback import parse_python_source

_TASK_TABLES = (("poe", "tasks"), ("pdm", "scripts"), ("taskipy", "tasks"), ("rye", "scripts"))


def parse_tox_ini_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the test environment settings of tox.ini."""
    for name, section in parse_ini_sections(text).items():
        yield from _iter_environment_settings(name, section)


def parse_tox_toml_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the base environment settings of tox.toml."""
    yield from _iter_environment_settings(
        "testenv", get_nested_table(tomllib.loads(text), "env_run_base")
    )


def _iter_environment_settings(name: str, section: dict[str, object]) -> Iterator[RunnerSetting]:
    is_default = name == "testenv"
    if is_default or (name.startswith("testenv") and "test" in str(section.get("commands"))):
        for key in ("commands", "setenv", "set_env", "changedir", "ignore_outcome"):
            if key in section:
                value = normalize_option_value(section[key], is_command_line=True)
                yield RunnerSetting(f"{name}.{key}", value, is_safe_to_add=not is_default)


def parse_pyproject_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the test tasks and tox settings of pyproject.toml."""
    tool = get_nested_table(tomllib.loads(text), "tool")
    hatch_tables = [
        ("hatch", "envs", name, "scripts") for name in get_nested_table(tool, "hatch", "envs")
    ]
    for keys in (*_TASK_TABLES, *hatch_tables):
        for name, task in get_nested_table(tool, *keys).items():
            if name.startswith("test"):
                yield build_json_setting(".".join([*keys, name]), task, is_safe_to_add=True)
    yield from _iter_environment_settings("testenv", get_nested_table(tool, "tox", "env_run_base"))
    yield from parse_tox_ini_settings(str(get_nested_table(tool, "tox").get("legacy_tox_ini", "")))


def parse_noxfile_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield each test session of noxfile.py, without its install steps."""
    for session in parse_python_source(text).body:
        if isinstance(session, ast.FunctionDef) and session.name.startswith("test"):
            steps = [step for step in session.body if ".install(" not in ast.unparse(step)[:20]]
            source_text = "\n".join(map(ast.unparse, steps))
            yield RunnerSetting(
                session.name,
                PythonNormalizer("noxfile.py").normalize(steps),
                source_text,
                is_safe_to_add=True,
            )


PYTHON_SETTINGS_READERS = SettingsReaders(
    {
        r"pyproject\.toml": parse_pyproject_settings,
        r"tox\.ini": parse_tox_ini_settings,
        r"tox\.toml": parse_tox_toml_settings,
        r"noxfile\.py": parse_noxfile_settings,
    },
    PYTEST_FILES,
    read_pytest_options,
)
