"""Every corruption of every stored file gives a clear message, active gates and a repair."""

import json
import re
import sqlite3
from contextlib import closing
from enum import Enum, auto

import pytest

from mokata.admin.doctor.report import diagnose_project
from mokata.diagnostics import DiagnosticLevel
from mokata.memory.backend import MemoryBatch
from mokata.memory.item import MemoryItem
from mokata.memory.local import LocalMemory
from mokata.project import LOCAL_DIRECTORY, MANIFEST_PATH, STATE_DIRECTORY
from support.crash_injection import diff_states, read_project_state, restore_snapshot, take_snapshot
from support.populated_shop import FALSE_POSITIVE


class FileKind(Enum):
    COMMITTED = auto()
    """`repair` restores it from git."""
    BACKED_UP = auto()
    """Local, with a backup copy."""
    LOCAL = auto()
    """`repair` quarantines it."""
    REPORTED = auto()
    """`doctor` names it and its fix."""
    HARMLESS = auto()
    """Free text, or regenerated on demand."""


FILES = {
    "manifest.json": FileKind.COMMITTED,
    "secret-ignores.json": FileKind.COMMITTED,
    "specs/total-*": FileKind.COMMITTED,
    "specs/percent-*": FileKind.COMMITTED,
    "rules/*": FileKind.COMMITTED,
    "vault/index.json": FileKind.COMMITTED,
    "session-bundles/*": FileKind.COMMITTED,
    "vault/*.md": FileKind.REPORTED,
    "launch.sh": FileKind.REPORTED,
    "fallback.sh": FileKind.REPORTED,
    "skills/*": FileKind.HARMLESS,
    ".gitattributes": FileKind.HARMLESS,
    "temp_local/runs/open/*/run.json": FileKind.BACKED_UP,
    "temp_local/runs/open/*/run.spare.json": FileKind.BACKED_UP,
    "temp_local/runs/open/*/evidence.json": FileKind.LOCAL,
    "temp_local/runs/open/*/base.json": FileKind.LOCAL,
    "temp_local/runs/closed/*": FileKind.LOCAL,
    "temp_local/runs/notes/*": FileKind.LOCAL,
    "temp_local/imports/*": FileKind.LOCAL,
    "temp_local/blobs/*": FileKind.LOCAL,
    "temp_local/memory/store.db": FileKind.LOCAL,
    "temp_local/audit/ledger.jsonl": FileKind.REPORTED,
    "temp_local/ledger-head.json": FileKind.HARMLESS,
    "temp_local/proposals/*": FileKind.HARMLESS,
    "temp_local/sessions/*": FileKind.HARMLESS,
    "temp_local/told/briefing*": FileKind.HARMLESS,
    "temp_local/plans/*": FileKind.HARMLESS,
    "temp_local/graph/index.db": FileKind.HARMLESS,
    "temp_local/unsetup.json": FileKind.HARMLESS,
    "temp_local/install": FileKind.HARMLESS,
    "temp_local/.gitignore": FileKind.HARMLESS,
}
PENDING_WRITE_FILES = (
    *("memory/store.db.inbox/1-a", "uploads/a"),
    *("memory/store.db.team/write-000000001-1-a", "memory/store.db.team/aside-a"),
)
DEFAULT_SUITE_GLOBS = ("manifest.json", "temp_local/runs/open/*/run.json")
CORRUPTIONS = {
    "truncated": lambda old: old[: len(old) // 3],
    "empty": lambda old: b"",
    "a list": lambda old: b"[1]",
    "other keys": lambda old: b'{"schema_version": 1, "id": [], "x": 1}',
    "zeroed": lambda old: bytes(len(old)),
    "not text": lambda old: b"\xff\xfe\x80" + old,
    "nested": lambda old: b"[" * 5000 + b"]" * 5000,
}
READ_COMMANDS = (
    *("status", "verify", "progress", "sessions", "audit", "approve", "bootstrap", "plan list"),
    *("spec list", "spec show", "memory", "memory search engine", "rules", "secret ignores"),
    *("vault list", "session list", "skills", "config list", "query callers total"),
)
LIST_COMMANDS = (
    *("config list", "secret ignores", "spec list"),
    *("rules", "vault list", "session list"),
)


def parametrize_files(*kinds):
    return pytest.mark.parametrize(
        "glob",
        [
            pytest.param(glob, marks=() if glob in DEFAULT_SUITE_GLOBS else pytest.mark.faults)
            for glob, kind in FILES.items()
            if kind in kinds or not kinds
        ],
    )


def find_stored_file(shop, glob):
    return next((shop.root / STATE_DIRECTORY).glob(glob))


def collect_diagnostics(shop):
    checks = diagnose_project(shop.project)
    return {
        f"{check.subject}: {check.message} {check.fix}"
        for check in checks
        if check.level is not DiagnosticLevel.OK
    }


def assert_gates_are_on(shop):
    assert shop.is_write_blocked("shop/tax.py", "RATE = 5\n")
    assert shop.is_write_blocked("shop/cart.py", "FEE = 5\n")
    assert shop.is_write_blocked("notes.md", f"api_key = '{FALSE_POSITIVE}'\n")
    assert not shop.is_write_blocked("README.md", "More words.\n")


def test_the_table_has_every_stored_file(shop_copy):
    directory = shop_copy.root / STATE_DIRECTORY
    listed_files = {file for glob in FILES for file in directory.glob(glob)}
    files = {file for file in directory.rglob("*") if file.is_file() and file.stat().st_size}
    assert files == listed_files


@parametrize_files()
def test_corruption_is_reported_and_repaired_with_no_other_loss(shop_copy, glob):
    file, kind, project = find_stored_file(shop_copy, glob), FILES[glob], shop_copy.project
    name, original = project.get_relative_path(str(file)), file.read_bytes()
    baseline = collect_diagnostics(shop_copy)
    before, initial_snapshot = read_project_state(project), take_snapshot(shop_copy.root)
    for label, corrupt in CORRUPTIONS.items():
        restore_snapshot(shop_copy.root, initial_snapshot)
        file.write_bytes(corrupt(original))
        new_diagnostics = collect_diagnostics(shop_copy) - baseline
        assert new_diagnostics or kind is FileKind.HARMLESS, label
        if glob not in DEFAULT_SUITE_GLOBS or label == "truncated":
            for command in READ_COMMANDS:  # any error but one of mokata's own is raised
                shop_copy.run_command(command)
        assert_gates_are_on(shop_copy)
        if kind in (FileKind.HARMLESS, FileKind.REPORTED):
            continue

        repairable = [text for text in new_diagnostics if "`mokata repair`" in text]
        assert any(file.name in text for text in repairable), (label, new_diagnostics)
        assert name in shop_copy.run_confirmed("repair").out
        assert corrupt(original) in [
            f.read_bytes() for f in shop_copy.root.glob(f"{LOCAL_DIRECTORY}/damaged/*/*")
        ]
        changed = diff_states(before, read_project_state(project))
        changed.discard(f"{LOCAL_DIRECTORY}/audit/ledger.jsonl")
        may_differ = (
            {name, "memory" if "memory" in name else name} if kind is FileKind.LOCAL else set()
        )
        assert {text for text in changed if "/damaged/" not in text} <= may_differ, label
        assert not any("repair" in text for text in collect_diagnostics(shop_copy)), label
        assert_gates_are_on(shop_copy)
        assert not shop_copy.is_write_blocked("shop/cart.py", "x = 1\n")


def iter_mistyped_copies(value):
    """Copies of a JSON value, each with one part of another type."""
    yield [7] if isinstance(value, dict | str) else {"x": None}
    if isinstance(value, dict):
        for key in value:
            yield from (value | {key: other} for other in iter_mistyped_copies(value[key]))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in iter_mistyped_copies(value[0]))


