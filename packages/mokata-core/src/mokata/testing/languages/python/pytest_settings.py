"""The options that pytest reads from a project."""

import re
from collections.abc import Callable, Iterator
lazy import configparser
lazy import tomllib

from mokata.testing.analysis.setting_values import RunnerSetting, get_nested_table

# pytest's search order. It uses the first file that has its section.
PYTEST_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_IGNORED_OPTION_PATTERN = re.compile(
    r"markers|minversion|cache_dir|console_output_style|(log|junit|verbosity|truncation)_.*"
    r"|required_plugins|strict(_markers|_config)?|ini_options"
)
_IGNORED_ARGUMENT_PATTERN = re.compile(
    r"(?<!\S)(-[vqsl]+|-r\w+|--(verbose|quiet|showlocals|no-header|strict-(markers|config))"
    r"|--(cov[\w-]*|tb|color|durations[\w-]*|junit-?xml|log-[\w-]+)"
    r"(=\S+| (?![-{]|tests?\b)\S+)?)(?!\S)"
)


def read_pytest_options(read: Callable[[str], str | None]) -> Iterator[RunnerSetting]:
    """Yield the effective options of one directory, whichever file defines them."""
    for name in PYTEST_FILES:
        text = read(name)
        options = None if text is None else _parse_pytest_section(name, text)
        if options is None:
            continue
        for key, value in options.items():
            normalized = normalize_option_value(value, is_command_line=key == "addopts")
            if not _IGNORED_OPTION_PATTERN.fullmatch(key) and (normalized or key != "addopts"):
                yield RunnerSetting(key, normalized)
        return


def _parse_pytest_section(name: str, text: str) -> dict[str, object] | None:
    if name == "pyproject.toml":
        tool = get_nested_table(tomllib.loads(text), "tool")
        options = get_nested_table(tool, "pytest") | get_nested_table(tool, "pytest", "ini_options")
        return options if "pytest" in tool else None
    if name.endswith(".toml"):
        return get_nested_table(tomllib.loads(text), "pytest")
    section = parse_ini_sections(text).get("tool:pytest" if name == "setup.cfg" else "pytest")
    # pytest's own file counts even when it is empty.
    return {} if section is None and name.endswith("pytest.ini") else section


def parse_ini_sections(text: str) -> dict[str, dict[str, object]]:
    """Return the options of each INI section. Raise ValueError if `text` is invalid."""
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:  # A continued line without a value.
        raise ValueError(error) from error
    return {name: dict(parser[name]) for name in parser.sections()}


def normalize_option_value(value: object, *, is_command_line: bool) -> str:
    """Return `value` as unquoted words. For a command line, drop the reporting flags."""
    parts = value if isinstance(value, list) else [value]
    text = " ".join(str(part).lower() if isinstance(part, bool) else str(part) for part in parts)
    text = " ".join(text.replace('"', "").replace("'", "").split())
    return " ".join(_IGNORED_ARGUMENT_PATTERN.sub("", text).split()) if is_command_line else text
