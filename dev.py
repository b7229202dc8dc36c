"""Run mokata or its checks from a checkout, with nothing installed but Python and git.

    python dev.py playbook             watch one feature go from spec to proof
    python dev.py test [PYTEST ARGS]   run the tests
    python dev.py SESSION [ARGS]       run a session of noxfile.py: lint, toolchains, clients, ...

The first run makes a private environment in .dev/. Later runs reuse it.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".dev"
BIN = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
REQUIREMENT_WITH_EXTRAS = ".[postgres,embeddings]"
INPUTS_STAMP = ENVIRONMENT / "made-from.txt"
INPUT_GLOBS = ("pyproject.toml", "packages/*/pyproject.toml", "constraints.txt", "hatch_build.py")


def main() -> int:
    # This file avoids newer syntax, so that an older interpreter reaches the check.
    if sys.version_info < (3, 15):
        sys.exit(f"mokata needs Python 3.15 or later, and this is {sys.version.split()[0]}.")
    name, *args = sys.argv[1:] or ["--help"]
    if name.startswith("-"):
        print(__doc__)
        return 0 if name in ("-h", "--help") else 2

    inputs = read_environment_inputs()
    if not (PYTHON.exists() and INPUTS_STAMP.exists() and INPUTS_STAMP.read_bytes() == inputs):
        create_environment()
        INPUTS_STAMP.write_bytes(inputs)

    path = os.pathsep.join([str(BIN), os.environ.get("PATH", os.defpath)])
    return subprocess.call(build_command(name, args), env={**os.environ, "PATH": path})


def build_command(name: str, args: "list[str]") -> "list[str]":
    if name == "playbook":
        return [str(BIN / "mokata"), name, *args]
    session = "tests" if name == "test" else name
    return [str(PYTHON), "-m", "nox", "-f", str(ROOT / "noxfile.py"), "-s", session, "--", *args]


def read_environment_inputs() -> bytes:
    """Return all that the environment depends on, including ROOT, as it has absolute paths."""
    files = [path for pattern in INPUT_GLOBS for path in sorted(ROOT.glob(pattern))]
    return b"\n".join([bytes(ROOT), sys.version.encode(), *map(Path.read_bytes, files)])


def create_environment() -> None:
    import tomllib  # Here, so that an older Python reaches the version check.

    print(f"Setting up {ENVIRONMENT} for this checkout ...", file=sys.stderr)
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    tools = pyproject["dependency-groups"]["dev"]
    # The base interpreter, because the running one may be inside the directory that gets cleared.
    python = getattr(sys, "_base_executable", sys.executable)
    install = [str(PYTHON), "-m", "pip", "install", "-qq", "--disable-pip-version-check"]
    install += ["--constraint", "constraints.txt", "--editable", REQUIREMENT_WITH_EXTRAS, *tools]
    for command in ([python, "-m", "venv", "--clear", str(ENVIRONMENT)], install):
        if subprocess.call(command, cwd=ROOT) != 0:
            sys.exit("Set-up failed. Fix the error above and run the same command again.")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
