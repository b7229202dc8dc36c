"""The project's checks. Run one with `python dev.py SESSION` or `uv run nox -s SESSION`.

Sessions use the environment that nox itself runs in, which both of those commands prepare.
"""

import os
import shutil
import sys
from pathlib import Path

import nox

lazy from mokata.admin.release import versions

nox.options.default_venv_backend = "none"
nox.options.sessions = ["tests", "lint"]

# Another author's implementation, which the benchmarks time as a black box.
REFERENCE = "mokata==0.0.25"
GRAPH_PEER = "code-review-graph==2.3.9"
GRAPH_SUBJECT = "django==5.2"


@nox.session
def tests(session: nox.Session) -> None:
    """Run the default tests."""
    run_pytest(session)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, formatting, types and the direction of imports."""
    run_module(session, "ruff", "check", ".")
    run_module(session, "ruff", "format", "--check", ".")
    run_module(session, "mypy")
    session.run(Path(sys.executable).with_name("lint-imports"), "--no-logo")


@nox.session
def scenarios(session: nox.Session) -> None:
    """Take sample projects through the workflow, with valid changes and with false claims."""
    run_pytest(session, "-m", "scenario and not toolchain")


@nox.session
def toolchains(session: nox.Session) -> None:
    """Install other languages' test runners and the graph programs, and test against them."""
    session.run("bash", ".ci/toolchains")
    run_pytest(session, "-m", "toolchain")


@nox.session
def clients(session: nox.Session) -> None:
    """Install the real coding clients, and drive them with a scripted model."""
    session.run("bash", ".ci/clients")
    run_pytest(session, "-m", "client")


@nox.session
def postgres(session: nox.Session) -> None:
    """Install Postgres, and test team memory against a real server."""
    session.run("bash", ".ci/postgres")
    run_pytest(session, "-m", "postgres")


@nox.session
def browser(session: nox.Session) -> None:
    """Install Chromium, and test the pages in it."""
    session.run("bash", ".ci/browser")
    run_pytest(session, "-m", "browser")


@nox.session
def model(session: nox.Session) -> None:
    """Download the default embedding model, and test recall with it."""
    run_pytest(session, "-m", "model")


@nox.session
def faults(session: nox.Session) -> None:
    """Kill every write, fill the disk under it, and damage every stored file."""
    run_pytest(session, "-m", "faults")


@nox.session
def release(session: nox.Session) -> None:
    """Check that the versions are in step, and that the notes and the docs match the code."""
    run_module(session, "mokata", "release-check", *session.posargs)
    run_module(session, "mokata", "release-notes-check", *session.posargs)
    run_module(session, "mokata", "docsync")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual into .nox/site, run its examples, and walk every command and tool."""
    run_module(session, "mkdocs", "build", "--strict")
    run_pytest(session, "-m", "manual")


@nox.session
def references(session: nox.Session) -> None:
    """Write the manual's pages of commands, tools and settings afresh from the code."""
    session.run(sys.executable, "tests/support/reference_pages.py")


@nox.session
def set_version(session: nox.Session) -> None:
    """Give every package, pin and plugin file the version that is the argument."""
    if len(session.posargs) != 1:
        session.error("Give one version, such as 1.2.0.")
    versions.set_version(Path.cwd(), session.posargs[0])
    run_module(session, "mokata", "release-check", *session.posargs)


@nox.session
def wheels(session: nox.Session) -> None:
    """Build every package into dist/, install the wheels, and run the playbook with them."""
    directory = Path(".nox", "wheels").resolve()
    shutil.rmtree(directory, ignore_errors=True)
    commands = install_wheels(session, Path("dist").resolve(), directory)
    session.chdir(directory)
    session.run(commands / "mokata", "version")
    session.run(commands / "mokata", "playbook")
    session.run(commands / "mokata-mcp", "--version")
    session.run(commands / "python", "-c", "import mokata_mcp.stdio, mokata_memory_pg")


@nox.session
def install(session: nox.Session) -> None:
    """Try every way to install mokata."""
    run_pytest(session, "-m", "install")


@nox.session
def bench(session: nox.Session) -> None:
    """Time every feature beside its peers, each from a regular, byte-compiled install."""
    directory = Path(".nox", "bench").resolve()
    shutil.rmtree(directory, ignore_errors=True)
    install_wheels(session, directory / "dist", directory / "ours")
    install_packages(session, directory / "reference", REFERENCE, "psycopg[binary]")
    peer = install_packages(session, directory / "peer", GRAPH_PEER, "pip")
    # Only the source distribution has Django's tests, which are most of its files.
    source = ("--no-deps", "--no-binary", "django", "--dest", directory, GRAPH_SUBJECT)
    session.run(peer / "pip", "download", "--quiet", *source)
    session.run(sys.executable, "benchmarks/speed.py", directory, *session.posargs)


@nox.session
def constraints(session: nox.Session) -> None:
    """Bring constraints.txt in line with the pyproject files. `--upgrade` takes newer releases."""
    members = [path.parent.name for path in Path("packages").glob("*/pyproject.toml")]
    run_module(
        session,
        *("uv", "pip", "compile", "pyproject.toml", "--all-extras", "--group", "dev"),
        *("--universal", "--python-version", "3.15", "--quiet", "--no-annotate"),
        *(f"--no-emit-package={member}" for member in members),
        "--custom-compile-command=python dev.py constraints",
        "--output-file=constraints.txt",
        *session.posargs,
    )


def run_module(session: nox.Session, *command: str | Path) -> None:
    session.run(sys.executable, "-m", *command)


def run_pytest(session: nox.Session, *args: str) -> None:
    run_module(session, "pytest", "-n", "auto", *args, *session.posargs)


def install_wheels(session: nox.Session, dist: Path, directory: Path) -> Path:
    """Build every package into `dist`, and install the wheels with `install_packages`."""
    run_module(session, "uv", "build", "--quiet", "--all-packages", "--clear", "--out-dir", dist)
    wheel_paths = sorted(dist.glob("*.whl"))
    return install_packages(session, directory, "--constraint", "constraints.txt", *wheel_paths)


def install_packages(session: nox.Session, directory: Path, *requirements: str | Path) -> Path:
    """Install into a new environment, and return the directory of its commands."""
    options = ("--quiet", "--python")
    run_module(session, "uv", "venv", *options, sys.executable, directory)
    run_module(
        session, "uv", "pip", "install", *options, directory, "--compile-bytecode", *requirements
    )
    return directory / ("Scripts" if os.name == "nt" else "bin")
