import json
import os
import shutil
from pathlib import Path

import pytest

from mokata.errors import RefusedError
from mokata.govern.write_gate import submit_request
from mokata.ledger.transaction import Transaction
from mokata.runs.store import list_open_runs
from mokata.sessions.caller import Caller, Interface
from mokata.sharing.bundle import compute_bundle_hash
from mokata.sharing.bundle_export import APPROVAL_NOT_TRANSFERRED
from mokata.sharing.bundle_push import PushSession
from mokata.sharing.bundle_store import BUNDLES_DIRECTORY
from mokata.team.errors import DatabaseUnavailableError
from mokata.workflow.planning.notes import parse_notes, read_notes, save_notes
from support.postgres import postgres, postgres_server  # noqa: F401
from support.reference import get_reference_file
from support.shop import DISCOUNT, NEW_TEST, SPEC

BRAINSTORM = {
    "topic": "discounts",
    "anchor": "add percent discounts",
    "questions": [{"text": "Percent or fixed?", "answer": "percent"}],
    "approaches": [{"name": "helper", "summary": "a pure function"}, {"name": "class"}],
}
SCOPED_SPEC = {**SPEC, "scope": {"authorized": ["shop/cart.py", "shop/tax.py"]}}


def emit_spec(checkout, *flags, **changes):
    checkout(
        "spec", "emit", "--file", checkout.put("local/spec.json", SPEC | changes), "--yes", *flags
    )


def amend_spec(checkout, spec):
    checkout(
        "spec", "amend", "--file", checkout.put("local/spec.json", spec), "--reason", "so", "--yes"
    )


def start_brainstorm(checkout, **changes):
    checkout("brainstorm", "discounts")
    with Transaction(checkout.project) as transaction:
        save_notes(transaction, get_open_run(checkout), parse_notes(BRAINSTORM | changes))


def get_open_run(checkout):
    (run,) = list_open_runs(checkout.project)
    return run


def push_session(checkout, *flags, target=None):
    """Push as `work`, and copy the bundle file to `target` as git would."""
    output = checkout("session", "push", "work", "--yes", *flags)
    if target:
        target.put(
            f"{BUNDLES_DIRECTORY}/work.json", checkout.read(f"{BUNDLES_DIRECTORY}/work.json")
        )
    return output


def pull_session(checkout, *flags):
    return checkout("session", "pull", "work", "--yes", *flags)


def read_bundle(checkout, tag="work"):
    return json.loads(checkout.read(f"{BUNDLES_DIRECTORY}/{tag}.json"))


def write_rehashed_bundle(checkout, document):
    checkout.put(
        f"{BUNDLES_DIRECTORY}/work.json", document | {"content_hash": compute_bundle_hash(document)}
    )


@pytest.fixture(params=["local", pytest.param("postgres", marks=pytest.mark.postgres)])
def transport(request, workspace, teammate):
    """Both workspaces see the same bundles, over the transport that their mode selects."""
    if request.param == "postgres":
        request.getfixturevalue("postgres")
        for checkout in (workspace, teammate):
            checkout.configure(mode="team", project={"id": "p_shop"})
    return request.param


def copy_bundles(transport, source, target):
    if transport == "local":
        shutil.copytree(
            source.root / BUNDLES_DIRECTORY, target.root / BUNDLES_DIRECTORY, dirs_exist_ok=True
        )


def test_the_spec_is_transferred_intact_and_resume_continues(workspace, teammate, transport):
    emit_spec(workspace)
    push_session(workspace, "--author", "Ada")
    copy_bundles(transport, workspace, teammate)
    assert f"work @{transport} · resumes at test · Ada · 20" in teammate("session", "list")
    assert "Deferred: D1 coupons" in pull_session(teammate)
    local_run, pulled_run = get_open_run(workspace), get_open_run(teammate)
    assert (pulled_run.id, pulled_run.spec, pulled_run.required_evidence) == (
        local_run.id,
        local_run.spec,
        local_run.required_evidence,
    )
    assert teammate.read(pulled_run.spec_file) == workspace.read(local_run.spec_file)
    assert "test_discount" in teammate("resume", "work")
    assert "Nothing to change" in pull_session(teammate)
    assert "Nothing to change" in pull_session(workspace)


