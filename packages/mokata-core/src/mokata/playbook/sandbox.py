"""A temporary repository in which a scripted person, agent and subagents act."""

import copy
import json
import os
import shlex
import shutil
import site
import subprocess
import sys
from collections.abc import Sequence
from enum import StrEnum

from mokata.config.edit import set_config_value
from mokata.config.profiles import Profile, build_manifest
from mokata.errors import MokataError
from mokata.harness.install_target import HOOK_PROGRAM, find_installed_program
from mokata.playbook import sample
from mokata.project import MANIFEST_PATH, Project
from mokata.records import Record
from mokata.sessions.caller import CLIENT_MARKERS
from mokata.storage.documents import render_json
from mokata.storage.files import write_atomic

_SESSION_ID = "playbook"
_TIMEOUT_SECONDS = 120
_EXCLUDED_VARIABLE_PREFIXES = ("CLAUDE", "GIT_", "MOKATA_", "XDG_")
_GIT_SETTINGS = "[user]\nname = playbook\nemail = playbook@example.invalid\n"


class Actor(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    SUBAGENT = "subagent"


class Exchange(Record):
    """One attempted action, and mokata's response."""

    actor: Actor
    action: str
    exit_code: int
    reply: str


class MokataExecutables(Record):
    cli: tuple[str, ...]
    hook: tuple[str, ...]

    @classmethod
    def find(cls) -> MokataExecutables:
        """Locate this installation's own programs, which need not be on PATH."""
        script_directory = os.path.dirname(os.path.realpath(sys.argv[0]))
        hook = (
            find_installed_program(HOOK_PROGRAM)
            or shutil.which(HOOK_PROGRAM, path=script_directory)
            or shutil.which(HOOK_PROGRAM)
        )
        if not hook:
            fix = "Install the whole product: `pip install .` in its checkout."
            raise MokataError(f"{HOOK_PROGRAM} is not installed beside mokata.", fix)
        return cls((sys.executable, "-m", "mokata"), (os.path.abspath(hook),))


class PlaybookSandbox:
    """A sample repository that records each exchange in `transcript`."""

    def __init__(self, directory: str, programs: MokataExecutables) -> None:
        self.project = Project(os.path.join(os.path.realpath(directory), "shop"))
        self.transcript: list[Exchange] = []
        self._home = os.path.join(directory, "home")
        self._programs = programs
        self.writer = Actor.AGENT

    def create_lane_sandbox(self, directory: str) -> PlaybookSandbox:
        """Return a subagent's sandbox for the lane at `directory`, with its own transcript."""
        lane = copy.copy(self)
        lane.project, lane.transcript, lane.writer = Project(directory), [], Actor.SUBAGENT
        return lane

    def create_repository(self) -> None:
        """Write the sample project and commit it."""
        if not shutil.which("git"):
            raise MokataError("The playbook needs git, which is not on PATH.", "Install git.")
        manifest = build_manifest(Profile.STANDARD, sample.TEST_COMMAND)
        # With another HOME, a version manager's `python` may not start.
        manifest = set_config_value(manifest, "settings.python", sys.executable)
        write_atomic(os.path.join(self._home, ".gitconfig"), _GIT_SETTINGS, sync=False)
        for name, text in {**sample.FILES, MANIFEST_PATH: render_json(manifest.data)}.items():
            write_atomic(self.project.get_path(name), text, sync=False)
        for arguments in (["init"], ["add", "."], ["commit", "--message", "Start the shop"]):
            result = self._run_process(["git", *arguments], Actor.PERSON)
            if result.returncode:
                raise MokataError(f"git could not make the sample repository: {result.stderr}")

    def run_mokata(self, actor: Actor, *arguments: str, stdin: str = "") -> Exchange:
        """Run the CLI with `arguments` as `actor`."""
        result = self._run_process([*self._programs.cli, *arguments], actor, stdin)
        action = f"runs {shlex.join(('mokata', *arguments))}"
        return self._record_exchange(
            actor, action, result.returncode, result.stdout or result.stderr
        )

    def try_write(self, action: str, name: str, text: str) -> Exchange:
        """Ask the hook about a write, as a coding client would, and leave the file as it is."""
        arguments = {"file_path": self.project.get_path(name), "content": text}
        return self._call_hook(action, "Write", arguments)

    def write_file(self, action: str, name: str, text: str) -> Exchange:
        """Write a file if the hook allows it."""
        exchange = self.try_write(action, name, text)
        if exchange.exit_code == 0:
            write_atomic(self.project.get_path(name), text, sync=False)
        return exchange

    def try_command(self, command: str) -> Exchange:
        """Ask the hook about a shell `command`, without running it."""
        return self._call_hook(f"tries {command}", "Bash", {"command": command})

    def _call_hook(self, action: str, tool: str, arguments: dict[str, str]) -> Exchange:
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": _SESSION_ID,
            "cwd": self.project.root,
            "tool_name": tool,
            "tool_input": arguments,
        }
        result = self._run_process(
            [*self._programs.hook, "guard"], self.writer, json.dumps(payload)
        )
        return self._record_exchange(self.writer, action, result.returncode, result.stderr)

    def _record_exchange(self, actor: Actor, action: str, exit_code: int, reply: str) -> Exchange:
        self.transcript.append(Exchange(actor, action, exit_code, reply.strip()))
        return self.transcript[-1]

    def _run_process(
        self, argv: Sequence[str], actor: Actor, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                argv,
                cwd=self.project.root,
                env=self._build_environment(actor),
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(argv, 127, "", str(error))

    def _build_environment(self, actor: Actor) -> dict[str, str]:
        """Exclude the user's home, git settings and coding agent."""
        client_variables = {
            name for s in CLIENT_MARKERS for name in (s.session_variable, s.marker_variable)
        }
        variables = {
            name: value
            for name, value in os.environ.items()
            if name not in client_variables and not name.startswith(_EXCLUDED_VARIABLE_PREFIXES)
        }
        variables |= {
            "HOME": self._home,
            "USERPROFILE": self._home,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONUSERBASE": site.getuserbase(),  # where `pip install --user` put mokata
        }
        if actor is not Actor.PERSON:
            variables["CLAUDE_CODE_SESSION_ID"] = _SESSION_ID
        return variables
