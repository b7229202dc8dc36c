"""Nothing that the model can send commits a change without a person."""

import pytest

from mokata.govern import proposals, write_gate
from mokata.sessions.tool_calls import record_tool_call
from mokata.workflow.overrides import OverrideGateRequest
from mokata_mcp import caller
from mokata_mcp.tools import TOOLS
from mokata_mcp.tools.base import ToolEffect
from support.shop import SPEC

BUG = {"title": "Totals are off by one"}


def test_the_models_own_flags_commit_nothing(agent, shop):
    result = agent("spec_emit", **SPEC, approve=True, confirm=True)

    assert result.items() >= {"status": "proposed", "committed": False, "approved": False}.items()
    assert result["awaiting_approve_command"] == f"mokata approve {result['proposal_id']}"
    assert 0 < result["expires_in"] <= proposals.PROPOSAL_TTL_SECONDS
    assert "shop/cart.py" in result["preview"]
    assert shop.run_git("status", "--porcelain") == ""
    redeemed = agent("spec_emit", proposal_id=result["proposal_id"], approve=True)
    assert (redeemed["status"], redeemed["gate"]) == ("blocked", "not-approved")


def test_an_approval_at_the_terminal_commits_once(agent, shop):
    proposal = agent("fix", **BUG)["proposal_id"]
    shop.run_cli("approve", proposal, "--yes").assert_ok()
    assert agent("fix", **BUG).items() >= {"approved": True, "committed": False}.items()

    assert agent("fix", proposal_id=proposal, **BUG)["status"] == "committed"
    assert agent("fix", proposal_id=proposal)["gate"] == "already-used"


def test_other_arguments_are_refused_and_leave_the_approval(agent):
    proposal = agent.propose_and_approve("fix", **BUG)

    assert agent("fix", proposal_id=proposal, **BUG, scope=["*"])["gate"] == "content-changed"
    assert agent("fix", proposal_id=proposal, title="", scope=[])["status"] == "committed"


def test_no_tool_commits_the_proposal_of_another(agent):
    proposal = agent.propose_and_approve("fix", **BUG)
    others = [
        name for name, tool in TOOLS.items() if tool.effect is ToolEffect.GATED and name != "fix"
    ]

    assert {agent(name, proposal_id=proposal).get("gate") for name in others} == {"content-changed"}


def test_unknown_and_expired_proposals_are_refused(agent, monkeypatch):
    assert agent("fix", proposal_id="../../manifest")["gate"] == "unknown-proposal"
    proposal = proposals.get_proposal(agent.project, agent("fix", **BUG)["proposal_id"])
    monkeypatch.setattr(proposals, "PROPOSAL_TTL_SECONDS", -1)
    proposals.approve_proposal(agent.project, proposal, "person")

    assert agent("fix", proposal_id=proposal.id)["gate"] == "expired"


def test_another_server_process_cannot_consume_an_approval(agent, monkeypatch):
    proposal = agent.propose_and_approve("fix", **BUG)
    monkeypatch.setattr(caller, "_PROCESS_SESSION_ID", "mcp-another")

    assert agent("fix", proposal_id=proposal)["gate"] == "other-session"


def test_the_hooks_session_id_overrides_the_environment(agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "before-clear")
    record_tool_call(agent.project, "fix", "after-clear", "call_1")

    seen = agent("fix", meta={"claudecode/toolUseId": "call_1"}, **BUG)["proposal_id"]
    unseen = agent("fix", meta={"claudecode/toolUseId": "call_2"}, **BUG)["proposal_id"]

    assert proposals.get_proposal(agent.project, seen).scope == "after-clear"
    assert proposals.get_proposal(agent.project, unseen).scope == "before-clear"


def test_a_first_init_commits_though_the_hook_saw_only_its_second_call(connect, tmp_path):
    agent = connect(tmp_path)
    proposal = agent.propose_and_approve("init")
    record_tool_call(agent.project, "init", "a-session", "")

    assert agent("init", proposal_id=proposal)["status"] == "committed"


def test_mokata_session_id_sets_the_proposal_scope(agent, monkeypatch):
    monkeypatch.setenv("MOKATA_SESSION_ID", "pinned")

    assert (
        proposals.get_proposal(agent.project, agent("fix", **BUG)["proposal_id"]).scope == "pinned"
    )


def test_read_only_trust_blocks_a_write(agent, configure):
    configure(trust={"mcp": "read-only"})

    assert agent("fix", **BUG)["gate"] == "trust"


def test_an_incomplete_spec_is_blocked(agent):
    assert agent("spec_emit", **SPEC | {"tests": []})["gate"] == "completeness"


def test_approval_in_chat_is_off_by_default(agent):
    proposal = agent("fix", **BUG)["proposal_id"]

    refusal = agent("approve", proposal_id=proposal)

    assert refusal["status"] == "blocked"
    assert f"mokata approve {proposal}" in refusal["hint"]
    assert agent("fix", proposal_id=proposal)["gate"] == "not-approved"


@pytest.fixture
def chat_approval(configure):
    configure(approvals={"in_chat": True})


def test_approval_in_chat_is_logged_as_relayed(agent, chat_approval):
    proposal = agent("fix", **BUG)["proposal_id"]

    assert agent("approve", proposal_id=proposal)["status"] == "approved"
    assert agent("fix", proposal_id=proposal)["status"] == "committed"

    assert agent.read_ledger()[-1]["actor"] == "chat-relayed"


def test_approval_in_chat_is_for_this_sessions_proposals(agent, chat_approval):
    proposal = agent("fix", meta={"sessionId": "another"}, **BUG)["proposal_id"]

    assert agent("approve", proposal_id=proposal)["gate"] == "other-session"


def test_approval_in_chat_cannot_override_a_gate(agent, chat_approval):
    agent.commit_change("fix", **BUG)
    same_session = caller.identify_caller(agent.project, "", {})
    staged = write_gate.submit_request(
        agent.project, same_session, OverrideGateRequest("spec-scope", "in a hurry")
    )

    assert "never approved in chat" in agent("approve", proposal_id=staged.proposal_id)["reason"]
