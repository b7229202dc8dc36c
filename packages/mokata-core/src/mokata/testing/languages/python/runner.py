"""Run pytest, unittest and Django's test runner."""

import os
import re
from collections.abc import Iterable

from mokata.testing.languages.python import bytecode
from mokata.testing.languages.python import environment as python
from mokata.testing.runner import shims
from mokata.testing.runner.environment import RunnerEnvironment
from mokata.testing.runner.interface import Confidence, ProjectDirectory, TestRunner
from mokata.testing.runner.job import RunnerJob
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.sources import ProjectSources
lazy from mokata.testing.languages.python import detect, events, import_shadowing

_PYTHON_PATH_PATTERN = re.compile(r"(?<![^\s;&(])PYTHONPATH=(?!\s)")


class PythonRunner(TestRunner):
    probed_command_pattern = r"pytest|unittest|manage\.py test"
    other_command_pattern = "tox"
    event_extension = "python"
    path_variables = ("PYTHONPATH", "UV_PROJECT")
    filter_variables = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "TOXENV", "TOX_SKIP_ENV")
    fallback_report = python.PYTEST_REPORT_FILE
    install_commands = frozendict(
        dict.fromkeys(("pip", "pip3"), ("install",))
        | dict.fromkeys(("python", "python3"), ("-m pip", "-m venv"))
        | dict.fromkeys(("poetry", "pdm", "pipenv"), ("install", "sync")),
        uv=("sync", "pip install", "pip sync", "venv"),
    )

    def rate_project(self, directory: ProjectDirectory) -> Confidence:
        return detect.rate_python_project(directory)

    def detect_command(self, directory: ProjectDirectory) -> str:
        return detect.detect_python_command(directory)

    def prepare_environment(self, environment: RunnerEnvironment) -> None:
        python.activate_python(environment.job, environment.variables)
        python.install_python_probe(environment)

    def isolate_replay(self, environment: RunnerEnvironment, sources: ProjectSources) -> None:
        job, variables = environment.job, environment.variables
        environment.retain_variable("PYTHONPATH")
        shared_venv = python.find_venv_bin_directory(job.cwd) or python.find_venv_bin_directory(
            job.root
        )
        if shared_venv or "UV_PROJECT_ENVIRONMENT" in variables or "--active" in job.command:
            variables["UV_NO_SYNC"] = "1"
        variables["TOX_WORK_DIR"] = os.path.join(environment.temp_directory, "tox")
        # nox would install the checkout into the real project's environments.
        if os.path.islink(sessions := os.path.join(job.cwd, ".nox")):
            os.unlink(sessions)
        if not shared_venv:
            python.reuse_managed_environment(environment)

    def clear_caches(
        self, environment: RunnerEnvironment, sources: ProjectSources, reports: Iterable[str]
    ) -> None:
        bytecode.remove_stale_bytecode(
            sources.root, environment.variables.get("PYTHONPYCACHEPREFIX", "")
        )

    def adapt_command(self, text: str, job: RunnerJob) -> str:
        probe_entry = shims.quote_command([python.PYTHON_PROBE_DIRECTORY]) + os.pathsep
        return _PYTHON_PATH_PATTERN.sub(lambda match: match[0] + probe_entry, text)

    def parse_events(self, text: str, sources: ProjectSources, state: ParseState) -> None:
        events.parse_python_events(text, sources, state)

    def describe_problem(self, sources: ProjectSources, state: ParseState) -> str:
        return import_shadowing.describe_import_shadowing(sources.root, state.shadowed_packages)