def test_a_push_replaces_nothing_silently(workspace, transport):
    emit_spec(workspace)
    push_session(workspace)
    assert "Nothing to change" in push_session(workspace)
    emit_spec(workspace, title="Another")
    assert "--force" in workspace.expect_error("session", "push", "work", "--yes")
    assert "REPLACES the bundle `work`" in push_session(workspace, "--force")


def test_a_push_stops_if_somebody_pushed_while_it_was_being_approved(workspace, transport):
    emit_spec(workspace)

    def approve_late(_change):
        push_session(workspace, "--requirements-only")
        return True

    with pytest.raises(RefusedError, match="content-changed"):
        submit_request(
            workspace.project,
            Caller(Interface.CLI),
            PushSession("work", force=True),
            confirm=approve_late,
        )
    assert "requirements only" in workspace("session", "list")


def test_a_rename_keeps_content_and_author_and_replaces_nothing_silently(workspace, transport):
    emit_spec(workspace)
    workspace("session", "push", "other", "--requirements-only", "--yes")
    push_session(workspace, "--author", "Ada")
    assert "Nothing to change" in workspace("session", "name", "work", "work")
    assert "--force" in workspace.expect_error("session", "name", "work", "other", "--yes")
    workspace("session", "name", "work", "other", "--yes", "--force")
    rows = workspace.run_json("session", "list")["bundles"]
    assert [(row["tag"], row["author"]) for row in rows] == [("other", "Ada")]
    assert get_open_run(workspace).name == "other"
    assert "Nothing to change" in workspace("session", "push", "other")
    if transport == "local":
        assert read_bundle(workspace, "other")["provenance"]["prior_names"] == ["work"]


def test_a_run_is_finished_in_the_other_clone_on_evidence_of_its_own(shop, workspace, teammate):
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_cli("gate", "override", "spec-scope", "--reason", "in a hurry", "--yes").assert_ok()
    shop.commit()
    push_session(workspace)
    shop.commit()
    assert "hurry" not in json.dumps(read_bundle(workspace))
    clone = shop.with_root(teammate.root)
    clone.run_git("pull", "-q")
    pull_session(teammate)
    assert (get_open_run(teammate).unlocks, get_open_run(teammate).overrides) == ((), ())
    assert clone.get_write_gate("shop/cart.py") == "no-code-without-failing-test"
    assert clone.read("tests/test_discount.py") == NEW_TEST
    clone.run_tests().assert_ok()
    clone.assert_proved()


def test_pulling_a_bundle_before_its_branch_does_not_block_git_switch(shop, workspace, teammate):
    shop.run_git("switch", "-qc", "feature")
    emit_spec(workspace)
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.append("shop/cart.py", DISCOUNT)
    shop.commit()
    push_session(workspace, target=teammate)
    assert "on the branch feature" in pull_session(teammate)
    assert teammate.run_json("spec", "show")["title"] == SPEC["title"]
    clone = shop.with_root(teammate.root)
    clone.run_git("fetch", "-q")
    clone.run_git("switch", "-q", "feature")
    clone.run_tests().assert_ok()
    clone.assert_proved()


def test_work_that_is_committed_together_with_the_bundle_is_the_runs(shop, workspace, teammate):
    emit_spec(workspace)
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.append("shop/cart.py", DISCOUNT)
    push_session(workspace)
    shop.commit()
    clone = shop.with_root(teammate.root)
    clone.run_git("pull", "-q")
    pull_session(teammate)
    clone.run_tests().assert_ok()
    clone.assert_proved()


