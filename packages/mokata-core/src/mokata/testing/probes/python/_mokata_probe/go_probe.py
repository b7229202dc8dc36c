"""Run `go test -json`, show what plain `go test` would, and report each test."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from .session import ProbeSession
from .tools import ChildProcess, split_arguments, write_stdout

MAX_RESTART_COUNT = 200
MAX_OUTPUT_LINE_COUNT = 200
# Without -e the compiler stops after ten errors, and -count=1 rules out a cached result.
DEFAULT_FLAGS = ["-json", "-failfast=false", "-count=1", "-gcflags=-e"]
# go passes -test.testlogfile only when it caches results. The log's paths are relative to $PWD.
LOGGING_WRAPPER = """\
log="${0%/*}/$$.testlog" binary=$1
shift
pwd -P >"$log.cwd"
exec "$binary" "-test.testlogfile=$log" "$@"
"""


def run_tests(command: list[str], arguments: list[str], session: ProbeSession) -> int:
    """Run `go test` with `arguments`, restart it after each panic, and return its exit code."""
    if arguments and arguments[0].partition("=")[0] == "-C":  # go takes it only as the first flag
        _, directory, *arguments = [*arguments[0].split("=", 1), *arguments[1:]]
        os.chdir(directory)
    go_arguments, binary_arguments = split_arguments(arguments, "-args")
    go_arguments = apply_selection(
        [argument for argument in go_arguments if not re.match(r"--?failfast", argument)], session
    )
    if not go_arguments and "./..." in arguments:
        return 0
    reader = GoOutputParser(session, go_arguments)
    defaults = [*DEFAULT_FLAGS, *create_logging_flags(session)]
    child = reader.run_command([*command, "test", *defaults, *go_arguments, *binary_arguments])
    for _ in range(MAX_RESTART_COUNT):
        if not reader.panicked_packages or any(
            re.match(r"--?skip", argument) for argument in go_arguments
        ):
            break
        # A panic ends its package's process, and with it the tests that come after.
        package = reader.panicked_packages.pop()
        flags = [
            argument for argument in go_arguments if not is_package_argument(argument, package)
        ]
        skip = f"-skip=^({'|'.join(sorted(reader.finished_tests[package]))})$"
        reader.run_command([*command, "test", *defaults, *flags, skip, package, *binary_arguments])
    if reader.panicked_packages:
        session.emit_event(
            event="end", stopped=f"a panic ended {reader.panicked_packages.pop()} early"
        )
    return child.exit_code


def create_logging_flags(session: ProbeSession) -> list[str]:
    """Make each test binary log the files that it opens. A later -exec overrides this one."""
    has_own_wrapper = "-exec" in os.environ.get("GOFLAGS", "") or "GOOS" in os.environ
    if os.name != "posix" or has_own_wrapper:
        return []
    script = os.path.join(session.directory, f"{os.getpid()}-go-exec.sh")
    with open(script, "w", encoding="utf-8") as file:
        file.write(LOGGING_WRAPPER)
    return [f'-exec=/bin/sh "{script}"']


def is_package_argument(argument: str, package: str) -> bool:
    """Return whether `argument` is `package` or a package pattern."""
    return (
        argument in (".", package)
        or argument.endswith("...")
        or (argument[:2] == "./" and os.path.isdir(argument))
    )


def apply_selection(arguments: list[str], session: ProbeSession) -> list[str]:
    """Restrict `arguments` to the selected tests and packages."""
    if not session.selection:
        return arguments
    names = [name for names in session.selection.values() for name in names]
    if all(names) and not any(re.match(r"--?run", argument) for argument in arguments):
        tests = sorted({re.escape(re.split(r"::|\[", name)[0]) for name in names})
        arguments = [f"-run=^({'|'.join(tests)})$", *arguments]
    if "./..." not in arguments:
        return arguments
    packages = sorted(
        {package for path in session.selection for package in list_package_patterns(path)}
    )
    index = arguments.index("./...")
    return [*arguments[:index], *packages, *arguments[index + 1 :]] if packages else []


def list_package_patterns(path: str) -> list[str]:
    """Return the `go test` package patterns that cover the selected `path`."""
    cwd = os.path.realpath(".")
    if (cwd + os.sep).startswith(path + os.sep):
        return ["./..."]
    if not path.startswith(cwd + os.sep) or not os.path.exists(path):
        return []
    relative = "./" + os.path.relpath(path, cwd).replace(os.sep, "/")
    if os.path.isdir(path):
        return [f"{relative}/..."]
    return [relative.rpartition("/")[0]] if path.endswith(".go") else []


class GoOutputParser:
    def __init__(self, session: ProbeSession, arguments: list[str]) -> None:
        self.session = session
        self.is_raw = "-json" in arguments
        self.is_verbose = "-v" in arguments
        self.is_quiet = not (self.is_raw or self.is_verbose)
        self.running_tests: dict[str, dict[str, list[str]]] = {}
        self.results: dict[str, list[list[str]]] = {}
        self.finished_tests: dict[str, set[str]] = {}
        self.panicked_packages: set[str] = set()

    def run_command(self, command: list[str]) -> ChildProcess:
        """Run `command`, print its output, and emit an event per package and one for the build."""
        child = ChildProcess(command)
        build_output = []
        for line in child:
            if self.is_quiet and ('"Output":"=== ' in line or '"Output":"--- PASS' in line):
                continue
            try:
                event = json.loads(line) if line.startswith('{"') else {}
            except ValueError:
                event = {}
            text = event.get("Output", "") if event else line
            if "Package" in event:
                self.handle_event(event)
            else:
                build_output.append(text)
            if self.is_raw or (text and (self.is_verbose or "Test" not in event)):
                write_stdout(line if self.is_raw else text)
        self.session.emit_event(event="build", cwd=os.getcwd(), output="".join(build_output))
        return child

    def handle_event(self, event: dict[str, Any]) -> None:
        """Update the state of a package from one `go test -json` event."""
        package, test, action = event["Package"], event.get("Test", ""), event["Action"]
        running = self.running_tests.setdefault(package, {})
        if action == "run":
            running[test] = []
        elif action == "output":
            lines = running.setdefault(test if test in running else "", [])
            if len(lines) < MAX_OUTPUT_LINE_COUNT and not event["Output"].startswith("=== "):
                lines.append(event["Output"])
        elif action in ("pass", "fail", "skip") and test:
            self.finish_test(package, test, action)
        elif action in ("pass", "fail", "skip"):
            self.finish_package(package, action, event.get("FailedBuild", ""))

    def finish_test(self, package: str, test: str, action: str) -> None:
        """Record the result of `test`, and whether it panicked."""
        output = "".join(self.running_tests[package].pop(test, ()))
        self.results.setdefault(package, []).append(
            [test, action, "" if action == "pass" else output]
        )
        self.finished_tests.setdefault(package, set()).add(test.partition("/")[0])
        if action == "fail" and self.is_quiet:
            write_stdout(output)
        if action == "fail" and re.search(r"^panic: (?!test timed out)", output, re.MULTILINE):
            self.panicked_packages.add(package)

    def finish_package(self, package: str, action: str, failed_build: str) -> None:
        """Emit the results of `package`."""
        running = self.running_tests[package]
        output = "".join(running.pop("", ()))
        for test, lines in list(running.items()):
            # A panic in a goroutine leaves its test without a verdict of its own.
            if any(re.match(r"panic: (?!test timed out)", line) for line in lines):
                self.finish_test(package, test, "fail")
        unfinished = [] if package in self.panicked_packages else list(running)
        del self.running_tests[package]
        self.session.emit_event(
            event="package",
            package=package,
            cwd=os.getcwd(),
            failed=action == "fail",
            culprit=failed_build.partition(" ")[0],
            output=output,
            tests=self.results.pop(package, []),
            unfinished=[name for name in unfinished if not name.startswith("Benchmark")],
        )
