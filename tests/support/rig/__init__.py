"""Drives real coding clients with a scripted model: no account, no network.

    def approve(transcript):
        proposal = transcript.find(r"mokata approve (\\S+)")
        subprocess.run(["mokata", "approve", proposal, "--yes"], cwd=project, check=True)

    transcript = run_client("claude", project, [
        Write("a.py", "x = 1\\n"),
        Mcp("spec_emit", spec),
        approve,
        lambda transcript: Shell(f"echo {transcript.find(r'mokata approve (.+)')}"),
    ])

A step is a call, which the agent makes, or a function of the transcript so far. A function runs in
the test's own process while the client waits, as a person would act between two calls. If it
returns a call, the agent makes that call next. `Options` lists what else `run_client` takes.

A hook that cannot start fails open on most clients, so every scenario should assert a block.
"""

from support.rig.calls import Edit, Mcp, Patch, Raw, Read, Say, Shell, Write
from support.rig.clients import CLIENTS
from support.rig.options import Options
from support.rig.session import run_client
from support.rig.transcript import Transcript

__all__ = [
    "CLIENTS",
    "Edit",
    "Mcp",
    "Options",
    "Patch",
    "Raw",
    "Read",
    "Say",
    "Shell",
    "Transcript",
    "Write",
    "run_client",
]
