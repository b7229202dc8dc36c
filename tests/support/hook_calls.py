"""Calls the hook in the test's own process, in any client's dialect.

The payloads of Claude Code, Codex, Gemini, Copilot CLI and OpenCode were recorded from the real
clients. Those of Cursor, VS Code, Cascade and Devin follow their vendors' documentation.
"""

import io
import json
import os
from contextlib import chdir
from functools import cache
from pathlib import Path
from unittest import mock

from mokata.codec import load
from mokata.govern import write_gate
from mokata.ledger.chain import iter_newest_entries
from mokata.project import Project
from mokata.sessions.caller import Caller, Interface
from mokata.specs.model import Spec
from mokata.workflow.specs.emit import EmitSpecRequest
from mokata_hooks import dispatch
from support.shop import FILES, SPEC, Shop

PAYLOADS = Path(__file__).parents[1] / "hooks/dialects/payloads"
DIALECTS = sorted(file.stem for file in PAYLOADS.glob("*.json"))
RECORDED_COMMANDS = ("echo 1 passed; echo warn >&2", "echo 1 failed; echo boom >&2; exit 3")
# Environment variables that identify a client whose payloads look like another client's.
ENVIRONMENTS = {"devin": {"DEVIN_PROJECT_DIR": "."}}


@cache
def load_payloads(dialect):
    return json.loads((PAYLOADS / f"{dialect}.json").read_bytes())


def list_dialects_with(*event_names):
    """Return the dialects that have a payload for each of `event_names`."""
    return [dialect for dialect in DIALECTS if set(event_names) <= load_payloads(dialect).keys()]


def call_hook(stdin, *arguments, cwd):
    text = stdin if isinstance(stdin, str) else json.dumps(stdin)
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()))), chdir(cwd):
        return dispatch.run_subcommand(*arguments or ["guard"])


class HookShop(Shop):
    """The shop, with the files that the recorded payloads name."""

    def __init__(self, root, **options):
        files = {**FILES, "app.py": "x = 1\n", "lib.py": "a = 1\n", "old.py": ""}
        super().__init__(root.resolve(), files, **options)
        self.project = Project(str(self.root))

    def open_run(self, session="", new=False, **changes):
        request = EmitSpecRequest(load(Spec, {**SPEC, **changes}), new=new)
        write_gate.submit_request(
            self.project, Caller(Interface.CLI, session), request, assume_yes=True
        )
        return self

    def build_payload(self, dialect, name, command=None):
        text = json.dumps(load_payloads(dialect)[name])
        text = text.replace('"/repo', json.dumps(self.root.as_posix())[:-1])
        for recorded in RECORDED_COMMANDS if command else ():
            text = text.replace(json.dumps(recorded), json.dumps(command))
        return json.loads(text)

    def send(self, dialect, name, command=None, **fields):
        with mock.patch.dict(os.environ, ENVIRONMENTS.get(dialect, {})):
            return self.call({**self.build_payload(dialect, name, command), **fields})

    def call(self, stdin, *arguments):
        return call_hook(stdin, *arguments, cwd=self.root)

    def list_refusals(self):
        return [entry for entry in iter_newest_entries(self.project) if entry.kind == "gate"]
