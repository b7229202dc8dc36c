"""Runs a program in a pseudo-terminal, and answers each prompt only after it appears."""

import os
import re
import select
import subprocess

import pytest

from support.shop import BIN

TIMEOUT_SECONDS = 60


class Terminal:
    def __init__(self, directory, *argv, env=None):
        pty = pytest.importorskip("pty")
        self.screen, self._search_offset = "", 0
        self._master_fd, slave_fd = pty.openpty()
        inherited_env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        self._process = subprocess.Popen(
            [str(argument) for argument in argv],
            cwd=directory,
            env={
                **inherited_env,
                "TERM": "xterm",
                "PATH": f"{BIN}{os.pathsep}{os.defpath}",
                **(env or {}),
            },
            stdin=slave_fd,
            stdout=slave_fd,
            stderr=slave_fd,
            start_new_session=True,
        )
        os.close(slave_fd)

    @property
    def text(self):
        """The output so far, without ANSI escape sequences."""
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", self.screen).replace("\r\n", "\n")

    def expect(self, expected):
        while (index := self.text.find(expected, self._search_offset)) < 0:
            assert self._read_output(), f"{expected!r} did not appear in the output:\n{self.text}"
        self._search_offset = index + len(expected)
        return self

    def send(self, keys):
        os.write(self._master_fd, keys.encode())
        return self

    def answer_prompt(self, prompt, answer=""):
        return self.expect(prompt).send(f"{answer}\n")

    def expect_exit(self, code=0):
        while self._read_output():
            pass
        os.close(self._master_fd)
        assert self._process.wait(TIMEOUT_SECONDS) == code, self.text
        assert "mokata has a bug" not in self.text
        return self

    def _read_output(self):
        if not select.select([self._master_fd], [], [], TIMEOUT_SECONDS)[0]:
            self._process.kill()
            pytest.fail(f"No output within TIMEOUT_SECONDS:\n{self.text}")
        try:
            chunk = os.read(self._master_fd, 1 << 16)
        except OSError:  # Linux raises EIO once the program has exited.
            chunk = b""
        self.screen += chunk.decode(errors="replace")
        return bool(chunk)


def start_in_terminal(directory, *arguments, env=None):
    return Terminal(directory, BIN / "mokata", *arguments, env=env)
