"""Setup preserves the user's files, and unsetup restores them."""

import json
import sys
import tomllib

import pytest

from mokata.errors import MokataError
from mokata.govern.change import ReceiptStatus
from mokata.harness.clients import CLIENTS
from support.wiring import commit_all, read_json, read_tree, run_setup, run_unsetup, write_file

USER_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit.sh"}]}
SETTINGS = ".claude/settings.json"
CODEX_CONFIG = ".codex/config.toml"
FILES = [
    ("claude", SETTINGS, json.dumps({"hooks": {"PreToolUse": [USER_HOOK]}, "model": "é"})),
    ("claude", SETTINGS, '\ufeff{\r\n    "permissions": {"allow": ["Read"]}\r\n}\r\n'),
    ("claude", SETTINGS, '{"hooks": { }, "permissions": {"allow": [], "ask": [\n]}}'),
    ("claude", SETTINGS, '{"permissions": {"allow": ["mcp__mokata__status"]}, "hooks": null}'),
    ("claude", SETTINGS, "{}"),
    ("claude", SETTINGS, ""),
    ("claude", ".mcp.json", '{\n\t"mcpServers": {\n\t\t"db": {"command": "db", "n": 1.50}\n\t}\n}'),
    ("gemini", ".gemini/settings.json", '// mine\n{\n  "theme": "dark" // nice\n}\n'),
    ("opencode", "opencode.jsonc", '{\n  /* mine */\n  "permission": "allow",\n}\n'),
    ("cursor", ".cursor/hooks.json", '{"version": 1}'),
    ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "x"}]}}'),
    ("windsurf", ".devin/hooks.json", '{"hooks": {"pre_write_code": [{"command": "x"}]}}'),
    (
        "codex",
        CODEX_CONFIG,
        '# mine\nmodel = "m"  # why\n\n[mcp_servers.db]\ncommand = "db"\n# end\n',
    ),
    ("codex", CODEX_CONFIG, 'model = "m"\r\n[features]\r\nx = true'),
    ("codex", CODEX_CONFIG, 'mcp_servers = { db = { command = "db" } }  # inline\n'),
    ("codex", CODEX_CONFIG, 'mcp_servers.db.command = "db"\n'),
    ("aider", ".aider.conf.yml", "# mine\nmodel: m"),
    ("aider", ".aider.conf.yml", "read: CONVENTIONS.md  # ours\n"),
    ("aider", ".aider.conf.yml", "read: [A.md, B.md]\n"),
    ("aider", ".aider.conf.yml", "read:\n  - A.md\nmodel: m\n"),
]


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("client", CLIENTS)
def test_setup_is_idempotent_and_unsetup_leaves_nothing(client, scope, root, scratch_home):
    before = read_tree(root), read_tree(scratch_home, exclude=())

    assert run_setup(root, client, scope).status is ReceiptStatus.COMMITTED
    assert (read_tree(root) != before[0]) == (scope == "project")
    assert (read_tree(scratch_home) != before[1]) == (scope == "user")
    assert run_setup(root, client, scope).status is ReceiptStatus.UNCHANGED

    assert run_unsetup(root, client, scope).status is ReceiptStatus.COMMITTED
    assert (read_tree(root), read_tree(scratch_home, exclude=())) == before
    assert not (root / ".mokata/launch.sh").exists()
    assert (root / ".mokata/manifest.json").exists()
    assert run_unsetup(root, client, scope).status is ReceiptStatus.UNCHANGED


@pytest.mark.parametrize(("client", "name", "text"), FILES)
def test_users_file_is_restored_byte_for_byte(client, name, text, root):
    file = write_file(root, name, text)

    run_setup(root, client)
    wired_text = file.read_bytes()
    assert b"mokata-" in wired_text
    assert wired_text.count(b"\r\n") in (0, wired_text.count(b"\n"))
    assert run_setup(root, client).status is ReceiptStatus.UNCHANGED

    run_unsetup(root, client)
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("text", "wired_text"),
    [
        ("read: A.md  # ours\n", 'read: [A.md, ".aider/mokata"]  # ours\n'),
        ("read: [A.md, B.md]\n", 'read: [A.md, B.md, ".aider/mokata"]\n'),
        ("read:\n- A.md\n", 'read:\n- ".aider/mokata"  # mokata\n- A.md\n'),
    ],
)
def test_aider_prompts_are_added_to_its_existing_read_list(text, wired_text, root):
    file = write_file(root, ".aider.conf.yml", text)
    run_setup(root, "aider")
    assert file.read_text().startswith(wired_text)


def test_aiders_own_linter_is_not_displaced(root):
    file = write_file(root, ".aider.conf.yml", "lint-cmd:\n  - 'python: ruff check'\n")
    assert "check-files" in run_setup(root, "aider").preview
    assert "check-files" not in file.read_text()


