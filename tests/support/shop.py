"""A small git repository that tests operate on through the real executables.

The set-up steps (`emit_spec`, `run_to_red`, `run_to_green`) call the CLI's `main` in this process,
which saves its start-up time. git and the test runner are real subprocesses there too.
"""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from unittest import mock

from mokata.config.profiles import Profile, build_manifest
from mokata_cli.main import main

BIN = Path(sys.executable).parent

CART = "def total(prices):\n    return sum(prices)\n"
DISCOUNT = (
    "\n\ndef discounted(prices, percent):\n    return total(prices) * (100 - percent) / 100\n"
)
OLD_TESTS = """\
from shop.cart import total


def test_total():
    assert total([1, 2]) == 3


def test_empty():
    assert total([]) == 0
"""
NEW_TEST = """\
from shop import cart


def test_discount():
    assert cart.discounted([100], 10) == 90
"""
SPEC = {
    "title": "Percent discount",
    "criteria": [{"id": "AC1", "text": "10% off 100 is 90"}],
    "tests": [{"name": "test_discount", "ac_ids": ["AC1"]}],
    "scope": {
        "authorized": ["shop/cart.py"],
        "deferred": [
            {"id": "D1", "item": "coupons", "paths": ["shop/coupon*"], "markers": ["coupon_code"]}
        ],
    },
}
FILES = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/tax.py": "RATE = 20\n",
    "tests/test_cart.py": OLD_TESTS,
    "README.md": "# Shop\n",
    ".gitignore": "__pycache__/\nlocal/\n",
}


class CommandResult:
    """The exit code and output of a finished command."""

    def __init__(self, process):
        self.code, self.out, self.err = process.returncode, process.stdout, process.stderr
        self.text = self.out + self.err
        assert "mokata has a bug" not in self.err, self
        assert "Traceback (most recent call last)" not in self.err or "mokata/" not in self.err, (
            self
        )

    def __repr__(self):
        return f"exit {self.code}\n{self.text}"

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def gate(self):
        """The id of the gate that blocked the command, or None."""
        match = re.search(r"BLOCKED \[([\w-]+)\]", self.err)
        assert bool(match) == bool(self.code), self
        return match and match[1]

    @property
    def proposal(self):
        return re.search(r"p-[0-9a-f]{12}", self.out)[0]

    def assert_ok(self):
        assert self.code == 0, self
        return self


