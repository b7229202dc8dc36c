"""The test settings of Cargo."""

import tomllib
from collections.abc import Iterator

from mokata.testing.analysis.setting_values import (
    RunnerSetting,
    SettingsReaders,
    build_json_setting,
    get_list_or_empty,
    get_nested_table,
    parse_lines_as_setting,
)


def parse_cargo_toml_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the Cargo.toml settings that affect which tests run, and their checks."""
    document = tomllib.loads(text)
    for kind in ("lib", "package"):
        yield from _iter_target_flags(kind, get_nested_table(document, kind))
    for target in map(get_nested_table, get_list_or_empty(document.get("bin"))):
        yield from _iter_target_flags(f"bin.{target.get('name')}", target)
    for target in map(get_nested_table, get_list_or_empty(document.get("test"))):
        label = f"test.{target.get('name')}"
        yield from _iter_target_flags(label, target, "required-features")
        if "path" in target:
            yield build_json_setting(f"{label}.path", target["path"], is_safe_to_add=True)
    yield from _iter_workspace_settings(get_nested_table(document, "workspace"))
    for profile in ("dev", "test"):
        for key, value in get_nested_table(document, "profile", profile).items():
            if key in ("debug-assertions", "overflow-checks"):
                yield build_json_setting(f"profile.{profile}.{key}", value)


def _iter_target_flags(
    label: str, target: dict[str, object], *extra_keys: str
) -> Iterator[RunnerSetting]:
    """Yield the keys that can disable a Cargo target's tests."""
    for key in ("test", "doctest", "harness", "autotests", *extra_keys):
        if target.get(key, True) is not True:
            yield build_json_setting(f"{label}.{key}", target[key])


def _iter_workspace_settings(workspace: dict[str, object]) -> Iterator[RunnerSetting]:
    for member in get_list_or_empty(workspace.get("members")):
        yield build_json_setting(f"member {member}", True, is_safe_to_add=True)
    for key in ("default-members", "exclude"):
        if key in workspace:
            yield build_json_setting(key, workspace[key])


def parse_cargo_config_settings(text: str) -> Iterator[RunnerSetting]:
    """Yield the target runners and rustflags of .cargo/config.toml."""
    document = tomllib.loads(text)
    for name in get_nested_table(document, "target"):
        if runner := get_nested_table(document, "target", name).get("runner"):
            yield build_json_setting(f"target.{name}.runner", runner)
    if flags := get_nested_table(document, "build").get("rustflags"):
        yield build_json_setting("build.rustflags", flags)


RUST_SETTINGS_READERS = SettingsReaders(
    {
        r"cargo\.toml": parse_cargo_toml_settings,
        r"config(\.toml)?": parse_cargo_config_settings,
        r"nextest\.toml": parse_lines_as_setting,
    }
)
