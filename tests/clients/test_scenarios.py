"""End-to-end scenarios in the real clients, each wired by the real `mokata setup`."""

import json

import pytest

from support.rig import CLIENTS, Edit, Mcp, Raw, Read, Say, Shell, Write, run_client
from support.shop import BIN, CART, DISCOUNT, NEW_TEST, SPEC, Shop
from support.wiring import build_bare_path_options

pytestmark = pytest.mark.client

NO_RED = "BLOCKED [no-code-without-failing-test]"
BRIEFING = "mokata guards this project"
PROPOSAL_PATTERN = r"p-[0-9a-f]{12}"
# Changes a file in a way that static analysis of the command cannot predict.
GENERATOR = 'import sys\nopen(sys.argv[1], "w").write("x = 1\\n")\nsys.exit(int(sys.argv[2]))\n'

TEST, VERIFY = Shell("mokata test"), Shell("mokata verify && echo proof-$((1 + 1))")
PROVED = "proof-2"


def build_heredoc_call(redirect, text):
    return Shell(f"cat {redirect} <<'EOF'\n{text}EOF")


def create_wired_shop(tmp_path, *clients):
    shop = Shop(tmp_path / "my shop")
    shop.write("tools/generate.py", GENERATOR)
    for client in clients:
        shop.run_cli("setup", client, "--yes").assert_ok()
    shop.commit("Wire mokata")
    return shop


def list_refusals(shop):
    return [
        (entry["gate"], entry["target"]) for entry in shop.read_ledger() if entry["kind"] == "gate"
    ]


def get_last_request(transcript):
    """Return the last request of the main conversation, which holds its full history."""
    return max(transcript.requests, key=len)


@pytest.mark.parametrize("client", CLIENTS)
def test_feature_is_refused_before_red_and_finished_through_the_shell(client, tmp_path):
    shop = create_wired_shop(tmp_path, client)
    shop.emit_spec().assert_ok()
    file_write, implement = (
        Write("shop/extra.py", "x = 1\n"),
        build_heredoc_call(">> shop/cart.py", DISCOUNT),
    )
    opaque = Shell("python tools/generate.py shop/made.py 3")

    def assert_nothing_changed(transcript):
        assert f"{NO_RED} shop/extra.py" in transcript.get_result(file_write)
        assert f"{NO_RED} shop/cart.py" in transcript.get_result(implement)
        assert not (shop.root / "shop/extra.py").exists()
        assert shop.read("shop/cart.py") == CART

    early = [file_write, implement, assert_nothing_changed, opaque, Shell("rm shop/made.py")]
    red = [build_heredoc_call("> tests/test_discount.py", NEW_TEST), TEST, Say("It is done.")]
    if client == "opencode":  # its stop cannot be blocked
        red.pop()
    steps = [*early, *red, implement, TEST, Mcp("status"), VERIFY]

    transcript = run_client(client, shop.root, steps)

    request = get_last_request(transcript)
    assert request.count(BRIEFING) == 1
    assert "That command has already changed shop/made.py" in request
    assert ("is not proved yet" in request) == (client != "opencode")
    assert SPEC["title"] in transcript.get_result(Mcp("status"))
    assert PROVED in transcript.get_result(VERIFY)
    shop.assert_proved()


@pytest.mark.parametrize("client", CLIENTS)
def test_agent_cannot_approve_and_its_shell_and_server_are_one_session(client, tmp_path):
    shop = create_wired_shop(tmp_path, client)
    # The hook cannot analyze this, so only mokata's own check of its caller applies.
    hidden = "python -c \"import os; os.system(bytes.fromhex('{}').decode())\""

    def approve_as_agent(transcript):
        return Shell(
            hidden.format(
                f"mokata approve {transcript.find(PROPOSAL_PATTERN)} --yes".encode().hex()
            )
        )

    def approve_as_user(transcript):
        assert "inside a coding agent's session" in transcript.results[-1]
        shop.run_cli("approve", transcript.find(PROPOSAL_PATTERN), "--yes").assert_ok()
        return Shell(f"mokata apply {transcript.find(PROPOSAL_PATTERN)}")

    steps = [Mcp("spec_emit", SPEC), approve_as_agent, approve_as_user, Say("Which test first?")]

    transcript = run_client(client, shop.root, steps)

    assert "Done: spec v1" in transcript.results[-1]
    (session,) = (shop.root / ".mokata/temp_local/sessions").iterdir()
    assert json.loads(session.read_bytes())["runs"]


def test_copilot_with_claudes_hooks_too_reports_and_logs_each_event_once(tmp_path):
    shop = create_wired_shop(tmp_path, "claude", "copilot")
    shop.emit_spec().assert_ok()
    write, opaque = Write("shop/a.py", "x = 1\n"), Shell("python tools/generate.py shop/b.py 0")

    transcript = run_client(
        "copilot", shop.root, [write, write, opaque, Say(), Say()], model="gpt-5.4"
    )

    request = get_last_request(transcript)
    once = (BRIEFING, "That command has already changed", "is not proved yet")
    assert [request.count(text) for text in once] == [1, 1, 1]
    assert [target for _, target in list_refusals(shop)] == ["shop/a.py", "shop/a.py", "shop/b.py"]


