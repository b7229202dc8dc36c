"""The interface of a test runner. `mokata.testing.registry` lists the implementations."""

import os
import re
from collections.abc import Iterable
from enum import IntEnum, auto

from mokata.testing.runner import shims
from mokata.testing.runner.environment import SHIM_COMMAND, RunnerEnvironment
from mokata.testing.runner.job import RunnerJob, SelectorSet
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.sources import (
    ProjectSources,
    get_subpath,
    iter_source_entries,
    read_source_text,
)


class Confidence(IntEnum):
    """The basis of a detected test command, weakest first."""

    NONE = auto()
    SOURCE_FILES = auto()
    MANIFEST_WITHOUT_RUNNER = auto()
    MAKE_TARGET = auto()
    TEST_FILES = auto()
    LIKELY = auto()
    MANIFEST = auto()
    MANIFEST_AND_TESTS = auto()


class ProjectDirectory:
    """Read access to the files under a project `root`, for command detection."""

    def __init__(self, root: str) -> None:
        self.root = root

    def has_any(self, *names: str) -> bool:
        """Return whether any of the relative paths in `names` exists."""
        return any(os.path.exists(os.path.join(self.root, name)) for name in names)

    def read_text(self, name: str) -> str:
        """Return the text of the file `name`, or "" if it is unreadable."""
        return read_source_text(os.path.join(self.root, name))

    def list_files(self, *suffixes: str) -> list[str]:
        """Return the sorted relative paths that end in one of `suffixes`."""
        return sorted(
            get_subpath(entry.path, self.root) for entry in iter_source_entries(self.root, suffixes)
        )


class TestRunner:
    """A family of test tools that share a probe format. Every method is optional."""

    probed_command_pattern = ""
    """A regex for the commands whose results a probe reports."""
    other_command_pattern = ""
    """A regex for the other commands that run tests."""
    event_extension = ""
    """Of the files that the probe writes."""
    path_variables: tuple[str, ...] = ()
    """Environment variables that point at project code, which a replay redirects."""
    filter_variables: tuple[str, ...] = ()
    """Environment variables that can select tests, which only the approved command may do."""
    filter_options: frozendict[str, str] = frozendict()
    """By environment variable, a regex for the options in it that select tests."""
    fallback_report = ""
    """The JUnit report that the tool writes to the temp directory if the probe does not load."""
    install_commands: frozendict[str, tuple[str, ...]] = frozendict()
    """By program, the subcommands that a replay skips because they modify shared environments."""

    def rate_project(self, directory: ProjectDirectory) -> Confidence:
        """Return the confidence that the project uses this runner."""
        return Confidence.MANIFEST if self.detect_command(directory) else Confidence.NONE

    def detect_command(self, directory: ProjectDirectory) -> str:
        """Return the project's test command, or ""."""
        return ""

    def prepare_environment(self, environment: RunnerEnvironment) -> None:
        """Install the probe through environment variables and shims."""

    def configure_run(
        self, environment: RunnerEnvironment, sources: ProjectSources, selection: SelectorSet
    ) -> None:
        """Set the options that depend on the project's files or on `selection`."""

    def isolate_replay(self, environment: RunnerEnvironment, sources: ProjectSources) -> None:
        """Keep a replay from reading or modifying the real project's code and build output."""

    def clear_caches(
        self, environment: RunnerEnvironment, sources: ProjectSources, reports: Iterable[str]
    ) -> None:
        """Remove stale build output. `reports` are the XML files that precede the run."""

    def adapt_command(self, text: str, job: RunnerJob) -> str:
        """Rewrite an unquoted part of the test command so that it cannot bypass the probe."""
        return text

    def parse_events(self, text: str, sources: ProjectSources, state: ParseState) -> None:
        """Add the results in `text`, the content of one probe file, to `state`."""

    def parse_output(self, output: str, sources: ProjectSources, state: ParseState) -> None:
        """Add the results that appear only in the command's `output` to `state`."""

    def describe_problem(self, sources: ProjectSources, state: ParseState) -> str:
        """Return why the results in `state` are no evidence about the project, or ""."""
        return ""


class ShimmedRunner(TestRunner):
    """A runner whose probe wraps the program that `event_extension` names."""

    def prepare_environment(self, environment: RunnerEnvironment) -> None:
        if environment.find_program(program := self.event_extension):
            environment.add_shims(
                program, {program: shims.build_forwarding_script(*SHIM_COMMAND, program)}
            )

    def adapt_command(self, text: str, job: RunnerJob) -> str:
        by_path = rf"(?<![^\s;&(])[^\s;&(=]*/{self.event_extension}(?= test\b)"
        return re.sub(
            by_path, lambda match: f"{shims.quote_command(SHIM_COMMAND)} {match[0]}", text
        )
