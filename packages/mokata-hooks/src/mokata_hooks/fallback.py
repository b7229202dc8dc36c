"""Run `fallback.sh`, which responds to an event without importing any mokata module."""

import os
import subprocess
from importlib.util import find_spec

_TIMEOUT_SECONDS = 5


def run_fallback(
    cause: str, arguments: "list[str]", payload: "bytes | None" = None
) -> "subprocess.CompletedProcess[bytes] | None":
    """Return None if the script is unavailable. Without a `payload`, it reads standard input."""
    spec = find_spec("mokata")
    for directory in (spec and spec.submodule_search_locations) or ():
        script = os.path.join(directory, "harness", "assets", "fallback.sh")
        if os.name == "posix" and os.path.isfile(script):
            return subprocess.run(
                ["/bin/sh", "-c", '. "$0"; exit 1', script, "mokata-hook", *arguments],
                env={**os.environ, "fault": cause},
                input=payload,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
    return None
