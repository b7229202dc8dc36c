"""Every way to install mokata works, and none asks an index for one of our names.

Those names on the public index are not ours, so a look-up could install a stranger's code.
"""

import email
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from mokata import __version__

pytestmark = pytest.mark.install

UV = (sys.executable, "-m", "uv")
BIN = "Scripts" if os.name == "nt" else "bin"
PIPS = ("bundled-pip", "newest-pip")
parametrize_installers = pytest.mark.parametrize("installer", [*PIPS, "uv"])


def run_command(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


class EmptyIndex(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_names.add(self.path.strip("/"))
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, *args):
        pass


@pytest.fixture
def requested_names(monkeypatch):
    """The names looked up so far. pip and uv both ask an extra index for every name they need."""
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyIndex) as index:
        index.requested_names = set()
        for variable in ("PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{index.server_port}")
        threading.Thread(target=index.serve_forever, daemon=True).start()
        yield index.requested_names
        index.shutdown()


def assert_no_mokata_lookup(requested_names):
    assert "tree-sitter" in requested_names, "the installer did not use the index that we watch"
    assert not [name for name in requested_names if name.startswith("mokata")]


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("VIRTUAL_ENV", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(variable, raising=False)
    # The development environment's commands must not mask one that an install omitted.
    path = [entry for entry in os.get_exec_path() if Path(entry) != Path(sys.prefix, BIN)]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    monkeypatch.setenv("PIP_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pip-cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv-cache"))
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "commands"))


@pytest.fixture
def clone(tmp_path, pytestconfig):
    """The working tree as a new repository, under a name that needs quoting in a URL."""
    root, clone = pytestconfig.rootpath, tmp_path / "my clone"
    file_list = run_command(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root
    )
    for name in file_list.split("\0"):
        if (root / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, clone / name)
    for command in (["init"], ["add", "--all"], ["commit", "--message", "Snapshot"]):
        run_command("git", *command, cwd=clone)
    return clone


class Venv:
    def __init__(self, installer, name="venv"):
        self.bin = Path(name, BIN).absolute()
        run_command(*UV, "venv", "--python", sys.executable, name)
        self._install = [*UV, "pip", "install", "--python", self.bin.parent]
        if installer == "bundled-pip":
            run_command(self.bin / "python", "-m", "ensurepip", "--default-pip")
        elif installer == "newest-pip":
            self.install("pip")
        if installer in PIPS:
            self._install = [self.bin / "pip", "install", "--no-compile"]

    def install(self, *requirements, cwd=None):
        run_command(*self._install, *requirements, cwd=cwd)

    def run_python(self, code):
        return run_command(self.bin / "python", "-c", code).strip()


def assert_commands_work(directory):
    assert __version__ in run_command(directory / "mokata", "--version")
    assert shutil.which("mokata-hook", path=directory)
    assert shutil.which("mokata-mcp", path=directory)


def build_release(clone):
    run_command(*UV, "build", "--python", sys.executable, "--all-packages", cwd=clone)
    return sorted(clone.glob("dist/*.whl"))


@parametrize_installers
def test_install_from_a_checkout(installer, clone, requested_names):
    venv = Venv(installer)

    venv.install(".", cwd=clone)

    assert_no_mokata_lookup(requested_names)
    assert_commands_work(venv.bin)


@parametrize_installers
def test_editable_install_runs_the_checkouts_own_source(installer, clone, requested_names):
    venv = Venv(installer)

    venv.install("--editable", ".", cwd=clone)

    assert_no_mokata_lookup(requested_names)
    for package in ("mokata", "mokata_hooks", "mokata_graph", "mokata_cli", "mokata_mcp"):
        source = venv.run_python(f"import {package}; print({package}.__file__)")
        assert Path(source).is_relative_to(clone)
    venv.run_python("import detect_secrets, mcp, tomlkit, tree_sitter_bash")
    assert_commands_work(venv.bin)


