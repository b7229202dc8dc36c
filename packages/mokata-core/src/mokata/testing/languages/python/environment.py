"""Select the project's Python interpreter, and load the probe into it."""

import os
import shlex
import shutil
import subprocess
import sys

from mokata.errors import InvalidInputError
from mokata.testing.runner import shims
from mokata.testing.runner.environment import PROBES_DIRECTORY, RunnerEnvironment
from mokata.testing.runner.job import RunnerJob
from mokata.testing.runner.process import run_command

PYTHON_PROBE_DIRECTORY = os.path.join(PROBES_DIRECTORY, "python")
PYTEST_REPORT_FILE = "pytest.xml"
BIN_DIRECTORY_NAME = "Scripts" if sys.platform == "win32" else "bin"
PYTHON_LAUNCHERS = ("python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv")
_TOX_PASS_ENV = ("PYTHONPATH", "PYTEST_ADDOPTS", "MOKATA_PROBE", "MOKATA_REPLAY")
_TOX_SECTIONS = ("testenv", "env_run_base", "tool.tox.env_run_base")
_VENV_QUERY_ARGUMENTS = {"poetry": "env info --path", "pipenv": "--venv"}
QUERY_TIMEOUT_SECONDS = 30


def activate_python(job: RunnerJob, variables: dict[str, str]) -> None:
    """Put the configured or project-local Python environment first on PATH in `variables`."""
    bin_directory = (
        _find_configured_python(job) if job.python else _find_local_python(job, variables)
    )
    if bin_directory:
        variables["PATH"] = os.pathsep.join(filter(None, (bin_directory, variables.get("PATH"))))
        if os.path.isfile(os.path.join(bin_directory, os.pardir, "pyvenv.cfg")):
            variables["VIRTUAL_ENV"] = os.path.dirname(bin_directory)


def _find_configured_python(job: RunnerJob) -> str:
    for root in filter(None, (job.root, job.origin_root)):
        path = os.path.normpath(os.path.join(root, os.path.expanduser(job.python)))
        if os.path.isdir(path):
            scripts = os.path.join(path, BIN_DIRECTORY_NAME)
            return scripts if os.path.isdir(scripts) else path
        if os.path.isfile(path):
            return os.path.dirname(path)
    if executable := shutil.which(job.python):
        return os.path.dirname(executable)
    raise InvalidInputError(
        f"settings.python names {job.python}, which does not exist.",
        "Set it to an environment directory or an interpreter.",
    )


def _find_local_python(job: RunnerJob, variables: dict[str, str]) -> str:
    is_conda_active = variables.get("CONDA_DEFAULT_ENV", "base") != "base"
    if variables.get("VIRTUAL_ENV") or is_conda_active:
        return ""
    return find_venv_bin_directory(job.cwd) or find_venv_bin_directory(job.root)


def find_venv_bin_directory(directory: str) -> str:
    """Return the bin directory of `.venv` or `venv` in `directory`, or ""."""
    for name in (".venv", "venv"):
        if os.path.isfile(os.path.join(directory, name, "pyvenv.cfg")):
            return os.path.join(directory, name, BIN_DIRECTORY_NAME)
    return ""


def install_python_probe(environment: RunnerEnvironment) -> None:
    """Make every Python that the command starts load the probe."""
    environment.add_shims("fallbacks", _build_fallback_shims(environment))
    environment.prepend_value("PYTHONPATH", PYTHON_PROBE_DIRECTORY)
    # The probe removes this. If the probe cannot load, pytest's JUnit report is the fallback.
    report = shlex.quote(os.path.join(environment.temp_directory, PYTEST_REPORT_FILE))
    environment.prepend_value("PYTEST_ADDOPTS", f"--junitxml={report} -o junit_family=xunit1", " ")
    variable_names = ",".join(_TOX_PASS_ENV)
    overrides = (f"{section}.pass_env+={variable_names}" for section in _TOX_SECTIONS)
    environment.prepend_value("TOX_OVERRIDE", ";".join(overrides), ";")
    if sys.platform != "win32":
        script = shims.build_restoring_script("PYTHONPATH", PYTHON_PROBE_DIRECTORY, os.pathsep)
        launchers = filter(environment.find_program, PYTHON_LAUNCHERS)
        environment.add_shims("python", dict.fromkeys(launchers, script))


def _build_fallback_shims(environment: RunnerEnvironment) -> dict[str, str]:
    """Provide `python` and `pytest` on a machine that lacks programs with those names."""
    job, scripts = environment.job, {}
    is_interpreter = job.python and not os.path.isdir(
        os.path.join(job.root, os.path.expanduser(job.python))
    )
    configured = environment.find_program(os.path.basename(job.python)) if is_interpreter else None
    python = (
        configured
        or environment.find_program("python")
        or environment.find_program("python3")
        or sys.executable
    )
    for name in ("python", "python3"):
        existing = environment.find_program(name)
        if not existing or (
            configured and os.path.realpath(existing) != os.path.realpath(configured)
        ):
            scripts[name] = shims.build_forwarding_script(python)
    if "pytest" in job.command and not environment.find_program("pytest"):
        has_own_pytest = "VIRTUAL_ENV" in environment.variables or has_pytest(python)
        scripts["pytest"] = shims.build_forwarding_script(
            python if has_own_pytest else sys.executable, "-m", "pytest"
        )
    return scripts


def has_pytest(python: str) -> bool:
    """Return whether the interpreter `python` can import pytest."""
    script = "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest'))"
    try:
        process = subprocess.run(
            [python, "-c", script],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            check=False,
        )
    except OSError, subprocess.TimeoutExpired:
        return False
    return process.returncode == 0


def reuse_managed_environment(environment: RunnerEnvironment) -> None:
    """Set VIRTUAL_ENV in a replay: Poetry and Pipenv key environments by the real
    project's path.
    """
    job, variables = environment.job, environment.variables
    for tool, arguments in _VENV_QUERY_ARGUMENTS.items():
        if f"{tool} run" in job.command and "VIRTUAL_ENV" not in variables:
            directory = os.path.join(job.install_root or job.origin_root, job.directory)
            result = run_command(
                f"{tool} {arguments}", directory, os.environ, QUERY_TIMEOUT_SECONDS
            )
            venv_path = "".join(result.output.strip().splitlines()[-1:])
            if result.exit_code == 0 and os.path.isdir(venv_path):
                variables["VIRTUAL_ENV"] = venv_path