def test_what_the_user_adds_after_setup_survives_unsetup(root):
    write_file(root, SETTINGS, '{"hooks": {}}')
    run_setup(root)
    settings = read_json(root, SETTINGS)
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    settings["hooks"]["PreToolUse"].append(USER_HOOK)
    settings["permissions"]["allow"].append("mcp__mokata__test_run")
    write_file(root, SETTINGS, settings)
    assert run_setup(root).status is ReceiptStatus.UNCHANGED

    run_unsetup(root)

    assert read_json(root, SETTINGS) == {
        "hooks": {
            "PreToolUse": [USER_HOOK],
            "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        },
        "permissions": {"allow": ["mcp__mokata__test_run"]},
    }


def test_toml_that_follows_our_table_keeps_its_comments(root):
    file = write_file(root, CODEX_CONFIG, 'model = "m"\n')
    run_setup(root, "codex")
    appended = '\n# about db\n[mcp_servers.db]\ncommand = "db"\n'
    file.write_text(file.read_text().replace("= 30", "= 90") + appended)
    assert run_setup(root, "codex").status is ReceiptStatus.UNCHANGED

    run_unsetup(root, "codex")

    assert tomllib.loads(file.read_text()) == {
        "model": "m",
        "mcp_servers": {"db": {"command": "db"}},
    }
    assert file.read_text().endswith(appended)


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("claude", SETTINGS, '{"hooks": '),
        ("claude", SETTINGS, '{"hooks": []}'),
        ("claude", SETTINGS, '{"permissions": {"allow": "all"}}'),
        ("claude", ".mcp.json", "{}".encode("utf-16")),
        ("claude", ".claude", "a file"),
        ("codex", CODEX_CONFIG, "model = "),
        ("opencode", ".opencode/plugins/mokata.js", "export const Mine = 1"),
        ("aider", ".aider.conf.yml", "{model: m}"),
    ],
)
def test_file_that_cannot_be_edited_is_named_and_nothing_is_written(client, name, content, root):
    write_file(root, name, content)
    before = read_tree(root, exclude=[".git"])

    with pytest.raises(MokataError, match=name):
        run_setup(root, client)

    assert read_tree(root, exclude=[".git"]) == before


def test_another_clients_broken_file_does_not_stop_unsetup(root):
    run_setup(root)
    write_file(root, ".gemini/settings.json", "{oops")
    assert run_unsetup(root).status is ReceiptStatus.COMMITTED


@pytest.mark.parametrize("location", ["project", "home"])
def test_users_own_status_line_is_preserved(location, root, scratch_home):
    user_status_line = {"type": "command", "command": "my-line | cut -c-80"}
    write_file(
        root if location == "project" else scratch_home, SETTINGS, {"statusLine": user_status_line}
    )

    assert "status line stays" in run_setup(root).preview

    assert read_json(root, SETTINGS).get("statusLine") == (
        user_status_line if location == "project" else None
    )


def test_users_own_server_and_hook_that_reference_mokata_are_preserved(root):
    servers = {"mcpServers": {"mokata": {"command": "docker", "args": ["run", "mokata-mcp"]}}}
    hook = {"hooks": [{"type": "command", "command": "mokata-hook secret-guard && ./more.sh"}]}
    write_file(root, ".mcp.json", servers)
    write_file(root, SETTINGS, {"hooks": {"Stop": [hook]}})
    before = read_tree(root)

    assert "your own MCP server" in run_setup(root).preview
    assert read_json(root, ".mcp.json") == servers
    assert hook in read_json(root, SETTINGS)["hooks"]["Stop"]

    run_unsetup(root)
    assert read_tree(root) == before


def test_wiring_with_absolute_paths_is_replaced_and_the_servers_environment_kept(root):
    old = {"type": "command", "command": "/old/bin/mokata-hook", "args": ["dirty-track"]}
    write_file(
        root, SETTINGS, {"hooks": {"PreCompact": [{"hooks": [old]}], "Stop": [{"hooks": [old]}]}}
    )
    server = {"command": "/old/bin/mokata-mcp", "args": [], "env": {"DSN": "x"}}
    write_file(root, ".mcp.json", {"mcpServers": {"mokata": server}})

    run_setup(root)

    assert not any(b"/old/" in (content or b"") for content in read_tree(root).values())
    assert len(read_json(root, SETTINGS)["hooks"]["Stop"]) == 1
    assert read_json(root, ".mcp.json")["mcpServers"]["mokata"]["env"] == {"DSN": "x"}


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_symlink_and_file_mode_are_preserved_and_content_is_not_copied(
    root, scratch_home, tmp_path
):
    text = '{"token": "private-words", "mcpServers": {}}'
    target = write_file(tmp_path, "dotfiles/claude.json", text)
    target.chmod(0o600)
    (scratch_home / ".claude.json").symlink_to(target)

    run_setup(root, scope="user")
    assert "mokata" in read_json(tmp_path, "dotfiles/claude.json")["mcpServers"]
    matching_files = [n for n, c in read_tree(scratch_home).items() if c and b"private-words" in c]
    assert matching_files == [".claude.json"]

    run_unsetup(root, scope="user")
    assert (scratch_home / ".claude.json").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == (text, 0o600)


def test_shared_file_is_removed_with_the_last_client(root):
    for client in ("claude", "copilot", "codex"):
        run_setup(root, client)

    run_unsetup(root, "copilot")
    assert (
        run_setup(root, "claude").status
        is run_setup(root, "codex").status
        is ReceiptStatus.UNCHANGED
    )

    run_unsetup(root, "claude")
    assert not (root / ".mcp.json").exists()
    run_unsetup(root, "codex")
    assert read_tree(root) == {}


def test_committed_wiring_holds_no_absolute_path(root, scratch_home):
    for client in CLIENTS:
        run_setup(root, client)
    commit_all(root)

    committed = read_tree(root, exclude=[".git", "temp_local"])

    for directory in (root, scratch_home, sys.prefix):
        assert not [
            name for name, data in committed.items() if str(directory).encode() in (data or b"")
        ]


def test_user_scope_respects_a_clients_config_directory_variable(root, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    run_setup(root, scope="user")
    assert {"settings.json", ".claude.json", "skills"} <= read_tree(tmp_path / "claude").keys()