@pytest.mark.faults
@pytest.mark.parametrize("glob", ["manifest.json", "temp_local/audit/ledger.jsonl"])
def test_no_part_of_an_untyped_file_can_crash_a_command(shop_copy, glob):
    """The other files are read as records, whose fields the codec validates."""
    file = find_stored_file(shop_copy, glob)
    text = file.read_text(encoding="utf-8")
    for value in iter_mistyped_copies(
        json.loads(text.splitlines()[-1] if "ledger" in glob else text)
    ):
        file.write_text(json.dumps(value) + "\n")
        collect_diagnostics(shop_copy)
        for command in ("status", "audit", "bootstrap", "memory add a b --yes", "govern"):
            shop_copy.run_command(command)
        assert shop_copy.is_write_blocked("shop/tax.py", "RATE = 5\n")


@parametrize_files(FileKind.COMMITTED)
def test_a_file_as_windows_saves_it_reads_the_same_or_the_cause_is_named(shop_copy, glob):
    file, baseline = find_stored_file(shop_copy, glob), collect_diagnostics(shop_copy)
    text = file.read_text(encoding="utf-8")
    outputs = [shop_copy.run_command(command).out for command in LIST_COMMANDS]
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert collect_diagnostics(shop_copy) == baseline
    assert [shop_copy.run_command(command).out for command in LIST_COMMANDS] == outputs
    for encoding in ("utf-16", "cp1252"):
        file.write_text(text.replace('"', '"é', 1), encoding=encoding)
        assert any("UTF-8" in message for message in collect_diagnostics(shop_copy)), encoding


