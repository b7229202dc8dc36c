"""Run `cargo test` with JSON messages from the compiler, and report all that it prints."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from .session import ProbeSession
from .tools import ChildProcess, split_arguments, write_stdout

# These hide the lines that name each test, or mix other output into them.
DROPPED_FLAG_PATTERN = re.compile(
    r"(-q|--quiet|-v+|--verbose|--no-?capture|--(no-)?fail-fast)$|--(message-)?format|--color"
)
DROPPED_VALUE_OPTIONS = {"--message-format", "--format", "--color"}
TARGET_OPTIONS = {"-p", "--package", "--exclude", "--test", "--bin", "--example", "--bench"}
TARGET_FLAG_PATTERN = re.compile(
    r"--(workspace|all|lib|bins|tests|doc|all-targets|examples|benches)$"
)
VALUE_OPTIONS = TARGET_OPTIONS | {
    *("-F", "--features", "--target", "--profile", "--manifest-path", "--target-dir"),
    *("-j", "--jobs", "--config", "-Z", "--skip", "--test-threads"),
}


def run_tests(command: list[str], arguments: list[str], session: ProbeSession) -> int:
    """Run `cargo test` with `arguments`, and return its exit code."""
    os.environ.update(CARGO_TERM_QUIET="false", CARGO_TERM_COLOR="never")
    os.environ.update(CARGO_TERM_VERBOSE="false", CARGO_TERM_PROGRESS_WHEN="never")
    os.environ.pop("RUST_TEST_NOCAPTURE", None)
    command = remove_options(command, DROPPED_FLAG_PATTERN, DROPPED_VALUE_OPTIONS)
    options, binary_arguments = split_arguments(
        remove_options(arguments, DROPPED_FLAG_PATTERN, DROPPED_VALUE_OPTIONS), "--"
    )
    filter_names = extract_filters(options) + extract_filters(
        binary_arguments
    ) or list_selected_names(session)
    binary_arguments = [
        "--",
        *filter_names,
        *(argument for argument in binary_arguments[1:] if argument not in filter_names),
    ]
    options = [argument for argument in options if argument not in extract_filters(options)]
    test_command = [*command, "test", "--no-fail-fast", "--message-format=json"]
    messages, exit_code = run_cargo([*test_command, *options, *binary_arguments], session)
    if {"reason": "build-finished", "success": False} in messages:
        # One target that does not compile stops them all, so find those that do.
        build_options = [argument for argument in options if argument not in ("--doc", "--no-run")]
        build_command = [
            *command,
            "build",
            "--keep-going",
            "--message-format=json",
            "--tests",
            *build_options,
        ]
        common_options = remove_options(options, TARGET_FLAG_PATTERN, TARGET_OPTIONS)
        for target_options in list_built_targets(
            run_cargo(build_command, session, quiet=True)[0], options
        ):
            run_cargo([*test_command, *common_options, *target_options, *binary_arguments], session)
    return exit_code


def remove_options(
    arguments: list[str], flag_pattern: re.Pattern[str], value_options: set[str]
) -> list[str]:
    """Remove the flags that match `flag_pattern`, and `value_options` with their values."""
    return [
        argument
        for previous, argument in zip(["", *arguments], arguments)
        if previous not in value_options
        and argument.partition("=")[0] not in value_options
        and not flag_pattern.match(argument)
    ]


def extract_filters(arguments: list[str]) -> list[str]:
    """Return the positional `arguments`, which are test name filters."""
    return remove_options(arguments, re.compile("-"), VALUE_OPTIONS)


def list_selected_names(session: ProbeSession) -> list[str]:
    """A filter matches any part of a test's path, so the name within its file is sufficient."""
    names = [name for names in session.selection.values() for name in names]
    are_plain_names = all(re.fullmatch(r"[\w:]+", name) for name in names)
    return sorted(set(names)) if are_plain_names else []


def run_cargo(
    command: list[str], session: ProbeSession, quiet: bool = False
) -> tuple[list[dict[str, Any]], int]:
    """Run `command`, emit its event, and return its JSON messages and exit code."""
    child, messages, output_lines = ChildProcess(command), [], []
    for line in child:
        text = line
        try:
            message = json.loads(line) if line.startswith('{"reason":') else None
        except ValueError:
            message = None
        if message:
            messages.append(message)
            text = message.get("message", {}).get("rendered") or ""
        else:
            output_lines.append(line)
        if not quiet:
            write_stdout(text)
    session.emit_event(
        event="cargo", cwd=os.getcwd(), messages=messages, output="".join(output_lines)
    )
    return messages, child.exit_code


def list_built_targets(messages: list[dict[str, Any]], options: list[str]) -> list[list[str]]:
    """Return the options that run the targets that were built, one list per invocation."""
    targets: dict[str, list[str]] = {}
    doctest_options = []
    is_narrowed = any(
        argument in options for argument in ("--lib", "--tests", "--all-targets", "--test")
    )
    for message in messages:
        if message["reason"] == "compiler-artifact" and message["profile"]["test"]:
            target, package = message["target"], message["package_id"]
            kind = target["kind"][0]
            is_named = kind in ("test", "bin", "example", "bench")
            targets.setdefault(package, []).extend(
                [f"--{kind}", target["name"]] if is_named else ["--lib"]
            )
            if target.get("doctest") and not is_narrowed:
                doctest_options.append(["-p", package, "--doc"])
    return [["-p", package, *selection] for package, selection in targets.items()] + doctest_options
