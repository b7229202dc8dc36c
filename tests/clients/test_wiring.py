"""What `setup` writes is what each real client reads."""

import json
import shlex
import sys
import sysconfig

import pytest

from support.rig import CLIENTS, Mcp, Shell, Write, run_client
from support.wiring import (
    LEAKED_TOKEN,
    build_bare_path_options,
    commit_all,
    create_repository,
    run_setup,
    write_file,
)

pytestmark = pytest.mark.client

LEAKING_WRITE = Write("leak.py", f'TOKEN = "{LEAKED_TOKEN}"\n')
SCRIPTS = sysconfig.get_path("scripts")


@pytest.fixture
def root(tmp_path):
    return create_repository(tmp_path / "my project")


@pytest.fixture
def bare_path_options():
    return build_bare_path_options()


@pytest.mark.parametrize("client", CLIENTS)
def test_hooks_server_and_skills_work_with_mokata_off_path(client, root, bare_path_options):
    run_setup(root, client)
    (root / "src").mkdir()

    transcript = run_client(
        client, root, [Shell("cd src"), LEAKING_WRITE, Mcp("status")], **bare_path_options
    )

    assert "BLOCKED [secret-guard]" in transcript.get_result(LEAKING_WRITE)
    assert not (root / LEAKING_WRITE.path).exists()
    assert "standard" in transcript.get_result(Mcp("status"))
    assert "brainstorm" in transcript.requests[-1]


@pytest.mark.parametrize("client", CLIENTS)
def test_user_scope_reaches_a_project_that_has_no_wiring(
    client, root, scratch_home, bare_path_options
):
    run_setup(root, client, "user")

    transcript = run_client(
        client, root, [LEAKING_WRITE, Mcp("status")], home=scratch_home, **bare_path_options
    )

    assert "BLOCKED [secret-guard]" in transcript.get_result(LEAKING_WRITE)
    assert "standard" in transcript.get_result(Mcp("status"))
    assert "mokata-brainstorm" in transcript.requests[-1]


@pytest.mark.parametrize("client", CLIENTS)
def test_teammate_without_mokata_can_work(client, root, bare_path_options):
    for wired in {client, "claude"}:
        run_setup(root, wired)
    commit_all(root)
    (root / ".mokata/temp_local/install").unlink()

    run_client(client, root, [Write("a.py", "x = 1\n"), Shell("touch b.py")], **bare_path_options)

    assert (root / "a.py").exists()
    assert (root / "b.py").exists()


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_running_the_projects_tests_is_not_granted(client, root):
    run_setup(root, client)

    transcript = run_client(client, root, [Mcp("status"), Mcp("test_run")], allowed_servers=())

    assert "standard" in transcript.results[0]
    assert any(word in transcript.results[1] for word in ("haven't granted", "approval"))


def test_opencodes_shell_finds_mokata_and_knows_its_session(root, bare_path_options):
    run_setup(root, "opencode")
    call = Shell("command -v mokata; echo $OPENCODE_SESSION_ID")

    program, session = (
        run_client("opencode", root, [call], **bare_path_options).get_result(call).split()
    )

    assert program == f"{SCRIPTS}/mokata"
    assert (root / f".mokata/temp_local/sessions/{session}.json").exists()


def test_doctor_asks_codex_whether_it_trusts_the_hooks(root):
    run_setup(root, "codex")
    write_file(root, ".mokata/temp_local/fired/codex.before-tool", "")
    write_file(root, "trust.py", TRUST_ALL_SCRIPT)
    doctor = "PATH=$PATH:${CLIENT%/*} mokata doctor --wiring --json"
    before = (
        f"{doctor} >untrusted.json; {shlex.quote(sys.executable)} trust.py; {doctor} >trusted.json"
    )

    transcript = run_client("codex", root, [LEAKING_WRITE], before=before, hook_trust=False)

    untrusted, trusted = (
        " ".join(check["message"] for check in json.loads((root / name).read_bytes()))
        for name in ("untrusted.json", "trusted.json")
    )
    assert "does not trust" in untrusted
    assert "are enforcing" not in untrusted
    assert trusted.endswith("The gates are enforcing.")
    assert "BLOCKED" in transcript.get_result(LEAKING_WRITE)


# What Codex itself records when the person chooses "Trust all".
TRUST_ALL_SCRIPT = """
import os
from mokata.harness.probes import call_stdio_server

here = os.getcwd()
codex = [os.environ["CLIENT"], "app-server"]
_, listing = call_stdio_server(codex, here, {}, ("hooks/list", {"cwds": [here]}))
with open(os.path.expanduser("~/.codex/config.toml"), "a") as config:
    for hook in listing["data"][0]["hooks"]:
        print(f'\\n[hooks.state."{hook["key"]}"]', file=config)
        print(f'trusted_hash = "{hook["currentHash"]}"', file=config)
"""


def test_opencode_briefs_a_resumed_session_and_leaves_its_settings_alone(root, bare_path_options):
    run_setup(root, "opencode")
    settings = (root / "opencode.json").read_bytes()
    home = (
        run_client("opencode", root, [], prompt="hello-before", **bare_path_options).directory
        / "home"
    )

    transcript = run_client(
        "opencode", root, [], home=home, args=["--continue"], **bare_path_options
    )

    assert "hello-before" in transcript.requests[-1]
    assert "mokata guards this project" in transcript.requests[-1]
    assert (root / "opencode.json").read_bytes() == settings