@parametrize_installers
def test_install_from_git_runs_the_playbook_without_the_clone(installer, clone, requested_names):
    venv = Venv(installer)

    venv.install(f"git+{clone.as_uri()}")
    clone.rename("gone")

    assert_no_mokata_lookup(requested_names)
    assert_commands_work(venv.bin)
    run_command(venv.bin / "mokata", "playbook")


def test_wheel_that_pip_cached_for_a_commit_installs_again(clone, requested_names):
    commit = run_command("git", "rev-parse", "HEAD", cwd=clone).strip()
    source = f"mokata @ git+{clone.as_uri()}@{commit}"
    Venv("newest-pip", "first").install("--no-deps", source)
    venv = Venv("newest-pip", "second")

    venv.install(source)

    assert_no_mokata_lookup(requested_names)
    assert_commands_work(venv.bin)


@parametrize_installers
def test_install_from_released_wheels(installer, clone, requested_names):
    venv = Venv(installer)

    venv.install(*build_release(clone))

    assert_no_mokata_lookup(requested_names)
    assert_commands_work(venv.bin)


@parametrize_installers
def test_hooks_install_alone(installer, clone, requested_names, tmp_path):
    venv = Venv(installer)
    event = {
        "hook_event_name": "PreToolUse",
        "cwd": str(tmp_path),
        "tool_name": "Bash",
        "tool_input": {"command": "echo hello > notes.txt"},
    }

    venv.install("./packages/mokata-hooks", cwd=clone)

    assert_no_mokata_lookup(requested_names)
    assert not requested_names & {"detect-secrets", "mcp", "typer"}
    assert run_command(venv.bin / "mokata-hook", "gate-guard", input=json.dumps(event)) == ""


def test_uv_sync_leaves_git_clean(clone, requested_names):
    run_command(*UV, "sync", "--python", sys.executable, cwd=clone)

    assert __version__ in run_command(*UV, "run", "mokata", "--version", cwd=clone)
    assert __version__ in run_command(*UV, "run", "python", "-m", "mokata", "--version", cwd=clone)
    assert_no_mokata_lookup(requested_names)
    assert run_command("git", "status", "--porcelain", cwd=clone) == ""


@pytest.mark.parametrize("source", [".", "git+{url}"])
def test_uv_tool_install(source, clone, requested_names, tmp_path):
    source = source.format(url=clone.as_uri())

    run_command(*UV, "tool", "install", "--python", sys.executable, source, cwd=clone)

    assert_no_mokata_lookup(requested_names)
    assert_commands_work(tmp_path / "commands")


def test_dev_script_sets_up_once_and_leaves_git_clean(clone, requested_names):
    run_command(sys.executable, clone / "dev.py", "playbook")
    assert_no_mokata_lookup(requested_names)
    requested_names.clear()

    report = run_command(
        sys.executable, clone / "dev.py", "test", "tests/packaging/test_workspace.py"
    )

    assert " passed" in report
    assert not requested_names
    assert run_command("git", "status", "--porcelain", cwd=clone) == ""


def test_released_wheels_hold_exact_pins_the_license_and_every_source_file(clone, projects):
    (clone / "packages/mokata-core/src/mokata/data.md").write_text("Package data.\n")
    assert len(build_release(clone)) == len(projects)

    for project in projects.values():
        stem = f"{project['name'].replace('-', '_')}-{__version__}"
        with zipfile.ZipFile(clone / "dist" / f"{stem}-py3-none-any.whl") as wheel:
            metadata = email.message_from_bytes(wheel.read(f"{stem}.dist-info/METADATA"))
            license_text = wheel.read(f"{stem}.dist-info/licenses/LICENSE")
            shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
        source = clone / "packages" / project["name"] / "src"
        files = {
            path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()
        }

        assert shipped == files
        assert license_text == (clone / "LICENSE").read_bytes()
        for requirement in metadata.get_all("Requires-Dist", []):
            assert "@" not in requirement
            assert not requirement.startswith("mokata") or f"=={__version__}" in requirement
