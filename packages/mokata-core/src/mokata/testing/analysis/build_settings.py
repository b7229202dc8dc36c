"""The test settings of Make and just."""

import re
from collections.abc import Iterator

from mokata.testing.analysis.setting_values import RunnerSetting

_VARIABLE_PATTERN = re.compile(r"(?:export +|override +)?([\w.-]+) *(?:[:?+!]|::)?=")
_TARGET_PATTERN = re.compile(r"@?([^\s:=#][^:=#]*+)::?(?!=)")
_TEST_TARGET_PATTERN = re.compile(r"(unit|integration)?[-_]?tests?([-_.].*)?|pytest")
_RUNNER_VARIABLE_PREFIXES = ("PYTEST_", "GOFLAGS", "NODE_OPTIONS")


def parse_makefile_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the test targets, and the variables and targets that they depend on."""
    entries = _parse_make_entries(text)
    test_targets = [name for name in entries if _TEST_TARGET_PATTERN.fullmatch(name)]
    reachable = [
        *test_targets,
        *(name for name in entries if name.startswith(_RUNNER_VARIABLE_PREFIXES)),
    ]
    for name in reachable:  # The loop appends dependencies.
        lines = "\n".join(entries[name])
        variables = re.findall(r"(?:\$[({]|\{\{ *|\$\(MAKE\) +)([\w.-]+)", lines)
        prerequisites = entries[name][0].partition(":")[2].split()
        reachable += [
            dependency
            for dependency in dict.fromkeys([*variables, *prerequisites])
            if dependency in entries and dependency not in reachable
        ]
    for name in reachable:
        # A new entry matters only if an existing entry uses it, and then that entry changed too.
        is_implicit = name.startswith(_RUNNER_VARIABLE_PREFIXES)
        yield RunnerSetting(name, "\n".join(entries[name]), is_safe_to_add=not is_implicit)


def _parse_make_entries(text: str) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    current_names: list[str] = []
    for raw_line in text.replace("\\\n", " ").split("\n"):
        line = " ".join(raw_line.split()).partition(" ##")[0]
        if not line or line.startswith("#"):
            continue
        if raw_line[0] not in " \t":
            match = _VARIABLE_PATTERN.match(line) or _TARGET_PATTERN.match(line)
            is_condition = line.startswith(("ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"))
            if not is_condition:
                current_names = match[1].split() if match else []
        for name in current_names:
            entries.setdefault(name, []).append(line.removeprefix("@"))
    return entries
