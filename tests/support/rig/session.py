"""One session of one client, from start-up to transcript."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from support import require_dependency
from support.rig import fake_model, tui
from support.rig.clients import CLIENTS
from support.rig.options import Options
from support.rig.sandbox import Sandbox
from support.rig.script import Script
from support.rig.transcript import Transcript


def run_client(client, project, steps, **options) -> Transcript:
    """Run `steps` in a new session of `client`, which modifies `project` directly."""
    session = _Session(CLIENTS[client], Path(project).resolve(), steps, Options(**options))
    return session.run()


class _Session:
    def __init__(self, client_type, project, steps, options):
        _require_programs(client_type, options)
        # Next to the project, so that pytest deletes both together.
        directory = Path(tempfile.mkdtemp(prefix="rig-", dir=project.parent))
        self.options = options
        self.sandbox = Sandbox(
            directory,
            project,
            read_only=[client_type.modules, *options.read_only],
            path=options.path,
        )
        self.client = client_type(project, self.sandbox.home, options)
        self.transcript = Transcript(directory)
        self.script = Script(steps, self.client, self.transcript)

    def run(self):
        if self.options.home:
            shutil.copytree(self.options.home, self.sandbox.home, dirs_exist_ok=True)
        self.client.configure()
        env = {**self.client.build_environment(), **self.options.env}
        try:
            if self.options.before:
                self._run_before_command(env)
            self._run_conversation(env)
        finally:
            self.client.clean_up()
            if self.script.error:
                raise self.script.error
        if self.options.check:
            self._assert_success()
        return self.transcript

    def _run_before_command(self, env):
        command = ["bash", "-ec", self.options.before]
        env = {**env, "CLIENT": " ".join(self.client.build_launch_command())}
        with self.sandbox.start(command, env) as (process, _):
            assert self._wait_for_exit(process) == 0, f"`before` failed\n{self._format_report()}"

    def _run_conversation(self, env):
        command = [
            *self.client.build_launch_command(),
            *self.client.build_arguments(),
            *self.options.args,
        ]
        if self.options.tui:
            command = tui.wrap_in_tmux(command, self.transcript.directory)
        with (
            self.sandbox.start(command, env) as (process, listener),
            fake_model.serve_model(listener, self.script, self.transcript),
        ):
            if self.options.tui:
                tui.send_key_sequences(self.options.tui, self.transcript, self.options.timeout)
            else:
                self.transcript.exit_code = self._wait_for_exit(process)

    def _wait_for_exit(self, process):
        try:
            return process.wait(self.options.timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"the client did not finish\n{self._format_report()}") from None

    def _assert_success(self):
        exit_code = self.transcript.exit_code
        assert not exit_code, f"the client exited with {exit_code}\n{self._format_report()}"
        assert None not in self.transcript.results, f"a call got no result\n{self._format_report()}"
        assert not self.script.remaining, f"some steps were not played\n{self._format_report()}"

    def _format_report(self):
        return f"{self.transcript}\nThe client's output ends:\n{self.transcript.output[-2000:]}"


def _require_programs(client_type, options):
    require_dependency((client_type.modules / client_type.program).exists(), client_type.__name__)
    for program in ("bwrap", *client_type.runtime, *(["tmux"] if options.tui else [])):
        require_dependency(shutil.which(program), program)
