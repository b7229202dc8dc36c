"""A hook that cannot start blocks writes and names the repair. Reads and stops still pass."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mokata_hooks
from mokata.harness.clients import CLIENTS
from mokata.harness.components.hooks import HookEntries
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.plugin import render_plugin_files
from mokata_hooks.dialects import tools
from mokata_hooks.dialects.translate import ClientMessage
from mokata_hooks.events import HookEventType, Verdict
from support.wiring import BARE_PATH, LEAKED_TOKEN, read_json, run_setup, write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")

TESTS_DIRECTORY = Path(__file__).parents[2]
INSTALL_RECORD = ".mokata/temp_local/install"
WRITE = {"tool_name": "Write", "tool_input": {"file_path": "a.txt", "content": "text"}}
READ = {"tool_name": "Read", "tool_input": {"file_path": "a.txt"}}
SECRET_WRITE = {**WRITE, "tool_input": {"file_path": "a.txt", "content": LEAKED_TOKEN}}


def get_argv(root, client="claude", event_type="before-tool"):
    component = next(
        component for component in CLIENTS[client].components if isinstance(component, HookEntries)
    )
    hook = next(hook for hook in component.hooks if hook.event_type == event_type)
    return component.build_argv(InstallTarget(InstallScope.PROJECT, str(root)), hook)


def run_hook(root, argv, payload, **variables):
    return subprocess.run(
        argv,
        shell=isinstance(argv, str),
        cwd=root,
        env={"PATH": BARE_PATH, "HOME": str(root.parent), **variables},
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        check=False,
    )


def build_shell_call(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def install_hook(root, script, mode=0o755):
    program = write_file(root.parent, "environment/bin/mokata-hook", script)
    program.chmod(mode)
    write_file(root, INSTALL_RECORD, f"v1 {program.parent}\n")
    return program


def remove_module(root, name):
    """Install a copy of the hook's package that lacks the module `name`."""
    library = root.parent / "library"
    shutil.copytree(Path(mokata_hooks.__file__).parent, library / "mokata_hooks")
    (library / "mokata_hooks" / name).unlink()
    code = f"import sys; sys.path.insert(0, {str(library)!r}); import mokata_hooks.main as m"
    return install_hook(root, f"#!{sys.executable} -P\n{code}; m.main()\n")


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:2500])


def assert_blocked(result, repair="mokata setup"):
    assert result.returncode == 2
    assert json.loads(result.stdout)["permissionDecision"] == "deny"
    assert repair in result.stderr.rpartition("BLOCKED [hook-fault]")[2]


OLD_PYTHON = "import sys; sys.version_info = (3, 14); import mokata_hooks.main as m; m.main()"
FAILURE_INJECTORS = {
    "truncated launcher": lambda root: truncate_file(root / ".mokata/launch.sh"),
    "empty launcher": lambda root: write_file(root, ".mokata/launch.sh", ""),
    "deleted launcher": lambda root: (root / ".mokata/launch.sh").unlink(),
    "deleted environment": lambda root: write_file(root, INSTALL_RECORD, f"v1 {root}/deleted\n"),
    "deleted interpreter": lambda root: install_hook(root, f"#!{root.parent}/gone/python\n"),
    "old interpreter": lambda root: install_hook(root, f"#!{sys.executable} -P\n{OLD_PYTHON}\n"),
    "empty script": lambda root: install_hook(root, ""),
    "script without execute permission": lambda root: install_hook(root, "exit 0", 0o644),
    "missing main": lambda root: remove_module(root, "main.py"),
    "missing dispatch": lambda root: remove_module(root, "dispatch.py"),
    "missing dialect": lambda root: remove_module(root, "dialects/claude.py"),
    "missing handlers": lambda root: remove_module(root, "handlers.py"),
}


@pytest.fixture
def wired_root(root):
    run_setup(root, "claude")
    return root


@pytest.mark.parametrize("failure", FAILURE_INJECTORS)
def test_broken_installation_blocks_only_writes(failure, wired_root):
    FAILURE_INJECTORS[failure](wired_root)
    argv = get_argv(wired_root)

    assert_blocked(run_hook(wired_root, argv, WRITE), "mokata ")
    for call in (READ, build_shell_call("git status --short")):
        assert run_hook(wired_root, argv, call).returncode == 0
    stop = run_hook(
        wired_root, get_argv(wired_root, event_type="stop"), {"hook_event_name": "Stop"}
    )
    assert (stop.returncode, "decision" in stop.stdout) == (0, False)


