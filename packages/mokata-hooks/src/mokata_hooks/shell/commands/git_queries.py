"""Query git, using only commands and options that change nothing and start no program."""

import os
import subprocess
import time

from mokata.git import encode_batch_input, parse_batch_output
from mokata_hooks.shell.budget import GitTimeoutError
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN

TIMEOUT_SECONDS = 4
"""Shared by all the queries for one command line."""
PLAIN_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--no-color")
DIFF_OPTIONS = "-p -R -z --cached --staged --name-only --diff-filter --relative --no-color --binary"
SAFE_OPTIONS = {
    "show": DIFF_OPTIONS,
    "diff": DIFF_OPTIONS,
    "status": "-s --short --porcelain",
    "cat-file": "-p",
    "ls-files": "-z -m -o -c --modified --others --cached --exclude-standard",
    "grep": "-l -z -w -i -E -F -I -e --name-only --files-with-matches",
    "rev-parse": "--show-toplevel --short --abbrev-ref",
    "merge-base": "",
}


def query_git(call: Call, *args: str, stdin: bytes = b"") -> bytes | None:
    """Return git's output for `args`, or None if it fails."""
    call.findings.consume(1000)
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        process = subprocess.run(
            ("git", "-c", "core.fsmonitor=false", *args),
            cwd=call.cwd,
            env=env,
            input=stdin,
            capture_output=True,
            timeout=call.findings.budget.start_time + TIMEOUT_SECONDS - time.monotonic(),
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise GitTimeoutError(f"git did not answer within {TIMEOUT_SECONDS} s") from None
    except OSError, ValueError, subprocess.CalledProcessError:
        return None
    return process.stdout


def decode_git_output(data: bytes | None) -> str:
    """Decode `data`, or return UNKNOWN if it is missing or not text."""
    try:
        return UNKNOWN if data is None or b"\0" in data else data.decode()
    except ValueError:
        return UNKNOWN


def query_git_names(call: Call, *args: str) -> list[str]:
    """Return the names that git lists for `args`, which must include `-z`."""
    return os.fsdecode(query_git(call, *args) or b"").split("\0")[:-1]


def find_git_root(call: Call) -> str:
    """Return the root of the working tree."""
    return call.resolve_path(
        decode_git_output(query_git(call, "rev-parse", "--show-toplevel")).removesuffix("\n")
    )


def is_revision(call: Call, name: str) -> bool:
    """Return whether `name` resolves to a tree."""
    return not name.startswith("-") and bool(
        query_git(call, "rev-parse", "--verify", name + "^{tree}")
    )


def read_blobs(call: Call, revision: str, names: list[str]) -> list[str | None]:
    """Read each file from `revision` ("" for the index). A missing file is None."""
    request = encode_batch_input(f"{revision}:{name}" for name in names)
    data = query_git(call, "cat-file", "--batch", stdin=request) if names else b""
    if data is None:
        return [UNKNOWN] * len(names)
    return [None if blob is None else decode_git_output(blob) for blob in parse_batch_output(data)]


def list_simulated_changes(call: Call, root: str, paths: list[str]) -> list[str]:
    """List the tracked files that the simulation has changed, which git cannot see."""
    if not any(path.startswith(root + "/") for path in call.files.texts):
        return []
    tracked = query_git_names(call, "ls-files", "-z", "--full-name", "--", *paths)
    return [name for name in tracked if f"{root}/{name}" in call.files.texts]


def predict_git_output(call: Call) -> str:
    """Run a safe read-only git command for its output, or return UNKNOWN."""
    options = Options(call.args)
    if call.findings.budget.is_sampling:
        return UNKNOWN
    if call.name not in SAFE_OPTIONS or not options.has_only(SAFE_OPTIONS[call.name]):
        return UNKNOWN
    if call.name != "rev-parse" and call.findings.has_head_moved:
        return UNKNOWN
    if call.name in ("diff", "status") and (
        call.findings.has_index_changed or list_simulated_changes(call, find_git_root(call), [":/"])
    ):
        return UNKNOWN
    data = query_git(
        call, call.name, *(PLAIN_DIFF_OPTIONS if call.name in ("show", "diff") else ()), *call.args
    )
    # A list that is separated by NULs is modelled as lines.
    return decode_git_output(data.replace(b"\0", b"\n") if data and options.has("-z") else data)
