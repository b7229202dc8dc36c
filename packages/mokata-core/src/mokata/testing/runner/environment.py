"""The environment that a test command runs in.

Probes are loaded through environment variables and PATH, never through arguments, so they work
behind any wrapper. A loaded probe removes these additions before the tests start.
"""

import json
import os
import re
import shutil
import sys

from mokata.testing.runner import shims
from mokata.testing.runner.job import RunnerJob, SelectorSet

PROBES_DIRECTORY = os.path.join(
    os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "probes"
)
SHIM_COMMAND = (sys.executable, "-I", "-S", os.path.join(PROBES_DIRECTORY, "shim.py"))


class RunnerEnvironment:
    """The variables and shims of one test command."""

    def __init__(self, job: RunnerJob, temp_directory: str) -> None:
        self.job = job
        self.temp_directory = temp_directory
        self.variables = dict(os.environ)
        self._additions: list[tuple[str, str, str]] = []
        self.prepend_value("MOKATA_PROBE", temp_directory)

    def prepend_value(self, name: str, value: str, separator: str = os.pathsep) -> None:
        """Prepend `value` to the variable `name`. The probe removes it when a runner starts."""
        self.variables[name] = separator.join(filter(None, (value, self.variables.get(name))))
        self._additions.append((name, value, separator))

    def remove_options(self, name: str, option_pattern: str) -> None:
        """Remove the options that match `option_pattern`, with their values, from `name`."""
        if name in self.variables:
            pattern = rf"(?<!\S)(?:{option_pattern})(=\S*| (?!-)\S+)?(?!\S)"
            self.variables[name] = re.sub(pattern, "", self.variables[name])

    def retain_variable(self, name: str) -> None:
        """Keep the additions to the variable `name` visible to the tests."""
        self._additions = [addition for addition in self._additions if addition[0] != name]

    def find_program(self, program: str) -> str | None:
        """Return the path of `program` on this environment's PATH, if any."""
        return shutil.which(program, path=self.variables.get("PATH"))

    def add_shims(self, group_name: str, scripts: dict[str, str]) -> None:
        """Write `scripts`, keyed by program name, to a new directory at the front of PATH."""
        if scripts:
            self.prepend_value(
                "PATH", shims.write_shims(os.path.join(self.temp_directory, group_name), scripts)
            )

    def write_plan(self, selection: SelectorSet) -> None:
        """Write the root, `selection` and the variable additions to plan.json, for the probes."""
        root = os.path.realpath(self.job.root)
        selected = {
            os.path.realpath(os.path.join(root, path)): sorted(names)
            for path, names in selection.names_by_path.items()
        }
        plan = {"root": root, "selection": selected, "added": self._additions}
        with open(os.path.join(self.temp_directory, "plan.json"), "w", encoding="utf-8") as file:
            json.dump(plan, file)
