"""Each release's stored files load without loss. `support/make_samples.py` writes them."""

import pkgutil
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mokata
from mokata.config.manifest import Manifest
from mokata.git.repo import Repo
from mokata.govern import proposals, write_gate
from mokata.govern.registry import deserialize_operation
from mokata.ledger.audit import check_chain, read_entries_since
from mokata.memory.outbox import Outbox
from mokata.project import LOCAL_DIRECTORY, STATE_DIRECTORY, Project
from mokata.runs.base import read_run_start
from mokata.runs.blobs import BlobStore
from mokata.runs.store import list_open_runs
from mokata.sessions.caller import read_session
from mokata.storage.documents import read_document
from mokata.team.project_switch import get_replica_owner, read_archived_replicas
from mokata.team.replica import read_replica_state
from mokata.team.uploads import PendingUpload, Upload
from mokata.verification.evidence.store import read_evidence
from mokata.workflow.planning.notes import read_notes
from support import in_process
from support.populated_shop import USER_SETTINGS
from support.postgres import empty_postgres, postgres_server  # noqa: F401

SAMPLES = sorted(Path(__file__).parent.glob("v*"))
EXPECTED_OUTPUT = {
    "config get settings.baseline.test_command": "python -m pytest -q",
    "spec show": "10% off 100 is 90",
    "spec list": "004-gift-cards",
    "spec show --spec total": "total ignores refunds",
    "sessions": "total ignores refunds",
    "plan show": "One function, naïvely",
    "rules": "No fees in code",
    "secret ignores": "made-up",
    "memory search greeting": "Grüß Gott",
    "vault pull checkout --dest -": "à la carte",
    "session list": "resumes at test",
    "skills migration": "make rollback",
    "repair": "every stored file can be read",
}
DOCUMENTS = {
    "mokata.verification.evidence.store:StoredEvidence": "project/temp_local/runs/open/*/evid*",
    "mokata.govern.proposals:Proposal": "project/temp_local/proposals/*",
    "mokata.harness.undo:_UndoDocument": "project/temp_local/unsetup.json",
    "mokata.ledger.chain:LedgerHead": "project/temp_local/ledger-head.json",
    "mokata.ledger.journal:_Journal": "interrupted/journal.json",
    "mokata.memory.backend:MemoryBatch": "interrupted/memory/store.db.inbox/.*",
    "mokata.memory.outbox:OutboxFile": "outbox/write-*",
    "mokata.workflow.planning.notes:BrainstormNotes": "project/temp_local/runs/notes/*",
    "mokata.verification.regression.degraded:_DegradedAccepted": "project/temp_local/degraded/*",
    "mokata.gates.rule_model:Rule": "project/rules/*",
    "mokata.runs.base:RunStart": "project/temp_local/runs/open/*/base.json",
    "mokata.runs.model:Run": "project/temp_local/runs/closed/*",
    "mokata.sessions.caller:Session": "project/temp_local/sessions/*",
    "mokata.sharing.catalog:_CatalogIndex": "index.json",
    "mokata.sharing.vault_index:VaultIndex": "project/vault/index.json",
    "mokata.spec_import.model:ImportDraft": "project/temp_local/imports/*",
    "mokata.specs.stored:StoredSpec": "project/specs/*",
    "mokata.team.project_switch:ArchivedReplica": "aside/*",
    "mokata.team.project_switch:_ReplicaOwner": "outbox/owner.json",
    "mokata.team.health:SyncHealth": "outbox/health.json",
    "mokata.team.replica:ReplicaState": "outbox/state.json",
    "mokata.team.uploads:PendingUpload": "uploads/*",
}
"""Each record that is stored as a document, and where a sample has it."""
TRANSIENT_DOCUMENTS = {"ToolCallRecord", "TreeSnapshot", "Window", "_FlaggedPaths"}
"""These last for one call or one process, or are recomputed."""


@pytest.fixture(params=SAMPLES, ids=lambda directory: directory.name)
def sample(request, shop):
    """The shop, with a sample for its `.mokata/`."""
    shutil.copytree(request.param / "project", shop.root / STATE_DIRECTORY, dirs_exist_ok=True)
    (shop.root / LOCAL_DIRECTORY / "memory").mkdir(exist_ok=True)
    with closing(sqlite3.connect(shop.root / LOCAL_DIRECTORY / "memory/store.db")) as store:
        store.executescript((request.param / "store.sql").read_text(encoding="utf-8"))
    shop.directory, shop.project = request.param, Project.from_root(str(shop.root))
    shop.get_output = lambda command, *extra_args: (
        in_process.run_cli(shop.root, *command.split(), *extra_args).assert_ok().out
    )
    return shop


def search_source(pattern):
    files = Path(mokata.__file__).parents[3].glob("*/src/**/*.py")
    return {name for file in files for name in re.findall(pattern, file.read_text("utf-8"))}