@parametrize_files(FileKind.COMMITTED, FileKind.BACKED_UP, FileKind.LOCAL)
def test_a_newer_version_is_named_and_never_destroyed(shop_copy, glob):
    file = find_stored_file(shop_copy, glob)
    if file.suffix == ".db":
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA user_version = 99")
    elif file.suffix == ".json":
        file.write_bytes(re.sub(rb'version": \d+', b'version": 99', file.read_bytes(), count=1))
    else:
        pytest.skip("it is a user's own file, with no format of mokata's")
    newer = file.read_bytes()

    assert any("pgrade" in item for item in collect_diagnostics(shop_copy))
    assert_gates_are_on(shop_copy)
    shop_copy.run_command("ship --landing discarded --yes" if "specs" in glob else "status")
    shop_copy.run_command("repair --yes")
    candidates = (
        [file]
        if FILES[glob] is FileKind.COMMITTED
        else (shop_copy.root / LOCAL_DIRECTORY).rglob("*")
    )
    assert newer in [item.read_bytes() for item in candidates if item.is_file()]


@pytest.mark.faults
def test_yes_does_not_close_a_run_that_a_newer_mokata_opened(shop_copy):
    for file in shop_copy.root.glob(f"{LOCAL_DIRECTORY}/runs/open/*/run*.json"):
        file.write_text('{"schema_version": 2}')
    assert "Upgrade mokata" in shop_copy.run_command("repair --yes").err
    assert shop_copy.is_write_blocked("shop/cart.py", "x = 1\n")


@pytest.mark.faults
def test_a_spec_that_ended_after_its_last_commit_is_not_restored_as_open(shop):
    shop.emit_spec().assert_ok()
    shop.commit()
    shop.run_cli("ship", "--landing", "discarded", "--yes").assert_ok()
    next(shop.root.glob(".mokata/specs/*.json")).write_text("")
    shop.run_cli("repair", "--yes").assert_ok()
    assert "discarded" in shop.run_cli("spec", "list").assert_ok().out


@pytest.mark.faults
def test_a_manifest_that_lacks_its_sections_is_restored(shop_copy):
    original = shop_copy.read(MANIFEST_PATH)
    shop_copy.write(MANIFEST_PATH, '{"manifest_version": 1}')
    shop_copy.run_confirmed("repair")
    assert shop_copy.read(MANIFEST_PATH) == original


@pytest.mark.faults
def test_a_merge_conflict_is_left_to_the_user(shop_copy):
    conflict = f"<<<<<<< HEAD\n{shop_copy.read(MANIFEST_PATH)}\n=======\n{{}}\n>>>>>>> theirs\n"
    shop_copy.write(MANIFEST_PATH, conflict)
    result = shop_copy.run_command("repair --yes")
    assert (result.code, "merge conflict" in result.err) == (1, True)
    assert shop_copy.read(MANIFEST_PATH) == conflict


@pytest.mark.faults
def test_without_a_valid_version_in_git_only_the_file_itself_is_lost(shop_copy):
    (shop_copy.root / ".git").rename(shop_copy.root.parent / "git")
    for glob in ("rules/*", "vault/index.json", "manifest.json"):
        find_stored_file(shop_copy, glob).write_text("{")
    output = shop_copy.run_confirmed("repair").out
    assert "NO LONGER ENFORCED" in output
    assert "`mokata init --force`" in output
    shop_copy.run_confirmed("init --force")
    assert "Pay by voucher" in shop_copy.run_command("vault pull checkout --dest -").assert_ok().out
    assert "Postgres" in shop_copy.run_command("memory").assert_ok().out


@pytest.mark.faults
@pytest.mark.parametrize("file", PENDING_WRITE_FILES)
def test_a_corrupt_pending_write_loses_no_other_memory(shop_copy, file):
    shop_copy.write(f"{LOCAL_DIRECTORY}/{file}.json", '{"schema_v')
    assert any("`mokata repair`" in message for message in collect_diagnostics(shop_copy))
    shop_copy.run_confirmed("repair")
    assert not any("repair" in message for message in collect_diagnostics(shop_copy))
    assert "Postgres" in shop_copy.run_command("memory").assert_ok().out


@pytest.mark.faults
@pytest.mark.parametrize(
    "corrupt",
    [
        lambda old: old[: len(old) * 9 // 10],
        lambda old: old.replace(b'{"subject": "s7"', b"x" * 16),
    ],
    ids=["truncated", "one item"],
)
def test_repair_keeps_the_readable_items_of_the_memory_store(shop_copy, corrupt):
    with LocalMemory(shop_copy.project) as memory:
        items = (MemoryItem(f"s{n}", f"value {n}", id=f"{n:032}") for n in range(1000))
        memory.backend.write(MemoryBatch("many", "2027-01-01T00:00:00+00:00", tuple(items)))
    file = find_stored_file(shop_copy, "temp_local/memory/store.db")
    file.write_bytes(corrupt(file.read_bytes()))
    shop_copy.run_confirmed("repair")
    assert 800 < len(read_project_state(shop_copy.project)["memory"]) <= 1002
    assert "Postgres" in shop_copy.run_command("memory search engine").assert_ok().out
