"""The wired command lines, run by a shell whose PATH has no mokata."""

import json
import shutil
import subprocess
import sys

import pytest

from mokata.harness import launch_commands
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.plugin import render_plugin_files
from support.wiring import BARE_PATH, commit_all, read_json, run_setup, write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def install_stub_programs(directory):
    """Create programs that print their arguments, directory and input, and exit with 2."""
    for name in ("mokata-hook", "mokata-mcp"):
        script = f'#!/bin/sh\necho "{name} $* in $PWD got $(cat)"\nexit 2\n'
        write_file(directory, name, script).chmod(0o755)
    return directory


def write_install_record(root, directory):
    write_file(root, ".mokata/temp_local/install", f"v1 {directory}\n")


def read_hook_command(root, client):
    if client == "copilot":
        return read_json(root, ".github/hooks/mokata.json")["hooks"]["preToolUse"][0]["bash"]
    name = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}[client]
    return read_json(root, name)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def run_command(command, cwd, stdin="{}", **env):
    env = {"PATH": BARE_PATH, "HOME": str(cwd / "nobody"), **{k: str(v) for k, v in env.items()}}
    return subprocess.run(
        command,
        shell=isinstance(command, str),
        cwd=cwd,
        env=env,
        input=stdin,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture
def wired_root(root, tmp_path):
    for client in ("claude", "codex", "copilot"):
        run_setup(root, client)
    commit_all(root)
    write_install_record(root, install_stub_programs(tmp_path / "it's a $venv/bin"))
    (root / "src/deep").mkdir(parents=True)
    return root


@pytest.fixture
def clone(wired_root, tmp_path):
    subprocess.run(
        ["git", "clone", "-q", "-c", "core.autocrlf=true", wired_root, tmp_path / "c"], check=True
    )
    return tmp_path / "c"


@pytest.mark.parametrize("client", ["codex", "copilot"])
def test_hook_starts_from_a_subdirectory_with_its_input_and_exit_code(client, wired_root):
    result = run_command(read_hook_command(wired_root, client), wired_root / "src/deep")

    assert result.returncode == 2
    assert result.stdout.startswith("mokata-hook guard")
    assert result.stdout.endswith(f"in {wired_root}/src/deep got {{}}\n")


def test_hook_is_started_by_its_scripts_python_and_not_shadowed_by_the_project(
    wired_root, tmp_path
):
    script = write_file(tmp_path, "old/mokata-hook", f"#!{sys.executable}\nraise SystemExit(9)\n")
    script.chmod(0o755)
    write_install_record(wired_root, script.parent)
    write_file(wired_root, "mokata_hooks/__init__.py", "raise SystemExit(8)\n")
    result = run_command(read_hook_command(wired_root, "claude"), wired_root, stdin="{")
    assert (result.returncode, result.stderr[:20]) == (2, "BLOCKED [hook-fault]")


def test_claudes_hook_starts_after_the_agent_has_left_the_project(wired_root, tmp_path):
    assert (
        run_command(
            read_hook_command(wired_root, "claude"), tmp_path, CLAUDE_PROJECT_DIR=wired_root
        ).returncode
        == 2
    )


def test_server_starts_in_the_clients_working_directory(wired_root):
    server = read_json(wired_root, ".mcp.json")["mcpServers"]["mokata"]
    result = run_command([server["command"], *server["args"]], wired_root / "src")
    assert result.stdout == f"mokata-mcp  in {wired_root}/src got {{}}\n"


def test_server_of_a_client_that_starts_it_elsewhere_moves_to_the_project(wired_root, tmp_path):
    run_setup(wired_root, "cursor")
    write_install_record(wired_root, install_stub_programs(tmp_path / "bin"))
    server = read_json(wired_root, ".cursor/mcp.json")["mcpServers"]["mokata"]
    args = [arg.replace("${workspaceFolder}", str(wired_root)) for arg in server["args"]]
    assert (
        f"mokata-mcp  in {wired_root} " in run_command([server["command"], *args], tmp_path).stdout
    )


@pytest.mark.parametrize("project", [".", "services/api"])
def test_worktree_uses_the_installation_of_its_main_checkout(project, root, tmp_path):
    (root / project).mkdir(parents=True, exist_ok=True)
    run_setup(root / project, "codex")
    commit_all(root)
    write_install_record(root / project, install_stub_programs(tmp_path / "bin"))
    subprocess.run(["git", "worktree", "add", "-qd", tmp_path / "w t"], cwd=root, check=True)

    assert (
        run_command(
            read_hook_command(root / project, "codex"), tmp_path / "w t" / project
        ).returncode
        == 2
    )


@pytest.mark.parametrize("directory", ["on-path", "c/.venv/bin", "home/.local/bin"])
def test_teammates_own_installation_is_found_without_setup(directory, clone, tmp_path):
    install_stub_programs(tmp_path / directory)
    env = {"PATH": f"{BARE_PATH}:{tmp_path}/on-path", "HOME": tmp_path / "home"}
    assert run_command(read_hook_command(clone, "codex"), clone, **env).returncode == 2


@pytest.mark.parametrize("client", ["claude", "codex", "copilot"])
def test_teammate_without_mokata_is_not_blocked_and_is_notified_once(client, clone):
    command = read_hook_command(clone, client)

    edit = run_command(command, clone, '{"hook_event_name": "PreToolUse"}')
    start = run_command(command, clone, '{"hook_event_name": "SessionStart"}')

    assert (edit.returncode, edit.stdout, edit.stderr) == (0, "", "")
    assert start.returncode == 0
    assert "not installed" in json.loads(start.stdout)["systemMessage"]


@pytest.mark.parametrize("relative_paths", [False, True])
def test_worktree_of_a_bare_repository_uses_its_siblings_installation(
    relative_paths, wired_root, tmp_path
):
    bare = tmp_path / "bare.git"
    subprocess.run(["git", "clone", "-q", "--bare", wired_root, bare], check=True)
    for name in ("first", "second"):
        subprocess.run(["git", "worktree", "add", "-qd", tmp_path / name], cwd=bare, check=True)
        if relative_paths:
            write_file(bare, f"worktrees/{name}/gitdir", f"../../../{name}/.git\n")
            write_file(tmp_path, f"{name}/.git", f"gitdir: ../bare.git/worktrees/{name}\n")
    write_install_record(tmp_path / "second", install_stub_programs(tmp_path / "bin"))

    result = run_command(read_hook_command(wired_root, "codex"), tmp_path / "first")

    assert result.stdout.startswith("mokata-hook guard")


def test_main_checkout_uses_the_installation_of_a_linked_worktree(clone, tmp_path):
    subprocess.run(["git", "worktree", "add", "-qd", tmp_path / "linked"], cwd=clone, check=True)
    write_install_record(tmp_path / "linked", install_stub_programs(tmp_path / "bin"))
    assert run_command(read_hook_command(clone, "codex"), clone).stdout.startswith(
        "mokata-hook guard"
    )


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_wiring_allows_tools_once_the_state_directory_is_deleted(client, wired_root):
    shutil.rmtree(wired_root / ".mokata")
    result = run_command(read_hook_command(wired_root, client), wired_root)
    assert (result.returncode, result.stderr) == (0, "")


def test_user_scope_blocks_without_its_program_until_the_launcher_is_deleted(
    root, scratch_home, tmp_path, monkeypatch
):
    directory = install_stub_programs(tmp_path / "it's a $venv")
    monkeypatch.setattr(
        launch_commands, "find_installed_program", lambda program: str(directory / program)
    )
    run_setup(root, "codex", "user")
    command = read_hook_command(scratch_home, "codex")

    launcher = scratch_home / ".local/state/mokata/launch.sh"

    assert run_command(command, tmp_path).stdout.startswith("mokata-hook guard")
    shutil.rmtree(directory)
    result = run_command(command, tmp_path)
    assert (result.returncode, result.stderr.endswith(f"delete {launcher}\n")) == (2, True)
    launcher.unlink()
    assert run_command(command, tmp_path).returncode == 0


def test_windows_commands_use_bare_program_names():
    target = InstallTarget(InstallScope.PROJECT, "D:\\repo", is_windows=True)
    assert launch_commands.build_hook_argv(target, "guard") == ["mokata-hook", "guard"]
    assert launch_commands.build_server_argv(target) == ["mokata-mcp"]
    assert launch_commands.is_launch_command("mokata-hook", r'"C:\My Tools\Mokata-Hook.exe" guard')


def test_legacy_package_from_the_public_index_is_skipped(clone, tmp_path):
    script = f"#!{sys.executable}\nimport sys\nfrom mokata.elsewhere import main\n"
    write_file(tmp_path, "theirs/mokata-hook", script).chmod(0o755)
    command, path = read_hook_command(clone, "copilot"), f"{tmp_path}/theirs:{BARE_PATH}"

    legacy_only = run_command(command, clone, PATH=path)
    legacy_first = run_command(
        command, clone, PATH=f"{path}:{install_stub_programs(tmp_path / 'ours')}"
    )

    assert (legacy_only.returncode, legacy_only.stderr) == (0, "")
    assert legacy_first.stdout.endswith("got {}\n")


def test_plugin_finds_the_projects_installation_from_a_subdirectory(wired_root, tmp_path):
    launcher = write_file(tmp_path, "plugin/launch.sh", render_plugin_files()["plugin/launch.sh"])
    command, directory = ["sh", launcher, "mokata-hook", "guard"], wired_root / "src/deep"

    assert run_command(command, directory, CLAUDE_PROJECT_DIR=directory).stdout.startswith(
        "mokata-hook guard"
    )
    assert (
        run_command(command, wired_root, CLAUDE_PROJECT_DIR=wired_root).stdout == ""
    )  # the project's hooks run


def test_claude_codes_hook_starts_with_an_empty_path(wired_root):
    result = run_command(
        read_hook_command(wired_root, "claude"), wired_root, PATH="", CLAUDE_PROJECT_DIR=wired_root
    )
    assert (result.returncode, result.stdout.split()[:2]) == (2, ["mokata-hook", "guard"])
