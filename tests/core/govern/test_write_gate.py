import time
from unittest.mock import Mock

import pytest

from mokata.admin.config_set import SetConfigRequest
from mokata.config.manifest import Manifest
from mokata.errors import MokataError, RefusedError
from mokata.govern import proposals
from mokata.govern.change import ReceiptStatus
from mokata.govern.write_gate import redeem_proposal, submit_request
from mokata.ledger.audit import read_last_entries
from mokata.project import Project
from mokata.sessions.caller import Caller, Interface, record_activity
from support.secret_corpus import make_fake_value

PERSON = Caller(Interface.CLI, actor="person")
AGENT = Caller(Interface.CLI, session="s1", is_known_agent=True)
REQUEST = SetConfigRequest("settings.python", "env")


@pytest.fixture
def project(shop):
    return Project.open(str(shop.root))


def read_python_setting(project):
    return Manifest.read(project).get_setting("python")


def get_refusing_gate(call, *args, **options):
    with pytest.raises(RefusedError) as raised:
        call(*args, **options)
    return raised.value.gate


def create_approved_proposal(project, caller=AGENT):
    proposal_id = submit_request(project, caller, REQUEST).proposal_id
    proposals.approve_proposal(project, proposals.get_proposal(project, proposal_id), "person")
    return proposal_id


@pytest.mark.parametrize("caller", [AGENT, Caller(Interface.MCP, session="s1")])
def test_an_agents_yes_only_proposes(project, caller):
    receipt = submit_request(project, caller, REQUEST, assume_yes=True, confirm=lambda _: True)
    assert (receipt.status, read_python_setting(project)) == (ReceiptStatus.PROPOSED, "")
    assert (
        get_refusing_gate(redeem_proposal, project, caller, receipt.proposal_id) == "not-approved"
    )


def test_an_approval_authorizes_one_commit(project):
    proposal_id = create_approved_proposal(project)
    assert redeem_proposal(project, AGENT, proposal_id).status is ReceiptStatus.COMMITTED
    assert read_python_setting(project) == "env"
    assert read_last_entries(project, 1)[0].get_text("actor") == "person"

    submit_request(project, PERSON, SetConfigRequest("settings.python", "null"), assume_yes=True)
    assert get_refusing_gate(redeem_proposal, project, AGENT, proposal_id) == "already-used"
    assert submit_request(project, AGENT, REQUEST).status is ReceiptStatus.PROPOSED


def test_repeating_the_approved_command_commits_it(project):
    create_approved_proposal(project)
    assert submit_request(project, AGENT, REQUEST).status is ReceiptStatus.COMMITTED


def test_an_approval_is_bound_to_its_arguments_its_session_and_the_state_it_showed(project):
    proposal_id = create_approved_proposal(project)
    other = SetConfigRequest("settings.python", "other")
    assert (
        get_refusing_gate(redeem_proposal, project, AGENT, proposal_id, other) == "content-changed"
    )
    assert (
        get_refusing_gate(redeem_proposal, project, AGENT.replace(session="s2"), proposal_id)
        == "other-session"
    )
    assert (
        get_refusing_gate(redeem_proposal, project, AGENT, "../../manifest") == "unknown-proposal"
    )
    submit_request(project, PERSON, other, assume_yes=True)
    assert get_refusing_gate(redeem_proposal, project, AGENT, proposal_id) == "content-changed"
    assert read_python_setting(project) == "other"


def test_an_approval_expires(project, monkeypatch):
    proposal_id, later = (
        create_approved_proposal(project),
        time.time() + proposals.PROPOSAL_TTL_SECONDS + 1,
    )
    monkeypatch.setattr(time, "time", lambda: later)
    assert get_refusing_gate(redeem_proposal, project, AGENT, proposal_id) == "expired"


def test_a_change_that_goes_stale_during_confirmation_is_not_committed(project):
    def confirm(_):
        return submit_request(
            project, PERSON, SetConfigRequest("settings.python", "raced"), assume_yes=True
        )

    assert (
        get_refusing_gate(submit_request, project, PERSON, REQUEST, confirm=confirm)
        == "content-changed"
    )