def test_the_newest_sample_has_every_document_that_is_read():
    document_types = search_source(
        r"\b(?:read_document|read_disposable|load_document)\(\s*(_?[A-Z]\w*)"
    )
    assert document_types - TRANSIENT_DOCUMENTS == {name.partition(":")[2] for name in DOCUMENTS}
    assert all(any(SAMPLES[-1].glob(glob)) for glob in DOCUMENTS.values())


@pytest.mark.parametrize("directory", SAMPLES, ids=lambda directory: directory.name)
def test_each_sample_has_every_kind_of_upload(directory):
    uploads = [read_document(PendingUpload, str(file)) for file in directory.glob("uploads/*")]
    loaded = [
        deserialize_operation(Upload, upload.upload_type, upload.arguments) for upload in uploads
    ]
    assert {type(upload).__name__ for upload in loaded} == search_source(r"class (\w+)\(Upload[,)]")


@pytest.mark.parametrize("directory", SAMPLES, ids=lambda directory: directory.name)
def test_each_document_is_read_with_no_key_left_over(directory):
    for name, glob in DOCUMENTS.items():
        kind = pkgutil.resolve_name(name)
        assert all(read_document(kind, str(file)) for file in directory.glob(glob)), name


def test_unsetup_restores_the_original_settings(sample):
    sample.write(
        ".claude/settings.json", (sample.directory / "claude-settings.json").read_text("utf-8")
    )
    sample.get_output("unsetup claude --yes")
    assert sample.read(".claude/settings.json") == USER_SETTINGS


def test_commands_show_the_stored_data(sample):
    for command, text in EXPECTED_OUTPUT.items():
        assert text in sample.get_output(command), command


def test_the_open_run_keeps_its_state(sample):
    project, (run,) = sample.project, list_open_runs(sample.project)
    assert list(read_evidence(project, run).reds) == ["tests/test_discount.py::test_discount"]
    assert read_notes(project, run).approaches[0].name == "helper"
    blobs = BlobStore(project, Repo.find(project.root))
    assert (
        b"Not committed" in blobs.read([read_run_start(project, run).uncommitted["README.md"]])[0]
    )
    assert read_session(project, "s1").client == "claude"
    (file,) = sample.root.glob(f"{LOCAL_DIRECTORY}/proposals/*")
    assert (
        write_gate.load_request(proposals.find_proposal(project, file.stem)).item.value == "Kafka"
    )


def test_new_entries_extend_the_ledger_chain(sample):
    before = check_chain(sample.project).entry_count
    sample.get_output("memory add cache Valkey --yes")
    after = check_chain(sample.project)
    assert (after.entry_count, after.errors) == (before + 2, ())


def test_an_interrupted_write_is_finished(sample):
    shutil.copytree(
        sample.directory / "interrupted", sample.root / LOCAL_DIRECTORY, dirs_exist_ok=True
    )
    assert "cache: Redis" in sample.get_output("memory")
    assert check_chain(sample.project).errors == ()


def test_exports_are_imported(sample):
    shutil.rmtree(sample.root / LOCAL_DIRECTORY)
    shutil.rmtree(sample.root / STATE_DIRECTORY / "rules")
    sample.get_output("import --force --yes", sample.directory / "stack.json")
    assert "No fees in code" in sample.get_output("rules")
    sample.get_output("memory import --yes", sample.directory / "memory-export.json")
    assert "Grüß Gott" in sample.get_output("memory")


def test_unsent_writes_are_still_pending(sample):
    outbox = Outbox(sample.project, Manifest.read(sample.project))
    shutil.copytree(sample.directory / "outbox", outbox.directory)
    assert [write.edits[0].after.value for write in outbox.read_writes()] == ["Offline"]
    assert read_replica_state(outbox)
    Path(outbox.state_path).unlink()
    assert get_replica_owner(outbox) == "p_shop"
    shutil.copytree(sample.directory / "aside", outbox.directory, dirs_exist_ok=True)
    assert {item.value for item in read_archived_replicas(outbox)[0].items} == {
        "Elastic",
        "Offline",
    }


@pytest.mark.postgres
def test_the_team_database_can_be_joined(sample, empty_postgres):  # noqa: F811
    empty_postgres.run_sql((sample.directory / "postgres.sql").read_text(encoding="utf-8"))
    last_seq = check_chain(sample.project).entry_count
    shutil.copytree(sample.directory / "uploads", sample.root / LOCAL_DIRECTORY / "uploads")
    for command in ("config set settings.project.id p_shop", "mode set team"):
        sample.get_output(f"{command} --yes")
    reconciled_tools = {
        entry.get_text("tool") for entry in read_entries_since(sample.project, last_seq)
    }
    assert reconciled_tools >= {"audit_share", "session_push", "team_init"}
    assert "failed" not in sample.get_output("audit")
    sample.get_output("sync")
    assert "search: Elastic" in sample.get_output("memory")
    assert "discount" in sample.get_output("session list")
    assert "session_push" in sample.get_output("audit --team")