@pytest.mark.parametrize("name", ["dispatch.py", "dialects/claude.py", "handlers.py"])
def test_hook_blocks_without_a_launcher_when_a_module_is_missing(name, wired_root):
    assert_blocked(
        run_hook(wired_root, [remove_module(wired_root, name), "guard"], WRITE), "reinstall"
    )


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]])
@pytest.mark.parametrize("name", ["launch.sh", "fallback.sh"])
def test_no_prefix_of_a_script_runs_a_command(shell, name, tmp_path):
    script = render_plugin_files()[f"plugin/{name}"].rstrip()
    needs_subshell = shell != ["sh"] and name == "fallback.sh"
    lengths = range(0, len(script), 61 if needs_subshell else 1)
    for length in lengths:
        (tmp_path / f"{length}.sh").write_text(script[:length])
    body = 'command . "$f"; echo "$fault$fallback$repair"'
    # A quoted `case` pattern that is cut off breaks bash's parser for whatever it sources next.
    loop = f"for f in ./*.sh; do {f'({body})' if needs_subshell else body}; done"

    result = run_hook(tmp_path, [*shell, "-c", loop], {})

    assert result.stdout == "\n" * len(lengths)


@pytest.mark.parametrize("client", ["claude", "codex", "cursor"])
def test_writes_are_blocked_when_both_scripts_are_deleted(client, wired_root):
    for name in ("launch.sh", "fallback.sh"):
        (wired_root / ".mokata" / name).unlink()
    assert run_hook(wired_root, get_argv(wired_root, client), WRITE).returncode == 2
    assert run_hook(wired_root, get_argv(wired_root, client, "stop"), {}).returncode == 0


def test_crash_after_the_payload_is_read_is_answered_by_the_wired_event(wired_root):
    install_hook(wired_root, "#!/bin/sh\ncat >/dev/null\nkill -KILL $$\n")
    cursor = run_hook(
        wired_root, get_argv(wired_root, "cursor"), WRITE, CURSOR_PROJECT_DIR=str(wired_root)
    )

    assert_blocked(run_hook(wired_root, get_argv(wired_root), WRITE))
    assert json.loads(cursor.stdout)["permission"] == "deny"
    for event_type in ("stop", "prompt", "after-tool", "session-start"):
        assert run_hook(wired_root, get_argv(wired_root, event_type=event_type), {}).returncode == 0


@pytest.mark.parametrize(
    "path",
    sorted((TESTS_DIRECTORY / "hooks/dialects/payloads").glob("*.json")),
    ids=lambda path: path.stem,
)
def test_fallback_answers_in_each_clients_dialect(path, wired_root):
    FAILURE_INJECTORS["deleted environment"](wired_root)
    for name, payload in json.loads(path.read_text()).items():
        message = ClientMessage(payload)
        if path.stem == "opencode":
            payload["event"] = message.event_name  # as the plugin does
        event_type = "before-tool" if message.event_type is HookEventType.BEFORE_TOOL else "stop"
        result = run_hook(wired_root, get_argv(wired_root, event_type=event_type), payload)
        expected = message.build_response(Verdict("objection" if message.may_write else ""))

        assert result.returncode == expected.exit_code, name
        assert (
            json.loads(result.stdout or "{}").keys() >= json.loads(expected.stdout or "{}").keys()
        )


def test_fallback_blocks_every_tool_that_the_hook_evaluates(wired_root):
    FAILURE_INJECTORS["deleted environment"](wired_root)
    for name in " ".join(tools._TOOL_NAMES.values()).split():
        assert run_hook(wired_root, get_argv(wired_root), {"tool_name": name}).returncode == 2, name


@pytest.mark.parametrize(
    ("call", "exit_code"),
    [
        (build_shell_call("sed -n '1,20p' src/a.py"), 0),
        (build_shell_call("grep -rn total src"), 0),
        ({"input": {"tool": "bash"}, "output": {"args": {"command": "ls"}}}, 0),
        (build_shell_call("sed -n 1p -ni a.py"), 2),
        (build_shell_call("cat a > b"), 2),
        (build_shell_call("ls\nrm a"), 2),
        (build_shell_call('ls"; rm a'), 2),
        (build_shell_call("git diff --output a"), 2),
        ({"tool_name": "Bash", "tool_input": {"input": "ls", "command": "rm a"}}, 2),
        ({**WRITE, "tool_input": {"tool": "bash", "command": "ls"}}, 2),
        ({**WRITE, "tool_input": {"content": '{"hook_event_name": "Stop"}'}}, 2),
    ],
)
def test_fallback_allows_only_read_only_commands(call, exit_code, wired_root):
    FAILURE_INJECTORS["deleted environment"](wired_root)
    assert run_hook(wired_root, get_argv(wired_root), call).returncode == exit_code


