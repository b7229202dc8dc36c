"""The shared log: opt-in, gated or by standing consent, scanned, and append-only."""

import importlib
import re
import shutil
from pathlib import Path

import pytest

from mokata.errors import MokataError, RefusedError
from mokata.ledger.transaction import Transaction
from mokata.memory.change_plan import MemoryRequest
from mokata.team.database import SUBJECT_TOOLS
from mokata.team.shared_audit import (
    SetAuditConsent,
    ShareAudit,
    fetch_team_entries,
    has_audit_consent,
    share_audit_by_consent,
)
from support.team import TeamClone

pytestmark = pytest.mark.postgres

TOKEN = "ghp_" + "q7Rk2LmZ9xVb4NcT8wYd3HsJ6fAe1UgP5oKi"


@pytest.fixture(autouse=True)
def audit_sharing(ann, bob, postgres, monkeypatch):
    privileges = ("SELECT ON mokata_schema_version", "SELECT, INSERT ON mokata_audit_log")
    monkeypatch.setenv("MOKATA_AUDIT_PG_DSN", postgres.create_role(*privileges))
    for clone in (ann, bob):
        clone.configure(audit={"shared": True})
        clone.remember(f"by {clone.caller.actor}", "x")


def share_audit(clone):
    return clone.submit(ShareAudit.from_new_entries(clone.project))


def list_published_targets(clone):
    entries = fetch_team_entries(clone.project, "", 99)[::-1]
    return [
        (shared.actor, shared.fields["target"])
        for shared in entries
        if shared.entry.kind == "memory"
    ]


def test_each_entry_is_published_once_under_its_actor(ann, bob):
    stale = ShareAudit.from_new_entries(ann.project)
    assert [share_audit(clone).status for clone in (ann, bob, ann)] == ["committed"] * 2 + [
        "unchanged"
    ]
    ann.submit(stale)
    assert list_published_targets(bob) == [("ann", "by ann"), ("bob", "by bob")]


def test_a_second_clone_of_one_person_loses_nothing(ann, tmp_path):
    laptop = TeamClone(tmp_path / "laptop", actor="ann", audit={"shared": True})
    laptop.remember("on the laptop", "x")
    share_audit(ann), share_audit(laptop)
    assert list_published_targets(ann) == [("ann", "by ann"), ("ann", "on the laptop")]


def test_a_copied_checkout_neither_loses_nor_duplicates_entries(ann, tmp_path):
    copy = TeamClone(tmp_path / "copy", audit={"shared": True})
    shutil.copytree(ann.root, copy.root, dirs_exist_ok=True)
    ann.remember("later", "x"), copy.remember("in the copy", "x")
    share_audit(ann), share_audit(copy)
    assert list_published_targets(ann) == [
        ("ann", "by ann"),
        ("ann", "later"),
        ("copy", "in the copy"),
    ]


def test_nothing_leaves_without_the_opt_in_or_an_approval(ann):
    assert ann.run_cli("audit", "--share").gate == "write-gate"
    ann.configure(audit=None)
    with pytest.raises(MokataError, match="sharing is off"):
        share_audit(ann)
    assert "sharing is off" in ann.run_cli("audit", "--share", "--yes").assert_ok().out
    assert list_published_targets(ann) == []


def test_standing_consent_is_each_persons_own_and_can_be_revoked(ann, bob):
    ann.submit(SetAuditConsent(granted=True))
    bob.write(".mokata/manifest.json", ann.read(".mokata/manifest.json"))
    for clone in (ann, bob):
        clone.run_cli("sync").assert_ok()
    assert list_published_targets(ann) == [("ann", "by ann")]
    assert share_audit_by_consent(ann.project, ann.caller) == 0
    ann.submit(SetAuditConsent(granted=False))
    assert not has_audit_consent(ann.project)
    assert share_audit_by_consent(ann.project, ann.caller) is None


def test_the_trust_dial_outranks_standing_consent(ann):
    ann.submit(SetAuditConsent(granted=True))
    ann.configure(trust={"audit_share": "read-only"})
    assert ann.run_cli("audit", "--share").gate == "trust"


def test_a_secret_is_blocked_with_consent_too(ann):
    with Transaction(ann.project) as transaction:
        transaction.log("note", reason=f"it was\n{TOKEN}")
    ann.submit(SetAuditConsent(granted=True))
    for attempt in (
        lambda: share_audit(ann),
        lambda: share_audit_by_consent(ann.project, ann.caller),
    ):
        with pytest.raises(RefusedError, match="line 3 holds"):
            attempt()
    assert list_published_targets(ann) == []


def test_mokatas_own_ledger_entries_pass_the_secret_scan(shop):
    shop.set_config("settings.audit.shared", "true")
    shop.run_to_red()
    assert shop.get_write_gate("shop/cart.py", f'KEY = "{TOKEN}"\n') == "secret-guard"
    refusal = shop.check_write("shop/cart.py", f'api_secret = "{TOKEN[4:]}"\n')
    digest = re.search(r"--hash (\w+)", refusal.err)[1]
    ignore = ("--hash", digest, "--file", "shop/cart.py", "--reason", "a sample", "--yes")
    shop.run_cli("secret", "ignore", *ignore).assert_ok()
    assert shop.run_cli("memory", "add", "api_secret", TOKEN[4:], "--yes").gate == "secret-guard"
    shop.run_cli("memory", "add", "api token", "Rotated daily", "--yes").assert_ok()
    rule = ("--kind", "guardrail", "--pattern", "write_gate", "--yes")
    shop.run_cli("memory", "add", "no-gate", "Do not name it", *rule).assert_ok()
    shop.run_cli("audit", "--share", "--yes").assert_ok()


def test_the_log_of_other_projects_is_read_only_when_asked_for(ann, bob):
    bob.configure(project={"id": "p_other"})
    share_audit(ann), share_audit(bob)

    def list_actors(*flags):
        return {entry["actor"] for entry in ann.run_cli("audit", "--json", *flags).assert_ok().json}

    assert list_actors("--team") == {"ann"}
    assert list_actors("--team", "--project", "p_other") == {"bob"}
    assert list_actors("--team", "--all") == {"ann", "bob"}
    assert ann.run_cli("audit", "--list-projects", "--json").json == {"p_other": 2, "p_shop": 2}
    assert len(ann.run_cli("audit", "--team", "--tail", "1", "--json").json) == 1


def test_no_personal_subject_is_published(ann):
    ann.remember("job hunt", "x", scope="personal"), ann.forget("job hunt")
    assert ann.run_cli("memory", "add", "job offer", TOKEN, "--yes").gate == "secret-guard"
    share_audit(ann)
    assert list_published_targets(ann) == [("ann", "by ann"), *[("ann", "(not shared)")] * 2]
    assert "job" not in str(fetch_team_entries(ann.project, "", 99))


def test_each_tool_that_names_a_subject_is_known():
    for module in ("consolidation", "edit", "issues", "review", "import_export"):
        importlib.import_module(f"mokata.memory.{module}")
    assert {kind.tool for kind in MemoryRequest.__subclasses__()} == set(SUBJECT_TOOLS)


def test_no_path_of_this_machine_is_published(ann, bob):
    paths = (ann.root / "src/app.py", Path.home() / "backup.json", ann.root.parent / "ann-lane")
    with Transaction(ann.project) as transaction:
        transaction.log("memory", target=" ".join(map(str, paths)))
    share_audit(ann)
    assert list_published_targets(bob)[-1] == ("ann", "src/app.py backup.json ann-lane")