class Shop:
    """A sample project, with helpers that act as a user or as an agent."""

    def __init__(self, root, files=FILES, command="python -m pytest -q", *, git=True):
        self.root = Path(root)
        self.call_ids = count()
        self.env = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        manifest = build_manifest(Profile.STANDARD, command).data
        for path, text in {**files, ".mokata/manifest.json": json.dumps(manifest)}.items():
            self.write(path, text)
        if git:
            self.run_git("init", "-q")
            self.commit("start")

    def with_root(self, root):
        """Return a copy of this object that operates on the checkout at `root`."""
        other = object.__new__(Shop)
        other.__dict__ = {**self.__dict__, "root": Path(root)}
        return other

    # User actions, which run no hook.

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), encoding="utf-8", newline="")

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def append(self, path, text):
        self.write(path, self.read(path) + textwrap.dedent(text))

    def replace_text(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def run(self, *argv, stdin="", env=None, cwd=""):
        return CommandResult(
            subprocess.run(
                [str(argument) for argument in argv],
                cwd=self.root / cwd,
                env={**os.environ, **self.env, **(env or {})},
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                timeout=300,
                check=False,
            )
        )

    def run_git(self, *args):
        return self.run("git", *args).assert_ok().out.strip()

    def commit(self, message="work"):
        self.run_git("add", "-A")
        self.run_git("commit", "-qm", message)

    def run_cli(self, *args, **options):
        return self.run(BIN / "mokata", *args, **options)

    def run_cli_in_process(self, *args, stdin="", env=None, cwd=""):
        out, err, code = io.StringIO(), io.StringIO(), 0
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8") as stdin_file,
            chdir(self.root / cwd),
            redirect_stdout(out),
            redirect_stderr(err),
            mock.patch.dict(os.environ, self.env | (env or {})),
            mock.patch.object(sys, "argv", ["mokata", *map(str, args)]),
            mock.patch.object(sys, "stdin", stdin_file),
        ):
            stdin_file.write(stdin)
            stdin_file.seek(0)
            try:
                main()
            except SystemExit as system_exit:
                code = system_exit.code
        return CommandResult(
            subprocess.CompletedProcess(args, code, out.getvalue(), err.getvalue())
        )

    def emit_spec(self, *flags, env=None, **changes):
        arguments = ("spec", "emit", "--file", "-", "--yes", *flags)
        return self.run_cli_in_process(*arguments, stdin=json.dumps({**SPEC, **changes}), env=env)

    def amend_spec(self, *flags, **changes):
        arguments = ("spec", "amend", "--file", "-", "--reason", "more is needed", *flags)
        return self.run_cli(*arguments, stdin=json.dumps({**SPEC, **changes}))

    def set_config(self, key, value):
        return self.run_cli("config", "set", key, value, "--yes").assert_ok()

    def run_tests(self, *args, **options):
        return self.run_cli("test", "--quiet", *args, **options)

    def get_proof(self, *args):
        result = self.run_cli("verify", "--json", *args)
        assert result.code == int(not result.json["holds"]), result
        return result.json

    def assert_proved(self, *args):
        self.run_cli("verify", *args).assert_ok()

    def list_exceptions(self):
        """Return the kind and subject of each exception in the proof that is not accepted."""
        return [
            (item["kind"], item["subject"])
            for item in self.get_proof()["exceptions"]
            if not item["accepted"]
        ]

    def ship(self, *args):
        self.run_cli("progress", "record-review", "--passed", *args).assert_ok()
        return self.run_cli("ship", "--landing", "kept", "--yes", *args)

    def read_ledger(self):
        return self.run_cli("audit", "--json", "--tail", "1000").assert_ok().json

    def run_to_red(self):
        self.emit_spec().assert_ok()
        self.write("tests/test_discount.py", NEW_TEST)
        assert self.run_cli_in_process("test", "--quiet").code == 1

    def run_to_green(self):
        self.run_to_red()
        self.append("shop/cart.py", DISCOUNT)
        self.run_cli_in_process("test", "--quiet").assert_ok()

    # Agent actions, which go through Claude Code's hook.

    def run_hook(self, event, session="s1", command="guard", env=None, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.root), **fields}
        return self.run(BIN / "mokata-hook", command, stdin=json.dumps(payload), env=env)

    def run_tool_hook(self, name, arguments, event="PreToolUse", **options):
        options.setdefault("tool_use_id", f"call_{next(self.call_ids)}")
        return self.run_hook(event, tool_name=name, tool_input=arguments, **options)

    def check_write(self, path, text="x = 1\n", **options):
        """Return the hook's result for writing `text` to `path`, without writing it."""
        return self.run_tool_hook(
            "Write", {"file_path": str(self.root / path), "content": text}, **options
        )

    def get_write_gate(self, path, text="x = 1\n", **options):
        """Return the id of the gate that blocks writing `text` to `path`, or None."""
        return self.check_write(path, text, **options).gate

    def write_as_agent(self, path, text, **options):
        self.check_write(path, textwrap.dedent(text), **options).assert_ok()
        self.write(path, text)

    def run_shell(self, command, before_post_hook=lambda: None):
        """Run `command` between its hooks. Return the result of the last hook that ran."""
        call = {"tool_use_id": f"call_{next(self.call_ids)}"}
        before = self.run_tool_hook("Bash", {"command": command}, **call)
        before.ran = False
        if before.code:
            return before
        result = self.run("bash", "-c", command, env={"CLAUDE_CODE_SESSION_ID": "s1"})
        before_post_hook()
        event = "PostToolUseFailure" if result.code else "PostToolUse"
        after = self.run_tool_hook("Bash", {"command": command}, event, **call)
        after.ran, after.result = True, result
        return after

    def run_as_agent(self, *args, session="s1", stdin=""):
        """Run mokata as an agent's shell does, in a session that the hooks have registered."""
        self.run_hook("SessionStart", session).assert_ok()
        return self.run_cli(*args, stdin=stdin, env={"CLAUDE_CODE_SESSION_ID": session})