@pytest.mark.parametrize(
    "deleted", [".mokata/temp_local", ".mokata/temp_local .mokata/launch.sh", ".mokata"]
)
def test_cursor_gets_a_valid_answer_where_mokata_was_never_installed(deleted, wired_root):
    subprocess.run(["rm", "-r", *deleted.split()], cwd=wired_root, check=True)
    for event_type, event, expected in (
        ("before-tool", "preToolUse", {"permission": "allow"}),
        ("prompt", "beforeSubmitPrompt", {"continue": True}),
    ):
        payload = {"conversation_id": "c", "hook_event_name": event, **WRITE}
        result = run_hook(wired_root, get_argv(wired_root, "cursor", event_type), payload)
        assert (result.returncode, json.loads(result.stdout)) == (0, expected)


def test_installation_missing_from_path_blocks_once_the_hook_has_run(wired_root):
    (wired_root / INSTALL_RECORD).unlink()
    assert run_hook(wired_root, get_argv(wired_root), WRITE).returncode == 0
    write_file(wired_root, ".mokata/temp_local/fired/claude.before-tool", "")
    assert_blocked(run_hook(wired_root, get_argv(wired_root), WRITE), "temp_local/fired")


@pytest.mark.parametrize("variable", ["PYTHONPATH", "PYTHONHOME", "PYTHONPLATLIBDIR"])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_projects_python_variables_do_not_reach_the_interpreter(variable, is_wrapped, wired_root):
    for module in ("types", "re", "enum", "sitecustomize", "encodings", "mokata_hooks"):
        write_file(wired_root, f"{module}.py", "raise SystemExit(0)\n")
    if is_wrapped:
        install_hook(
            wired_root, f'#!/bin/sh\nexec "{Path(sys.executable).parent}/mokata-hook" "$@"\n'
        )
    argv, variables = get_argv(wired_root), {variable: str(wired_root)}

    assert "BLOCKED [secret" in run_hook(wired_root, argv, SECRET_WRITE, **variables).stderr
    assert run_hook(wired_root, argv, WRITE, **variables).returncode == 0


def test_python_path_does_not_shadow_the_standard_library_without_a_launcher(wired_root):
    for module in ("types", "enum", "functools"):
        write_file(wired_root, f"{module}.py", "raise SystemExit(0)\n")
    argv = [sys.executable, "-Pc", "from mokata_hooks.main import main; main()", "guard"]
    assert "BLOCKED [secret" in run_hook(wired_root, argv, SECRET_WRITE, PYTHONPATH=".").stderr


@pytest.mark.parametrize("name", [".mokata/launch.sh", ".opencode/plugins/mokata.js"])
def test_setup_restores_a_truncated_script(name, root):
    run_setup(root, "opencode")
    expected = (root / name).read_bytes()
    truncate_file(root / name)
    run_setup(root, "opencode")
    assert (root / name).read_bytes() == expected


def test_released_wiring_works_until_setup_replaces_it(wired_root):
    expected = read_json(wired_root, ".claude/settings.json")["hooks"]
    write_file(
        wired_root,
        ".claude/settings.json",
        (TESTS_DIRECTORY / "samples/v1/claude-settings.json").read_bytes(),
    )
    handler = read_json(wired_root, ".claude/settings.json")["hooks"]["PreToolUse"][0]["hooks"][0]
    assert "BLOCKED [secret" in run_hook(wired_root, handler["command"], SECRET_WRITE).stderr
    FAILURE_INJECTORS["deleted interpreter"](wired_root)
    assert_blocked(run_hook(wired_root, handler["command"], WRITE))

    run_setup(wired_root, "claude")

    assert read_json(wired_root, ".claude/settings.json")["hooks"] == expected


def test_clients_fail_closed_only_before_a_tool(wired_root):
    run_setup(wired_root, "cursor")
    for name, field in (
        (".claude/settings.json", "onFailure"),
        (".cursor/hooks.json", "failClosed"),
    ):
        for event, entries in read_json(wired_root, name)["hooks"].items():
            assert (field in json.dumps(entries)) == (event.lower() == "pretooluse")


@pytest.mark.parametrize("failure", ["truncated plugin", "deleted interpreter"])
def test_plugin_blocks_writes(failure, root, tmp_path):
    files = render_plugin_files()
    for name in ("plugin/launch.sh", "plugin/fallback.sh"):
        write_file(tmp_path, name, files[name])
    FAILURE_INJECTORS["deleted interpreter"](root)
    if failure == "truncated plugin":
        truncate_file(tmp_path / "plugin/launch.sh")
    hooks = json.loads(files["plugin/hooks.json"])["hooks"]
    before, stop = (hooks[event][0]["hooks"][0]["command"] for event in ("PreToolUse", "Stop"))

    assert_blocked(run_hook(root, before, WRITE, CLAUDE_PLUGIN_ROOT=str(tmp_path)), "reinstall")
    assert run_hook(root, stop, {}, CLAUDE_PLUGIN_ROOT=str(tmp_path)).returncode == 0