def test_nothing_is_written_without_confirmation(project):
    assert get_refusing_gate(submit_request, project, PERSON, REQUEST) == "write-gate"
    assert (
        submit_request(project, PERSON, REQUEST, confirm=lambda _: False).status
        is ReceiptStatus.DECLINED
    )
    assert read_python_setting(project) == ""


def test_a_secret_is_refused_before_anyone_is_asked_and_is_stored_nowhere(project, shop):
    token = make_fake_value("ghp_<a36>")
    request = SetConfigRequest("tools.sqlite.config.path", token)
    for caller in (PERSON, AGENT):
        assert (
            get_refusing_gate(submit_request, project, caller, request, assume_yes=True)
            == "secret-guard"
        )
    stored = (file for file in (shop.root / ".mokata").rglob("*") if file.is_file())
    assert not any(token in file.read_text() for file in stored)


def test_the_trust_dial_binds_the_cli_and_the_tool_wins_over_the_interface(project):
    proposal_id = create_approved_proposal(project)
    submit_request(
        project,
        PERSON,
        SetConfigRequest("settings.trust.config_set", "propose-only"),
        assume_yes=True,
    )
    staged = submit_request(
        project, PERSON, SetConfigRequest("settings.trust", '{"cli": "read-only"}'), assume_yes=True
    )
    proposals.approve_proposal(
        project, proposals.get_proposal(project, staged.proposal_id), "person"
    )
    redeem_proposal(project, PERSON, staged.proposal_id)

    assert get_refusing_gate(submit_request, project, PERSON, REQUEST, assume_yes=True) == "trust"
    assert get_refusing_gate(redeem_proposal, project, AGENT, proposal_id) == "trust"
    assert submit_request(project, Caller(Interface.MCP), REQUEST).status is ReceiptStatus.PROPOSED


def test_only_a_session_that_the_hooks_have_seen_counts_as_an_agents(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    assert not Caller.detect(project, Interface.CLI).is_known_agent
    record_activity(project, "s1", "claude")
    assert (
        get_refusing_gate(proposals.require_person, Caller.detect(project, Interface.CLI))
        == "self-protect"
    )


def test_a_persons_terminal_in_an_editor_is_not_an_agents_session(project, monkeypatch):
    record_activity(project, "s1", "claude")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert not Caller.detect(project, Interface.CLI).is_known_agent
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert Caller.detect(project, Interface.CLI).is_known_agent


def read_decisions(project):
    return [
        entry.get_text("decision")
        for entry in read_last_entries(project, 9)
        if entry.kind == "write_gate"
    ]


def patch_send(monkeypatch, send):
    plan = SetConfigRequest.plan
    monkeypatch.setattr(SetConfigRequest, "plan", lambda *args: plan(*args).replace(send=send))


def test_send_is_logged_and_its_approval_consumed_before_it_starts(project, monkeypatch):
    proposal_id = create_approved_proposal(project)

    def send():
        assert read_decisions(project) == ["begun"]
        assert get_refusing_gate(proposals.get_proposal, project, proposal_id) == "already-used"

    patch_send(monkeypatch, send)
    redeem_proposal(project, AGENT, proposal_id)
    assert read_decisions(project) == ["begun", "committed"]


def test_a_failed_send_releases_the_approval(project, monkeypatch):
    proposal_id = create_approved_proposal(project)
    patch_send(monkeypatch, Mock(side_effect=[MokataError("It does not answer."), None]))
    with pytest.raises(MokataError, match="does not answer"):
        redeem_proposal(project, AGENT, proposal_id)
    assert (read_decisions(project), read_python_setting(project)) == (["begun", "failed"], "")
    assert redeem_proposal(project, AGENT, proposal_id).status is ReceiptStatus.COMMITTED


def test_a_committed_proposal_cannot_be_declined(project):
    proposal = proposals.get_proposal(project, create_approved_proposal(project))
    redeem_proposal(project, AGENT, proposal.id)
    assert get_refusing_gate(proposals.decline_proposal, project, proposal) == "already-used"
