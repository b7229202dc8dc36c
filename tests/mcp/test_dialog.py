"""Approval in the client's own dialog, on both generations of the protocol."""

import anyio
import pytest
from mcp import types

from mokata.govern import proposals
from mokata_mcp import dialog
from support.rig import Mcp, Say, run_client
from support.shop import SPEC
from support.wiring import run_setup

LEGACY_PROTOCOL, MODERN_PROTOCOL = "2025-11-25", "2026-07-28"
CLAUDE_CODE = types.Implementation(name="claude-code", version="2")
APPROVE = types.ElicitResult(action="accept", content={"decision": "approve"})


@pytest.fixture(params=[LEGACY_PROTOCOL, MODERN_PROTOCOL])
def protocol(request):
    return request.param


@pytest.fixture
def connect_with_answer(connect, shop, protocol):
    """Connect a client that replies to each dialog with `answer`, or with its result if
    callable.
    """

    def connect_client(answer, **options):
        async def reply_to_dialog(_context, question):
            agent.questions.append(question)
            return await answer() if callable(answer) else answer

        mode = "legacy" if protocol == LEGACY_PROTOCOL else protocol
        agent = connect(shop.root, mode=mode, elicitation_callback=reply_to_dialog, **options)
        assert agent.client.protocol_version == protocol
        agent.questions = []
        return agent

    return connect_client


def assert_still_pending(agent, result):
    assert (result["status"], result["approved"]) == ("proposed", False)
    assert [p.id for p in proposals.list_waiting_proposals(agent.project)] == [
        result["proposal_id"]
    ]
    assert agent("status")["runs"] == []


def test_approving_commits_in_the_same_call(connect_with_answer):
    agent = connect_with_answer(APPROVE)

    assert agent("spec_emit", meta={"sessionId": "s"}, **SPEC)["status"] == "committed"

    (question,) = agent.questions
    committed = agent.read_ledger()[-1]
    assert proposals.find_proposal(agent.project, committed["proposal"]).preview in question.message
    assert committed["actor"].endswith("via dialog")
    assert question.requested_schema["required"] == ["decision"]
    assert "default" not in question.requested_schema["properties"]["decision"]


@pytest.mark.parametrize(
    ("action", "content"),
    [
        ("cancel", None),
        ("decline", {"decision": "approve"}),
        ("accept", None),
        ("accept", {"decision": True}),
        ("accept", {"decision": "decline"}),
    ],
)
def test_any_other_answer_leaves_the_proposal(connect_with_answer, action, content):
    agent = connect_with_answer(types.ElicitResult(action=action, content=content))

    assert_still_pending(agent, agent("spec_emit", **SPEC))
    assert len(agent.questions) == 1


def test_a_client_without_forms_is_not_asked(connect_with_answer):
    only_links = types.ElicitationCapability(url=types.UrlElicitationCapability())
    agent = connect_with_answer(APPROVE, elicitation_capabilities=only_links)

    assert_still_pending(agent, agent("spec_emit", **SPEC))


def test_the_setting_disables_the_dialog(connect_with_answer, configure):
    configure(approvals={"dialog": False})
    agent = connect_with_answer(APPROVE)

    assert_still_pending(agent, agent("spec_emit", **SPEC))


@pytest.mark.parametrize("summary", ["word " * 1000, "line\n" * 100], ids=["wide", "tall"])
def test_a_long_preview_goes_to_the_terminal(connect_with_answer, summary):
    agent = connect_with_answer(APPROVE)
    agent("brainstorm")

    assert "too long" in agent("approach_approve", name="A", summary=summary)["hint"]
    assert agent.questions == []


def test_control_characters_cannot_hide_part_of_the_preview(connect_with_answer):
    agent = connect_with_answer(APPROVE)

    agent("fix", title="A typo\x1b[8m", scope=["*"])

    assert "\\u001b[8m" in agent.questions[0].message


def test_a_change_made_while_the_dialog_is_open_is_not_approved(connect_with_answer, configure):
    async def edit_then_approve():
        configure(baseline={"test_command": "true"})
        return APPROVE

    assert connect_with_answer(edit_then_approve)("spec_emit", **SPEC)["gate"] == "content-changed"


@pytest.mark.parametrize("protocol", [LEGACY_PROTOCOL])
def test_a_timeout_leaves_the_proposal(connect_with_answer, monkeypatch):
    monkeypatch.setattr(dialog, "DIALOG_TIMEOUT_SECONDS", 0.05)
    agent = connect_with_answer(anyio.sleep_forever)

    assert_still_pending(agent, agent("spec_emit", **SPEC))


@pytest.mark.parametrize("protocol", [LEGACY_PROTOCOL])
def test_a_dialog_that_fails_leaves_the_proposal(connect_with_answer):
    agent = connect_with_answer(
        types.ErrorData(code=types.METHOD_NOT_FOUND, message="no dialogs here")
    )

    assert_still_pending(agent, agent("spec_emit", **SPEC))


@pytest.mark.parametrize("protocol", [MODERN_PROTOCOL])
def test_a_reply_with_an_unknown_request_state_is_ignored(connect_with_answer):
    agent = connect_with_answer(APPROVE)
    answer = {"input_responses": {"decision": APPROVE}, "request_state": "from another server"}

    def send():
        return agent.client.session.call_tool(
            "spec_emit", SPEC, allow_input_required=True, **answer
        )

    assert isinstance(agent.portal.call(send), types.InputRequiredResult)
    assert agent("status")["runs"] == []


def test_claude_code_gets_the_whole_preview_in_fields_that_fit(connect_with_answer):
    agent = connect_with_answer(APPROVE, client_info=CLAUDE_CODE)

    assert agent("fix", title="word " * 30 + "x" * 90, scope=["割引" * 30])["committed"]

    *lines, decision = agent.questions[0].requested_schema["properties"].values()
    rows = [line["default"] for line in lines]
    preview = proposals.find_proposal(agent.project, agent.read_ledger()[-1]["proposal"]).preview
    assert "".join("".join(rows).split()) == "".join(preview.split()) + "(end)"
    assert max(len(row.encode("shift_jis")) for row in rows) <= 56  # two bytes to a wide character
    assert "default" not in decision


def test_editing_the_preview_approves_nothing(connect_with_answer):
    edited = types.ElicitResult(action="accept", content=APPROVE.content | {"line1": "Less"})
    agent = connect_with_answer(edited, client_info=CLAUDE_CODE)

    assert_still_pending(agent, agent("spec_emit", **SPEC))


@pytest.mark.client
def test_a_person_reads_the_scope_and_approves_in_the_real_claude_code(shop):
    run_setup(shop.root, "claude")
    to_decision = ["Up"] * 3  # past the two buttons
    keys = [
        ("accept edits", "go", "Enter"),
        ("Decision", *to_decision, "Right", "Down", "Space"),
        (r"Decision.*approve", "Enter", "Enter"),
        ("All over",),
    ]

    transcript = run_client(
        "claude", shop.root, [Mcp("spec_emit", SPEC), Say("All over.")], tui=keys
    )

    assert "Scope: shop/cart.py" in transcript.screens[1]
    assert '"status":"committed"' in transcript.results[0]
