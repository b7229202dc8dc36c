import re
from pathlib import Path

import pytest

from mokata.config.edit import get_config_value, set_config_value
from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile, build_manifest
from mokata.config.reference import DESIGN_CHECKS, SETTING_DESCRIPTIONS, describe_settings
from mokata.config.settings import SETTINGS, TRUST_KEYS
from mokata.config.unused_keys import find_unused_keys
from mokata.errors import InvalidInputError, MokataError

ROOT = Path(__file__).parents[3]
STANDARD = build_manifest(Profile.STANDARD)


@pytest.fixture(scope="module")
def source():
    return "".join(file.read_text("utf-8") for file in ROOT.glob("packages/*/src/**/*.py"))


def test_every_setting_is_read_somewhere(source):
    read = set(re.findall(r'(?:setting\(\s*|_enabled\(project, |key = .*)"([\w.]+)"', source))
    assert 'setting(f"memory.{mtype}")' in source
    read |= {"memory.persistent", "memory.decision", "memory.episodic"}
    assert set(SETTINGS) - read == set()


def test_the_names_under_a_setting_are_those_that_the_code_has(source):
    assert set(re.findall(r'Advice\(\s*"([\w-]+)"', source)) == set(DESIGN_CHECKS)
    tools = set(re.findall(r'(?m)^    tool = .*?"(\w+)"$', source))
    assert {*tools, "cli", "mcp", "api"} <= set(TRUST_KEYS)


def test_every_setting_is_described_in_one_line():
    assert SETTING_DESCRIPTIONS.keys() == SETTINGS.keys()
    assert all(len(setting.description) < 90 for setting in describe_settings(STANDARD))


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("settings.context.briefing_tokens", "199", "200 to 8000"),
        ("settings.context.turn_tokens", "-1", "0 to 2000"),
        ("settings.context.turn_top_k", "51", "1 to 50"),
        ("settings.mcp.test_timeout_seconds", "601", "to 600"),
        ("settings.baseline.timeout_seconds", "NaN", "to 86400"),
        ("settings.memory.embedder", "openai", "hashing, model2vec"),
        ("settings.team.backend", "cloud", "Use local"),
        ("settings.governance.karpathy.simplicty", "false", "`simplicity`"),
        ("settings.trust", '{"remembr": "read-only"}', "`remember`"),
        ("tools.sqlite.config.file", "m.db", "no effect"),
        ("tools.serena.config.timeout_seconds", "0", "positive"),
        ("tools.serena.enabled", "true", "reconfigure --add serena"),
        ("tools.grep.kind", "cli", "no effect"),
        ("tools.ripgrep.detect.name", "ag", "no effect"),
        ("tools.sqlite.detect.colour", "red", "not a key"),
        ("settings.gates.require_run", "maybe", "With that value, `settings.gates"),
        ("tools.sqlite.version", "3", "not a key"),
        ("layers.governance.enabled", "false", "No layer turns a gate off"),
        ("test_command", "pytest", "`settings.baseline.test_command`"),
        ("manifest_version", "null", "missing"),
    ],
)
def test_an_invalid_or_ineffective_value_is_refused(key, text, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)):
        set_config_value(STANDARD, key, text)


def test_null_removes_a_known_or_unknown_key_and_its_empty_parents():
    changed = set_config_value(STANDARD, "settings.trust.mcp", "read-only")
    assert set_config_value(changed, "settings.trust.mcp", "null").data == STANDARD.data
    assert set_config_value(STANDARD, "settings.python", "null").data == STANDARD.data
    mistyped = Manifest({**STANDARD.data, "settings": {"ux": {"statuslin": False}}})
    assert find_unused_keys(mistyped) == {
        "settings.ux.statuslin": "Did you mean `settings.ux.statusline`?"
    }
    assert set_config_value(mistyped, "settings.ux.statuslin", "null").data == STANDARD.data


def test_setting_the_profile_switches_it():
    assert set_config_value(STANDARD, "profile", "minimal").data["capabilities"] == {}


def test_reading_a_mistyped_setting_gets_a_suggestion():
    with pytest.raises(MokataError, match=r"Did you mean `settings\.gates\.require_run`"):
        get_config_value(STANDARD, "settings.gates.require-run")


def test_a_chain_may_name_a_known_tool_that_has_no_entry_yet():
    changed = set_config_value(STANDARD, "capabilities.code_graph.fallback", "serena,ast")
    assert get_config_value(changed, "tools.serena.enabled") is True