def test_an_approach_is_approved_again(shop, workspace, teammate):
    start_brainstorm(workspace)
    workspace("brainstorm", "--approve", "helper", "--yes")
    push_session(workspace, target=teammate)
    pull_session(teammate)
    run = get_open_run(teammate)
    notes = read_notes(teammate.project, run)
    assert (run.approach, notes.chosen, notes.questions[0].answer) == (None, "helper", "percent")
    assert APPROVAL_NOT_TRANSFERRED in run.note
    assert shop.with_root(teammate.root).get_write_gate("shop/cart.py") == "approach-approval"


def test_an_unfinished_brainstorm_needs_allow_in_progress(workspace):
    assert "no run is open" in push_session(workspace)
    start_brainstorm(workspace)
    assert "--allow-in-progress" in workspace.expect_error("session", "push", "work", "--yes")
    assert "Percent or fixed?" in push_session(workspace, "--allow-in-progress", "--save-first")


def test_a_requirements_only_bundle_is_pulled_into_another_codebase(workspace, empty_workspace):
    start_brainstorm(workspace)
    push_session(workspace, "--requirements-only")
    assert "helper" not in json.dumps(read_bundle(workspace))
    empty_workspace("stacks", "install", "go-service", "--yes")
    pull_session(workspace, "--into", empty_workspace.root)
    notes = read_notes(empty_workspace.project, get_open_run(empty_workspace))
    assert (notes.anchor, notes.approaches) == ("add percent discounts", ())
    assert [(question.text, question.answer) for question in notes.questions] == [
        ("Percent or fixed?", "percent")
    ]


def test_another_codebase_needs_force_but_a_clone_that_grew_does_not(
    workspace, teammate, empty_workspace
):
    emit_spec(workspace)
    push_session(workspace, target=teammate)
    teammate.put("venv/x", "")
    pull_session(teammate)
    empty_workspace("stacks", "install", "go-service", "--yes")
    push_session(workspace, target=empty_workspace)
    assert "another codebase" in empty_workspace.expect_error("session", "pull", "work", "--yes")
    assert "warning: It was made in another codebase" in pull_session(empty_workspace, "--force")


def test_all_open_runs_are_pushed_unless_one_is_named(workspace, teammate):
    emit_spec(workspace)
    first = get_open_run(workspace)
    emit_spec(workspace, "--new", title="Second")
    push_session(workspace, target=teammate)
    pull_session(teammate)
    arrived = {run.title: run.is_parked for run in list_open_runs(teammate.project)}
    assert arrived == {"Second": False, first.title: True}
    push_session(workspace, "--run", first.label, "--force")
    assert "Second" not in json.dumps(read_bundle(workspace))


def test_a_run_that_comes_back_amended_needs_force_and_keeps_its_history(workspace, teammate):
    emit_spec(workspace)
    push_session(workspace, target=teammate)
    pull_session(teammate)
    amend_spec(teammate, SCOPED_SPEC)
    push_session(teammate, "--force", target=workspace)
    assert "is open here" in workspace.expect_error("session", "pull", "work", "--yes")
    assert "+ scope shop/tax.py" in pull_session(workspace, "--force")
    assert get_open_run(workspace).spec == get_open_run(teammate).spec
    assert [
        old["spec"]["version"]
        for old in json.loads(workspace.read(get_open_run(workspace).spec_file))["history"]
    ] == [1]


def test_a_run_that_has_ended_is_not_reopened_silently(workspace):
    emit_spec(workspace)
    push_session(workspace)
    workspace("ship", "--landing", "discarded", "--yes")
    assert "has ended" in workspace.expect_error("session", "pull", "work", "--yes")


