"""Stubs of broken graph programs, and a helper that sets the graph's fallback chain."""

import json
import os
import sys
import textwrap

from mokata.config.profiles import build_tool_entry
from mokata.project import MANIFEST_PATH

HANDSHAKE_SCRIPT = """
import json, sys

def reply(result):
    while "id" not in (request := json.loads(sys.stdin.readline())):
        pass
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

print("A banner", flush=True)
reply({})
"""


def install_stub(monkeypatch, directory, name, code):
    """Put a Python script on PATH under a program's name."""
    directory.mkdir(exist_ok=True)
    (directory / name).write_text(f"#!{sys.executable}\n{textwrap.dedent(code)}")
    (directory / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(directory), prepend=os.pathsep)


def use_chain(shop, *names, timeout_seconds=120):
    manifest = json.loads(shop.read(MANIFEST_PATH))
    manifest["capabilities"]["code_graph"]["fallback"] = names
    for name in names:
        manifest["tools"][name] = build_tool_entry(name) | {
            "config": {"timeout_seconds": timeout_seconds}
        }
    shop.write(MANIFEST_PATH, json.dumps(manifest))


def list_processes_in(directory):
    """Return the ids of processes whose working directory is `directory`. Needs /proc."""
    pids = filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ())
    matches = []
    for pid in pids:
        try:
            if os.readlink(f"/proc/{pid}/cwd") == os.path.realpath(directory):
                matches.append(pid)
        except OSError:
            continue
    return matches
