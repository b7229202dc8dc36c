"""Scratch projects for real test runners, and the toolchains that `.ci/toolchains` installs."""

import os
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

from mokata.testing.execution.run import RunnerJob, run_tests
from mokata.testing.registry import build_suite
from support import require_dependency

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest -q"
UNITTEST = f"{PYTHON} -m unittest discover -s tests"

CACHE = Path(__file__).parents[2] / ".cache" / "toolchains"
NODE_MODULES = CACHE / "node" / "node_modules"
PYTHON_TOOLS = CACHE / "python" / "bin"
# Read before a test replaces HOME.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
OFFLINE_ENV = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "GOCACHE": str(CACHE / "go-build"),
    "GRADLE_USER_HOME": str(CACHE / "gradle-home"),
    "RUSTUP_HOME": RUSTUP_HOME,
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}

TYPO = "typo in the test"
SYNTAX = "syntax error in the test"
PACKAGE = "missing third-party package"
FIXTURE = "broken fixture"
RAISED_BY_TEST = "the test raises by itself"
UNRELATED_LOAD_ERROR = "its file does not load because of other code"

TEST_PATH_PATTERN = re.compile(
    r"(^|/)(tests?|__tests__)/|(^|/)(test_|conftest)|_test\.go$|\.(test|spec)\.|\.rs$"
)


def use_toolchain(monkeypatch, program):
    """Put a program on PATH, set to work without a network."""
    directory = PYTHON_TOOLS if (PYTHON_TOOLS / program).exists() else CACHE / program / "bin"
    monkeypatch.setenv("PATH", str(directory), prepend=os.pathsep)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    for name, value in OFFLINE_ENV.items():
        monkeypatch.setenv(name, value)
    require_dependency(shutil.which(program), f"{program} (see .ci/toolchains)")


def link_node_modules(root):
    """Give a project its own node_modules, with the installed runners in it."""
    require_dependency(NODE_MODULES.is_dir(), "Jest and Vitest (see .ci/toolchains)")
    Path(root, "node_modules").mkdir(parents=True)
    for package in NODE_MODULES.iterdir():
        Path(root, "node_modules", package.name).symlink_to(package)


def write_files(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return root


def build_test_module(header="", **bodies):
    """A Python test file that pytest and unittest both run."""
    methods = "".join(f"    def test_{name}(self): {body}\n" for name, body in bodies.items())
    header = textwrap.dedent(header)
    return f"import os, sys, unittest\n{header}\nclass C(unittest.TestCase):\n{methods}"


def load_suite(root):
    paths = []
    for directory, subdirectories, names in os.walk(root):
        subdirectories[:] = set(subdirectories) - {
            "node_modules",
            "target",
            "build",
            ".venv",
            "__pycache__",
        }
        paths += [Path(directory, name).relative_to(root).as_posix() for name in names]

    def read(path):
        file = Path(root, path)
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else None

    return build_suite([path for path in paths if TEST_PATH_PATTERN.search(path)], read)


def run_suite(root, command, files=(), *, echo=None, cancelled=None, **job):
    write_files(root, dict(files))
    job = RunnerJob(**{"command": command, "root": str(root), "timeout": 120, **job})
    return run_tests(job, load_suite(root), echo=echo, cancelled=cancelled)


def get_outcomes(report):
    """Map each test's name to its outcome, or to the reason if it is broken or skipped."""
    assert not report.problem, f"{report.problem}\n{report.output}"
    outcomes = {}
    for result in report.results:
        name = result.names[-1] if result.names else result.path
        name += f"[{result.case}]" if result.case else ""
        assert name not in outcomes, f"{name} has two results: {report.results}"
        reason = result.detail.partition(":")[0]
        outcomes[name] = reason if result.outcome in ("broken", "skipped") else str(result.outcome)
    return outcomes