def test_machine_paths_are_redacted_and_routes_are_kept(workspace):
    answer = (
        f"See {workspace.root}/shop/cart.py, {Path.home()}/notes/a.md, (/Users/ada/src/b.py) and "
        "C:\\Users\\ada\\c.txt. Keep /api/users, /home/feed/new and https://x.test/home/a/b.c"
    )
    targets = ["/opt/checkout/d.py", f"{workspace.root}/shop/tax.py"]
    start_brainstorm(
        workspace,
        questions=[{"text": "Where?", "answer": answer}],
        approaches=[{"name": "a", "targets": targets}],
    )
    push_session(workspace, "--allow-in-progress")
    shared = read_bundle(workspace)["state"]["brainstorm_progress"]
    assert shared["questions"][0]["answer"] == (
        "See shop/cart.py, a.md, (b.py) and "
        "c.txt. Keep /api/users, /home/feed/new and https://x.test/home/a/b.c"
    )
    assert shared["approaches"][0]["targets"] == ["d.py", "shop/tax.py"]
    assert str(workspace.root.parent) not in json.dumps(read_bundle(workspace))


def test_a_secret_is_neither_pushed_nor_pulled(workspace, teammate, token):
    emit_spec(workspace)
    push_session(workspace)
    document = read_bundle(workspace)
    document["state"]["unread"] = {"note": f"one\n{token}"}
    write_rehashed_bundle(teammate, document)
    assert "secret-guard" in teammate.expect_error("session", "pull", "work", "--yes", "--force")
    brainstorm_run = get_open_run(workspace)
    with Transaction(workspace.project) as transaction:
        save_notes(transaction, brainstorm_run, parse_notes({"anchor": f"use\n{token}"}))
    assert "secret-guard" in workspace.expect_error("session", "push", "work", "--yes", "--force")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("10% off", "90% off", "content hash"),
        ('"schema_version": 2', '"schema_version": 3', "newer mokata"),
        ("mokata-session-bundle", "other", "`kind`"),
        ("{", "<<<<<<< HEAD", "merge conflict"),
    ],
)
def test_a_damaged_bundle_is_listed_but_not_pulled(workspace, teammate, old, new, cause):
    emit_spec(workspace)
    push_session(workspace)
    teammate.put(
        f"{BUNDLES_DIRECTORY}/work.json",
        workspace.read(f"{BUNDLES_DIRECTORY}/work.json").replace(old, new),
    )
    assert cause in teammate.expect_error("session", "pull", "work", "--yes", "--force")
    assert "unusable" in teammate("session", "list")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("pipeline_run__../../x", {}, "run's id"),
        ("trail__{id}", {"spec_file": ".mokata/specs/../manifest.json"}, "not in .mokata/specs"),
        ("trail__{id}", {"base": "--output=x"}, "commit"),
        ("emitted_spec", SPEC | {"scope": {"authorized": ["../x"]}}, "inside the project"),
        ("emitted_spec", [1], "emitted_spec"),
        ("brainstorm_progress", {"questions": 3}, "questions"),
    ],
)
def test_a_bundle_with_a_valid_hash_is_still_validated(workspace, teammate, key, value, cause):
    emit_spec(workspace)
    push_session(workspace)
    document = read_bundle(workspace)
    document["state"][key.format(id=get_open_run(workspace).id)] = value
    write_rehashed_bundle(teammate, document)
    assert cause in teammate.expect_error("session", "pull", "work", "--yes", "--force")


def test_approvals_and_evidence_in_a_bundle_are_never_read(shop, workspace, teammate):
    emit_spec(workspace)
    push_session(workspace)
    document, run_id = read_bundle(workspace), get_open_run(workspace).id
    document["state"] |= {
        f"tdd_phase__{run_id}": {"red": ["test_discount"]},
        f"gate_override__{run_id}": {"scopes": ["no-code-without-failing-test"]},
        "approved_approach": {"approach": {"name": "helper"}, "approver": "Ada"},
    }
    write_rehashed_bundle(teammate, document)
    pull_session(teammate)
    assert get_open_run(teammate).approach is None
    assert (
        shop.with_root(teammate.root).get_write_gate("shop/cart.py")
        == "no-code-without-failing-test"
    )


def test_a_tag_or_symlink_cannot_escape_the_bundle_directory(workspace, tmp_path):
    emit_spec(workspace)
    assert "cannot be a tag" in workspace.expect_error(
        "session", "push", "../manifest", "--yes", "--force"
    )
    push_session(workspace)
    assert "cannot be a tag" in workspace.expect_error("session", "name", "work", "a/b", "--yes")
    os.symlink(workspace.root / "README.md", workspace.root / BUNDLES_DIRECTORY / "link.json")
    assert "is a link" in workspace.expect_error("session", "push", "link", "--yes", "--force")
    assert "work @local" in workspace("session", "list")


