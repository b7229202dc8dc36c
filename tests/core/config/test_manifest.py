import json

import pytest

from mokata.config.edit import get_config_value, set_config_value
from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile, build_manifest
from mokata.config.routing import resolve_route
from mokata.config.stack import validate_manifest
from mokata.errors import InvalidInputError
from support.reference import get_reference_file

STANDARD = build_manifest(Profile.STANDARD)


@pytest.mark.parametrize("profile", Profile)
def test_each_profile_is_the_stack_that_the_reference_writes(profile):
    expected = Manifest.parse(get_reference_file(f"manifests/{profile}.json").read_text())
    assert validate_manifest(build_manifest(profile)) == validate_manifest(expected)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ('"manifest_version": 1', '"manifest_version": 2', "manifest_version"),
        ('"profile": "standard"', '"profile": ""', "profile"),
        ('"enabled": true', '"enabled": "yes"', "layers.engine.enabled"),
        ('["sqlite"]', '["sqlit"]', "capabilities.memory_store.fallback"),
        ('["sqlite"]', "[]", "capabilities.memory_store.fallback"),
        ('"layer": "memory"', '"layer": "brain"', "capabilities.memory_store.layer"),
        ('"kind": "cli"', '"kind": "shell"', "tools.ripgrep.kind"),
        (', "name": "rg"', "", "tools.ripgrep.detect.name"),
        ('"settings": {}', '"settings": []', "settings"),
        ('"settings": {}', '"settings": {"trust": {"mcp": "yolo"}}', "settings.trust.mcp"),
        ('"settings": {}', '"settings": {"paths": {"tests": []}}', "settings.paths.tests"),
    ],
)
def test_an_invalid_manifest_names_the_key_and_a_fix(old, new, key):
    with pytest.raises(InvalidInputError) as raised:
        validate_manifest(Manifest.parse(json.dumps(STANDARD.data).replace(old, new, 1)))
    assert f"`{key}`" in raised.value.cause
    assert raised.value.fix


def test_unknown_settings_are_kept_but_cannot_be_set():
    manifest = Manifest({**STANDARD.data, "extra": 1, "settings": {"events": {"enabled": False}}})
    changed = set_config_value(manifest, "settings.gates.require_run", "On")
    assert changed.data["settings"] == {
        "events": {"enabled": False},
        "gates": {"require_run": True},
    }
    assert changed.data["extra"] == 1
    with pytest.raises(InvalidInputError, match="is not a key"):
        set_config_value(manifest, "settings.events.enabled", "true")
    with pytest.raises(InvalidInputError, match=r"Did you mean `settings\.baseline\.test_command`"):
        set_config_value(manifest, "settings.baseline.testcommand", "pytest")


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("settings.baseline.test_command", "true", "true"),
        ("settings.baseline.test_commands.apps/web.v2", "npm test", "npm test"),
        ("settings.baseline.timeout_seconds", "30", 30),
        ("settings.paths.generated", "gen/*, api/*.py", ["gen/*", "api/*.py"]),
        ("tools.postgres.config.dsn_env", "TEAM_DSN", "TEAM_DSN"),
        ("layers.memory.enabled", "false", False),
    ],
)
def test_a_value_is_parsed_as_the_type_of_its_key(key, text, value):
    assert get_config_value(set_config_value(STANDARD, key, text), key) == value


def test_routing_skips_absent_and_disabled_tools(tmp_path):
    def resolve(manifest):
        return resolve_route(validate_manifest(manifest), "code_graph", str(tmp_path))

    without_ripgrep = set_config_value(STANDARD, "tools.ripgrep.enabled", "false")
    assert resolve(without_ripgrep).tool == "grep"
    assert resolve(without_ripgrep).reason == "ast is absent, ripgrep is disabled"
    (tmp_path / "app.py").touch()
    assert (resolve(STANDARD).tool, resolve(STANDARD).is_degraded) == ("ast", False)
    assert resolve(set_config_value(STANDARD, "layers.knowledge.enabled", "false")).tool is None
