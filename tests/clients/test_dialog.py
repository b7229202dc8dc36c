"""The approval dialog in interactive Claude Code, operated by key presses."""

import json

import pytest

from support.rig import Mcp, Say, Shell, Write, run_client
from support.shop import SPEC, Shop

pytestmark = pytest.mark.client

START = ("no run", "go", "Enter")
QUESTION = "mokata asks you to approve"
EMIT = Mcp("spec_emit", SPEC)
WRITE_BEFORE_RED = Write("shop/a.py", "x = 1\n")


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.run_cli("setup", "claude", "--yes").assert_ok()
    shop.commit("Wire mokata")
    return shop


def test_user_approves_a_spec_in_the_dialog(shop):
    # Going up from the preview's first line passes the two buttons and reaches the decision.
    choose = (f"(?s){QUESTION}.*Decision", "Up", "Up", "Up", "Right", "Down", "Space", "Enter")
    accept = (r"Decision\*: +approve", "Enter")
    keys = [START, choose, accept, ("(?s)Which test first.*stage test",)]

    transcript = run_client(
        "claude",
        shop.root,
        [EMIT, WRITE_BEFORE_RED, Say("Which test first?")],
        tui=keys,
        timeout=60,
    )

    for expected in (SPEC["title"], "10% off 100 is 90", "shop/cart.py", "coupons"):
        assert expected in transcript.screens[1]
    assert "BLOCKED [no-code-without-failing-test]" in transcript.get_result(WRITE_BEFORE_RED)
    assert "via dialog" in json.dumps(shop.read_ledger())


def test_cancelled_dialog_leaves_the_proposal_to_the_session_that_follows_clear(shop):
    def approve_as_user(transcript):
        assert not shop.run_cli("status", "--json").json["runs"]
        proposal = transcript.find(r"p-[0-9a-f]{12}")
        shop.run_cli("approve", proposal, "--yes").assert_ok()
        return Shell(f"mokata apply {proposal} && echo session=$CLAUDE_CODE_SESSION_ID")

    steps = [Say("Hello there."), EMIT, approve_as_user, Say("Which test first?")]
    clear = [
        ("Hello there", "/clear", "Enter"),
        (r"(?s)\A(?!.*Hello there).*no run", "go", "Enter"),
    ]
    keys = [START, *clear, (QUESTION, "Escape"), ("Which test first",)]

    transcript = run_client("claude", shop.root, steps, tui=keys, timeout=60)

    directory = shop.root / ".mokata/temp_local/sessions"
    first, second = sorted(
        (json.loads(file.read_bytes()) for file in directory.iterdir()), key=lambda s: "runs" in s
    )
    assert second["id"] == transcript.find(r"session=([\w-]+)")
    assert (first.get("runs"), len(second["runs"])) == (None, 1)
