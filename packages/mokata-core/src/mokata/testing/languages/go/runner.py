"""Run `go test`."""

from mokata.testing.runner.interface import ProjectDirectory, ShimmedRunner
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.sources import ProjectSources
lazy from mokata.testing.languages.go import events


class GoRunner(ShimmedRunner):
    probed_command_pattern = "go test"
    event_extension = "go"
    path_variables = ("GOWORK",)
    filter_options = frozendict(GOFLAGS=r"--?(test\.)?(run|skip|short)")

    def detect_command(self, directory: ProjectDirectory) -> str:
        return "go test ./..." if directory.has_any("go.mod") else ""

    def parse_events(self, text: str, sources: ProjectSources, state: ParseState) -> None:
        events.parse_go_events(text, sources, state)
