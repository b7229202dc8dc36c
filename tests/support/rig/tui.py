"""Simulates the user of an interactive client, through tmux."""

import re
import subprocess
import time

_SOCKET = "tmux.sock"
# A dialog ignores keys briefly after it appears.
_KEY_DELAY_SECONDS = 1


def wrap_in_tmux(command, directory):
    """The command that runs `command` in a tmux server and keeps the sandbox open around it."""
    tmux = ["tmux", "-u", "-S", directory / _SOCKET, "new-session", "-d", "-x", "140", "-y", "60"]
    return ["sh", "-c", '"$@" && exec sleep infinity', "sh", *tmux, *command]


def send_key_sequences(entries, transcript, timeout):
    """For each `(pattern, *keys)`, wait for the pattern, keep the screen and send the keys."""
    deadline = time.monotonic() + timeout
    for pattern, *keys in entries:
        while not re.search(pattern, screen := _run_tmux(transcript, "capture-pane", "-p")):
            assert time.monotonic() < deadline, f"never saw {pattern!r}:\n{screen}\n{transcript}"
            time.sleep(0.3)
        transcript.screens.append(screen)
        for key in keys:
            time.sleep(_KEY_DELAY_SECONDS)
            _run_tmux(transcript, "send-keys", key)


def _run_tmux(transcript, *args):
    # Unchecked, because the server may not be up yet.
    return subprocess.run(
        ["tmux", "-u", "-S", _SOCKET, *args],
        cwd=transcript.directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    ).stdout
