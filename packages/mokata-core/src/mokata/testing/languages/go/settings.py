"""The test settings of Go."""

from collections.abc import Iterator

from mokata.testing.analysis.setting_values import RunnerSetting, SettingsReaders


def parse_go_mod_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield one constant setting: a new go.mod excludes its directory from `go test ./...`."""
    yield RunnerSetting("module", "its own")


GO_SETTINGS_READERS = SettingsReaders({r"go\.mod": parse_go_mod_settings})
