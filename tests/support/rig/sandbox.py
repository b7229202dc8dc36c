"""A bubblewrap sandbox with only loopback, an empty environment and a private file system.

It mounts the system's programs, the tests' Python environment, the session's directory, the
project, and the paths that a test adds, each at its host path. No process outlives the command.
"""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

MODEL_PORT = 8421  # Always free: each sandbox has a network of its own.
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"

_ENTER_SCRIPT = Path(__file__).resolve().with_name("enter.py")
_EDITABLE_SOURCES = _ENTER_SCRIPT.parents[3] / "packages"
_SYSTEM_PATHS = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
# Copilot does not start without trust roots, even for plain HTTP.
_TRUST_ROOTS = "/etc/ssl/certs/ca-certificates.crt"


class Sandbox:
    def __init__(self, directory, project, *, read_only, path):
        self.home = directory / "home"
        self._directory = directory
        self._project = project
        self._path = [*path, sysconfig.get_path("scripts"), *_find_node_directories()]
        python_paths = [sys.base_prefix, sys.prefix, _EDITABLE_SOURCES, _ENTER_SCRIPT]
        self._read_only = [*python_paths, *self._path, *read_only]
        for name in ("home", "tmp", "etc"):
            (directory / name).mkdir()
        self._write_etc()

    @contextmanager
    def start(self, command, env):
        """Yield the running process, and the socket on which it expects the model."""
        parent_socket, child_socket = socket.socketpair()
        enter_command = [
            sys.executable,
            "-I",
            _ENTER_SCRIPT,
            str(child_socket.fileno()),
            str(MODEL_PORT),
        ]
        with parent_socket, child_socket, open(self._directory / "output.txt", "ab") as output:
            process = subprocess.Popen(
                [*self._build_bwrap_command(), *enter_command, *command],
                env={**self._build_environment(), **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[child_socket.fileno()],
            )
            try:
                child_socket.close()
                with self._receive_listener(parent_socket) as listener:
                    yield process, listener
            finally:
                process.kill()
                process.wait()

    def _receive_listener(self, channel):
        _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
        output = self._directory / "output.txt"
        assert descriptors, f"the sandbox did not start: {output.read_text(encoding='utf-8')}"
        return socket.socket(fileno=descriptors[0])

    def _build_bwrap_command(self):
        command = [shutil.which("bwrap"), "--unshare-net", "--unshare-pid", "--die-with-parent"]
        command += ["--new-session", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        command += ["--bind", self._directory / "etc", "/etc"]
        for path in (*_SYSTEM_PATHS, _TRUST_ROOTS):
            command += ["--ro-bind-try", path, path]
        command += ["--tmpfs", "/usr/local"]
        for path in self._read_only:
            command += ["--ro-bind", path, path]
        for path in (self._directory, self._project):
            command += ["--bind", path, path]
        return [*command, "--chdir", self._project, "--"]

    def _build_environment(self):
        return {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(map(str, [*self._path, "/usr/bin", "/bin"])),
            "SHELL": "/bin/bash",
            # Codex does not create its helper programs when HOME is inside TMPDIR.
            "TMPDIR": str(self._directory / "tmp"),
        }

    def _write_etc(self):
        files = {
            "passwd": f"user:x:{os.getuid()}:{os.getgid()}::{self.home}:/bin/bash",
            "group": f"user:x:{os.getgid()}:",
            "hosts": "127.0.0.1 localhost",
            "nsswitch.conf": "hosts: files",
            "gitconfig": "[user]\nname = Agent\nemail = agent@example.invalid",
        }
        for name, text in files.items():
            (self._directory / "etc" / name).write_text(f"{text}\n", encoding="utf-8")


def _find_node_directories():
    """Gemini runs on Node, which version managers install outside the system directories."""
    node = shutil.which("node")
    return [Path(node).resolve().parent] if node else []
