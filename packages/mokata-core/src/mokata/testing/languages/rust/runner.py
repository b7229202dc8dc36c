"""Run `cargo test`."""

import os

from mokata.testing.runner.environment import RunnerEnvironment
from mokata.testing.runner.interface import ProjectDirectory, ShimmedRunner
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.sources import ProjectSources
lazy from mokata.testing.languages.rust import events


class CargoRunner(ShimmedRunner):
    probed_command_pattern = "cargo test"
    event_extension = "cargo"

    def detect_command(self, directory: ProjectDirectory) -> str:
        if "[workspace]" in directory.read_text("Cargo.toml"):
            return "cargo test --workspace"
        return "cargo test" if directory.has_any("Cargo.toml") else ""

    def isolate_replay(self, environment: RunnerEnvironment, sources: ProjectSources) -> None:
        # Cargo trusts file times, so a target directory shared by two trees serves stale builds.
        for name in ("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"):
            environment.variables[name] = os.path.join(environment.temp_directory, "target")

    def parse_events(self, text: str, sources: ProjectSources, state: ParseState) -> None:
        events.parse_cargo_events(text, sources, state)
