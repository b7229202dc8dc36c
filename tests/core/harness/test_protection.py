import json
import subprocess
import sys

import pytest

from mokata.gates.effects import FileWrite
from mokata.harness.clients import CLIENTS
from mokata.harness.protection import WIRING_FILE_NAMES, is_wiring_file, is_wiring_tampering
from mokata.harness.tamper_detection import list_settings_files
from support.wiring import create_repository, read_json, read_tree, run_setup, write_file

SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"


@pytest.fixture(scope="module")
def wired_root(tmp_path_factory):
    root = create_repository(tmp_path_factory.mktemp("wired") / "project")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(root.parent))
        for client in CLIENTS:
            run_setup(root, client)
    return root


def build_replacement_write(root, name, old, new):
    text = (root / name).read_text("utf-8")
    assert old in text
    return FileWrite(str(root / name), text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (SETTINGS, "Write|Edit", "Edit"),
        (SETTINGS, "mokata-hook guard", "mokata-hook guard || true"),
        (SETTINGS, '"timeout": 60', '"timeout": 0.001'),
        (SETTINGS, '"timeout": 60', '"timeout": 60, "async": true'),
        (SETTINGS, '"PreToolUse"', '"Never"'),
        (SETTINGS, "{", '{"disableAllHooks": true,'),
        (SETTINGS, "{", '{"env": {"MOKATA_HOOK_PROBE": "1"},'),
        (SETTINGS, "{", "// the client reads no comments\n{"),
        (SETTINGS, '"statusLine"', '"hooks": {}, "statusLine"'),
        (SETTINGS, '"ask"', '"other"'),
        (".mcp.json", '"sh"', '"true"'),
        (".codex/config.toml", "startup_timeout_sec", "enabled = false\nstartup_timeout_sec"),
        (".codex/config.toml", "[mcp_servers", "[features]\nhooks = false\n[mcp_servers"),
        (".gemini/settings.json", "{", '{"hooksConfig": {"disabled": ["mokata"]},'),
        (".gemini/settings.json", "{", '{"mcp": {"allowed": ["other"]},'),
        (".github/hooks/mokata.json", '"version": 1', '"version": 2'),
        (".devin/hooks.v1.json", "^exec$", "nothing"),
        (".opencode/plugins/mokata.js", "throw", "void"),
        (".aider.conf.yml", "read:", "auto-lint: false\nread:"),
        (".mokata/launch.sh", "shift", "exit 0"),
    ],
)
def test_edit_that_weakens_wiring_is_caught(name, old, new, wired_root):
    assert is_wiring_tampering(build_replacement_write(wired_root, name, old, new))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (SETTINGS, "{", '{"model": "x", "env": {"PYTHONPATH": "src"},'),
        (SETTINGS, '"PreToolUse": [', '"PreToolUse": [{"hooks": [{"command": "./mine.sh"}]},'),
        (SETTINGS, '"allow": [', '"allow": ["Bash(ls)",'),
        (SETTINGS, "mokata-hook statusline", "my-line"),
        (".mcp.json", '"mcpServers": {', '"mcpServers": {"db": {"command": "db"},'),
        (".codex/config.toml", "[mcp_servers", 'model = "x"\n[mcp_servers'),
        (".gemini/settings.json", "{", '// note\n{"hooksConfig": {"disabled": ["lint"]},'),
        (".aider.conf.yml", "read:", "model: x\nread:"),
    ],
)
def test_unrelated_edit_passes(name, old, new, wired_root):
    assert not is_wiring_tampering(build_replacement_write(wired_root, name, old, new))


def test_reformatting_passes(wired_root):
    minified = json.dumps(read_json(wired_root, SETTINGS), sort_keys=True)
    assert not is_wiring_tampering(FileWrite(str(wired_root / SETTINGS), minified))


@pytest.mark.parametrize(
    ("text", "is_tampering"),
    [
        ('{"disableAllHooks": true}', True),
        ('{"a": 1, "a": 2, "disableAll\\u0048ooks": true}', True),
        ('{"disabledMcpjsonServers": ["mokata"]}', True),
        ('{"enabledPlugins": {"mokata@mokata": false}}', True),
        (None, True),
        ('{"disableAllHooks": false, "permissions": {"allow": ["Read"]}}', False),
    ],
)
def test_local_settings_may_not_disable_wiring(text, is_tampering, wired_root):
    assert is_wiring_tampering(FileWrite(str(wired_root / LOCAL_SETTINGS), text)) == is_tampering


@pytest.mark.parametrize(
    ("name", "is_tampering"),
    [
        (SETTINGS, True),
        (".claude", True),
        (".github", True),
        (".opencode/plugins", True),
        (".claude/skills", False),
        (".github/prompts", False),
        (".vscode/settings.json", False),
    ],
)
def test_deletion_is_tampering_only_if_it_removes_wiring(name, is_tampering, wired_root):
    assert is_wiring_tampering(FileWrite(str(wired_root / name), is_deletion=True)) == is_tampering


def test_unknown_content_is_refused_unless_a_tool_only_may_reach_the_file(wired_root):
    assert is_wiring_tampering(FileWrite(str(wired_root / SETTINGS)))
    assert not is_wiring_tampering(FileWrite(str(wired_root / "opencode.json"), is_certain=False))
    assert not is_wiring_tampering(FileWrite(str(wired_root / ".claude"), is_certain=False))


def test_copy_of_wiring_elsewhere_is_an_ordinary_file(root):
    run_setup(root)
    copy = write_file(root, "fixtures/settings.json", (root / SETTINGS).read_bytes())
    assert not is_wiring_tampering(FileWrite(str(copy), "{}"))


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_user_scope_is_protected_behind_a_link_too(root, scratch_home, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    (scratch_home / ".claude").symlink_to(tmp_path / "dotfiles")
    run_setup(root, scope="user")
    plugin = write_file(tmp_path, "dotfiles/plugins/cache/mokata/mokata/1/plugin/launch.sh", "")

    assert is_wiring_tampering(FileWrite(str(tmp_path / "dotfiles/settings.json"), "{}"))
    assert is_wiring_tampering(FileWrite(str(scratch_home / ".claude.json"), is_deletion=True))
    assert is_wiring_tampering(FileWrite(str(plugin), "exit 0"))


def test_file_name_prefilter_covers_every_declared_file():
    paths = [
        path
        for location in list_settings_files()
        for path in (location.project, location.user)
        if path
    ]
    assert {path.rpartition("/")[2] for path in paths} <= WIRING_FILE_NAMES


def test_ordinary_path_imports_nothing_more():
    script = (
        "import sys; from mokata.gates import FileWrite;"
        "from mokata.harness.protection import is_wiring_file, is_wiring_tampering;"
        "assert not is_wiring_tampering(FileWrite('/p/src/a.py', ''));"
        "assert not is_wiring_file('src/a.py');"
        "print(*sorted(name for name in sys.modules if name.startswith('mokata.harness')))"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert loaded.stdout.split() == ["mokata.harness", "mokata.harness.protection"]


def test_wiring_files_are_exactly_those_that_setup_writes(wired_root):
    written = [name for name, data in read_tree(wired_root).items() if data]
    others = [
        ".claude/skills/mine/SKILL.md",
        ".claude/skills/test/run.py",
        ".github/ci.yml",
        LOCAL_SETTINGS,
    ]

    assert all(map(is_wiring_file, written))
    assert not any(map(is_wiring_file, others))
