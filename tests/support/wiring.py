"""Helpers that wire a scratch project and inspect the resulting files."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from mokata.admin.setup import SetupRequest, UnsetupRequest, open_setup_project
from mokata.govern import write_gate
from mokata.harness.install_target import InstallScope
from mokata.sessions.caller import Caller, Interface

BARE_PATH = os.defpath  # has `sh`, and no mokata
LEAKED_TOKEN = "_".join(["ghp", "Tq8Zm3Lk7Vb2Xn9R" + "c4Wd6Hs1Jg5Fy0Pe" + "Ua3K"])


def build_bare_path_options():
    """Return rig options whose PATH has only the system's programs and Node."""
    node = shutil.which("node")
    directories = [*([os.path.dirname(os.path.realpath(node))] if node else []), BARE_PATH]
    return {"env": {"PATH": os.pathsep.join(directories)}}


def create_repository(directory):
    directory.mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=directory, check=True)
    return directory.resolve()


def run_setup(root, client="claude", scope="project", **options):
    return _submit_request(root, SetupRequest(client, InstallScope(scope), **options))


def run_unsetup(root, client="claude", scope="project"):
    return _submit_request(root, UnsetupRequest(client, InstallScope(scope)))


def write_file(root, name, content):
    path = Path(root, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read_json(root, name):
    return json.loads(Path(root, name).read_bytes())


def read_tree(root, *, exclude=(".git", ".mokata")):
    """Map each path under `root` to its bytes, or to None for a directory."""
    return {
        path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None
        for path in root.rglob("*")
        if not set(path.relative_to(root).parts) & set(exclude)
    }


def commit_all(root):
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    subprocess.run(["git", "commit", "-qm", "Wire"], cwd=root, check=True)


def _submit_request(root, request):
    with open_setup_project(str(root), request.scope) as project:
        caller = Caller.detect(project, Interface.CLI)
        return write_gate.submit_request(project, caller, request, assume_yes=True)