def test_a_team_never_falls_back_to_a_file_by_itself(workspace, monkeypatch):
    monkeypatch.delenv("MOKATA_PG_DSN", raising=False)
    emit_spec(workspace)
    workspace.configure(mode="team")
    assert "MOKATA_PG_DSN" in workspace.expect_error("session", "push", "work", "--yes")
    assert BUNDLES_DIRECTORY in workspace.expect_error(
        "session", "push", "work", "--to", "vault", "--yes"
    )
    push_session(workspace, "--file")
    listing = workspace.run_json("session", "list")
    assert [row["transport"] for row in listing["bundles"]] == ["local"]
    assert "MOKATA_PG_DSN" in listing["skipped"]


@pytest.mark.postgres
def test_an_unresponsive_database_fails_a_push_and_is_skipped_in_a_list(workspace, request):
    server = request.getfixturevalue("postgres").server
    emit_spec(workspace)
    push_session(workspace, "--file")
    with server.suspend():
        with pytest.raises(DatabaseUnavailableError) as caught:
            push_session(workspace, "--to", "postgres")
        listing = workspace.run_json("session", "list")
    assert [row["transport"] for row in listing["bundles"]] == ["local"]
    assert "Postgres was skipped" in listing["skipped"]
    assert server.password not in f"{caught.value}{listing}"


@pytest.mark.postgres
@pytest.mark.usefixtures("postgres")
def test_projects_in_one_database_are_kept_apart(workspace, teammate, empty_workspace):
    for checkout, name in ((workspace, "p_one"), (teammate, "p_two")):
        checkout.configure(project={"id": name})
        emit_spec(checkout, title=name)
        push_session(checkout, "--to", "postgres")

    def list_projects(checkout, *flags):
        return [row["project"] for row in checkout.run_json("session", "list", *flags)["bundles"]]

    assert (
        list_projects(workspace)
        == list_projects(empty_workspace, "--project", "p_one")
        == ["p_one"]
    )
    assert (
        list_projects(empty_workspace, "--all")
        == empty_workspace.run_json("session", "list", "--list-projects")
        == ["p_one", "p_two"]
    )
    assert "--all" in empty_workspace.expect_error("session", "list")


@pytest.mark.parametrize("version", [1, 2])
def test_a_bundle_of_mokata_0_0_25_is_pulled_and_continued(shop, workspace, version):
    document = json.loads(get_reference_file("session-bundles/discount.json").read_text("utf-8"))
    if version == 1:
        newer = ("transcript", "meta", "cross_repo", "origin_repo")
        write_rehashed_bundle(
            workspace, {k: v for k, v in document.items() if k not in newer} | {"schema_version": 1}
        )
    else:
        workspace.put(f"{BUNDLES_DIRECTORY}/work.json", document)
    (workspace.root / "README.md").unlink()
    pull_session(workspace)
    run = get_open_run(workspace)
    assert (run.approach, run.spec.scope.deferred[0].markers) == (None, ("coupon_code",))
    assert "spec amend" in workspace("resume")
    spec = workspace.run_json("spec", "show") | {
        "tests": [{"name": "test_discount", "ac_ids": ["AC1", "AC2"]}]
    }
    amend_spec(workspace, spec)
    assert "spec amend" not in workspace("resume")
    assert "test_discount" in workspace("resume")


def test_the_requirements_of_mokata_0_0_25_are_pulled(workspace):
    workspace.put(
        f"{BUNDLES_DIRECTORY}/work.json",
        get_reference_file("session-bundles/reqs.json").read_bytes(),
    )
    pull_session(workspace)
    assert read_notes(workspace.project, get_open_run(workspace)).questions[0].answer == "percent"
