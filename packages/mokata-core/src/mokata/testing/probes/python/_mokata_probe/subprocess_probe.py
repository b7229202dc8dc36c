"""Keep the probe in the environments that a wrapper such as tox makes for its commands."""

from __future__ import annotations

import os

from . import PROBE_DIRECTORY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch_module(module: Any) -> None:
    """Make `subprocess.Popen` add the probe to an explicit `env`."""
    original = module.Popen.__init__

    def initialize_process(self: Any, *args: Any, **kwargs: Any) -> None:
        if "MOKATA_PROBE" in os.environ and kwargs.get("env") is not None:
            kwargs["env"] = add_probe_variables(dict(kwargs["env"]))
        original(self, *args, **kwargs)

    initialize_process.__wrapped__ = original  # type: ignore[attr-defined]
    module.Popen.__init__ = initialize_process


def add_probe_variables(env: dict[str, str]) -> dict[str, str]:
    """Add the probe's variables and its PYTHONPATH entry to `env`, and return it."""
    env.update((n, os.environ[n]) for n in ("MOKATA_PROBE", "MOKATA_REPLAY") if n in os.environ)
    if PROBE_DIRECTORY not in env.get("PYTHONPATH", ""):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (PROBE_DIRECTORY, env.get("PYTHONPATH"))))
    return env
