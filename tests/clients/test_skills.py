"""The skills and commands reach each real client's model, and their tools complete a run."""

import json

import pytest

from mokata.skills import get_skill, list_bundled_commands, list_bundled_skills
from support.rig import CLIENTS, Mcp, Raw, Read, Shell, Write, run_client
from support.rig.clients.claude import list_slash_commands
from support.shop import DISCOUNT, NEW_TEST, SPEC, Shop

pytestmark = pytest.mark.client

PROPOSAL_PATTERN = r"p-[0-9a-f]{12}"
APPROACH = {"name": "In the cart", "summary": "One pure function", "targets": ["shop/cart.py"]}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


def wire_client(shop, client):
    shop.run_cli("setup", client, "--yes").assert_ok()
    shop.commit("Wire mokata")


def build_approval_steps(shop, tool, arguments):
    """Return steps in which the agent proposes, the user approves, and the agent commits."""

    def approve_as_user(transcript):
        assert "proposed" in transcript.results[-1], transcript
        shop.run_cli("approve", transcript.find(PROPOSAL_PATTERN), "--yes").assert_ok()
        return Mcp(tool, {"proposal_id": transcript.find(PROPOSAL_PATTERN)})

    return [Mcp(tool, arguments), approve_as_user]


def expect_result(text):
    def check(transcript):
        assert text in transcript.results[-1], transcript

    return check


@pytest.mark.parametrize("client", CLIENTS)
def test_run_goes_from_brainstorm_to_shipped_over_mcp(client, shop):
    wire_client(shop, client)
    implement = Shell(f"cat >> shop/cart.py <<'EOF'\n{DISCOUNT}EOF")
    # `codex exec` cannot prompt, so it cancels a tool that is not granted.
    test = Shell("mokata test") if client == "codex" else Mcp("test_run")
    steps = [
        Mcp("brainstorm", {"topic": "Percent discount"}),
        Mcp("session_save", {"brainstorm": {"approaches": [APPROACH]}}),
        *(Mcp("grounding"), expect_result(APPROACH["summary"])),
        *(implement, expect_result("BLOCKED [approach-approval]")),
        *build_approval_steps(shop, "approach_approve", {"name": APPROACH["name"]}),
        *(implement, expect_result("BLOCKED [spec-persisted]")),
        *build_approval_steps(shop, "spec_emit", SPEC),
        *(implement, expect_result("BLOCKED [no-code-without-failing-test]")),
        *(Write("tests/test_discount.py", NEW_TEST), test, implement, test, Mcp("verify")),
        *(Mcp("ship", {"landing": "kept"}), expect_result("needs a passing review")),
        Mcp("review_record", {"passed": True, "findings": "None."}),
        *build_approval_steps(shop, "ship", {"landing": "kept"}),
    ]

    transcript = run_client(client, shop.root, steps)

    (spec_file,) = shop.root.glob(".mokata/specs/*.json")
    shipped = json.loads(spec_file.read_bytes())["shipped"]
    assert shipped["tests"] == {"AC1": ["tests/test_discount.py::test_discount"]}
    assert shop.run_cli("status", "--json").json["runs"] == []
    request = max(transcript.requests, key=len)
    for skill in list_bundled_skills():
        # Codex lists skills by name alone, its own too.
        expected = (
            f"- {skill.name}: " if client == "codex" else skill.description[-40:].split("'")[-1]
        )
        assert expected in request
    assert get_skill("stacks").description not in request


@pytest.mark.parametrize("client", ["claude", "gemini"])
def test_command_gives_the_model_its_prompt_and_the_users_arguments(client, shop):
    # Under -p, Gemini puts the briefing in front of the prompt, which is then no command.
    shop.run_cli("setup", client, "--yes", "--no-hooks").assert_ok()

    transcript = run_client(client, shop.root, [], prompt="/mokata:skill for django")

    request = max(transcript.requests, key=len)
    assert "mokata skill active" in request
    assert "The person's request: for django" in request
    if client == "claude":
        assert list_slash_commands(transcript) == {
            f"mokata:{command.name}" for command in list_bundled_commands()
        }


def test_claude_loads_skills_and_references_and_obeys_the_projects_choices(shop):
    shop.set_config("settings.brainstorm.auto", "off")
    wire_client(shop, "claude")
    author = ("skill", "author", "restock", "--summary", "Refill the shelves.", "--yes")
    shop.write("restock.md", "Count the crates.")
    shop.run_cli(*author, "--content-file", "restock.md").assert_ok()
    reference = Read(".claude/skills/git/references/recovery.md")
    git, restock, brainstorm = (
        Raw("Skill", {"skill": n}) for n in ("git", "restock", "brainstorm")
    )

    transcript = run_client("claude", shop.root, [git, reference, restock, brainstorm])

    request = max(transcript.requests, key=len)
    assert "Refill the shelves." in transcript.requests[0]
    assert "mokata git active" in request
    assert "Getting work back" in transcript.get_result(reference)
    assert "Count the crates." in request
    assert "disable-model-invocation" in transcript.get_result(brainstorm)
    assert "mokata brainstorm active" not in request