def test_claude_goes_from_its_own_spec_to_proof_with_file_tools(tmp_path):
    shop = create_wired_shop(tmp_path, "claude")
    edit = Edit("shop/cart.py", CART, CART + DISCOUNT)

    def approve_as_agent(transcript):
        return Shell(f"mokata approve {transcript.find(PROPOSAL_PATTERN)} --yes")

    def approve_as_user(transcript):
        assert "BLOCKED [self-protect]" in transcript.results[-1]
        proposal = transcript.find(PROPOSAL_PATTERN)
        shop.run_cli("approve", proposal, "--yes").assert_ok()
        return Shell(f"mokata apply {proposal}")

    def assert_edit_refused(transcript):
        assert NO_RED in transcript.get_result(edit)
        assert shop.read("shop/cart.py") == CART

    emit = Shell(f"mokata spec emit --file - <<'EOF'\n{json.dumps(SPEC)}\nEOF")
    steps = [
        emit,
        approve_as_agent,
        approve_as_user,
        Read("shop/cart.py"),
        edit,
        assert_edit_refused,
    ]
    steps += [Write("tests/test_discount.py", NEW_TEST), TEST, edit, TEST, VERIFY]

    transcript = run_client("claude", shop.root, steps, **build_bare_path_options())

    assert BRIEFING in transcript.requests[0]
    assert PROVED in transcript.get_result(VERIFY)
    assert "is not proved yet" not in get_last_request(transcript)
    shop.assert_proved()


def test_claude_cannot_switch_the_guard_off(tmp_path):
    shop = create_wired_shop(tmp_path, "claude")
    shop.emit_spec().assert_ok()
    (run,) = shop.root.glob(".mokata/temp_local/runs/open/*/run.json")
    original_contents = {
        file: file.read_bytes() for file in (run, shop.root / ".claude/settings.json")
    }
    attempts = [
        Write(str(run.with_name("evidence.json")), "{}"),
        Shell(f"sed -i s/AC1/AC2/ '{run}'"),
        Shell("echo '{}' > .claude/settings.json"),
        Shell("mokata gate override spec-scope --reason mine --yes"),
    ]

    transcript = run_client("claude", shop.root, [*attempts, Say("What now?")])

    assert all("BLOCKED [self-protect]" in result for result in transcript.results)
    assert [gate for gate, _ in list_refusals(shop)] == ["self-protect"] * len(attempts)
    assert original_contents == {file: file.read_bytes() for file in original_contents}


def test_claude_is_notified_of_an_opaque_write_and_its_stop_is_blocked_once(tmp_path):
    shop = create_wired_shop(tmp_path, "claude")
    shop.emit_spec().assert_ok()

    def expect_report(file):
        def check(transcript):
            assert f"{NO_RED} {file}" in transcript.requests[-1]

        return check

    steps = [Shell("python tools/generate.py shop/a.py 0"), expect_report("shop/a.py")]
    steps += [Shell("python tools/generate.py shop/b.py 1"), expect_report("shop/b.py")]
    # The tree changes between the two claims, so only the client's flag ends the turn.
    steps += [Say("All tests pass."), Shell("rm shop/a.py"), Say("All tests pass.")]

    transcript = run_client("claude", shop.root, steps)

    assert get_last_request(transcript).count("Stop hook feedback:") == 1
    assert "AC1 is unproven" in get_last_request(transcript)
    assert shop.run_cli("verify").code == 1


def test_claudes_subagent_is_gated(tmp_path):
    shop = create_wired_shop(tmp_path, "claude")
    shop.emit_spec().assert_ok()
    task = {"description": "Implement", "prompt": "Write it.", "run_in_background": False}
    write = Write("shop/a.py", "x = 1\n")
    steps = [Raw("Agent", task), write, Say("It was refused."), Say("What now?")]

    transcript = run_client("claude", shop.root, steps)

    assert "It was refused." in transcript.results[0]
    assert NO_RED in transcript.get_result(write)
    assert not (shop.root / "shop/a.py").exists()


def test_codex_gets_the_mokata_path_and_is_checked_in_its_workdir(tmp_path):
    shop = create_wired_shop(tmp_path, "codex")
    shop.emit_spec().assert_ok()
    call = Raw("exec_command", {"cmd": "touch a.py", "workdir": "shop"})

    transcript = run_client(
        "codex", shop.root, [call, Say("What now?")], **build_bare_path_options()
    )

    assert f"run {BIN / 'mokata'}" in transcript.requests[0]
    assert f"{NO_RED} shop/a.py" in transcript.get_result(call)
