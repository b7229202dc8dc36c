import errno
import json
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import pytest

from mokata.errors import MokataError
from mokata.ledger.audit import check_chain, read_last_entries
from mokata.ledger.chain import get_ledger_path
from mokata.ledger.journal import JOURNAL_FILE
from mokata.ledger.transaction import Transaction, recover_transaction
from mokata.project import LEDGER_HEAD_FILE, Project
from mokata.storage import lock
from support.reference import get_reference_file

WRITER_SCRIPT = """
import os, sys
from mokata.ledger.transaction import Transaction
from mokata.project import Project

project, steps_allowed = Project(sys.argv[1]), int(sys.argv[2])

def dying(function):
    def step(*args):
        global steps_allowed
        steps_allowed -= 1
        return function(*args) if steps_allowed else os._exit(9)
    return step

os.replace, os.fsync, os.remove = map(dying, (os.replace, int, os.remove))
for _ in range(int(sys.argv[3])):
    with Transaction(project) as transaction:
        with open(project.get_path("a")) as file:
            number = str(int(file.read()) + 1)
        transaction.write(project.get_path("a"), number)
        transaction.write(project.get_path("b"), number)
        transaction.log("count")
"""


@pytest.fixture
def project(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("0")
    return Project(str(tmp_path))


def start_writer(project, exit_at_step=0, repeat_count=1):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER_SCRIPT, project.root, str(exit_at_step), str(repeat_count)]
    )


def read_counters(project):
    files = (int(Path(project.get_path(name)).read_text()) for name in "ab")
    return {*files, check_chain(project).entry_count}


def log_entries(project, repeat_count=1):
    for _ in range(repeat_count):
        with Transaction(project) as transaction:
            transaction.log("note", reason="naïve")


def test_a_kill_at_any_step_leaves_files_and_ledger_consistent(project):
    step = 1
    while start_writer(project, exit_at_step=step).wait():
        recover_transaction(project)
        assert len(read_counters(project)) == 1
        assert check_chain(project).errors == ()
        step += 1
    assert step > 6
    assert 1 < read_counters(project).pop() < step


def test_concurrent_writers_lose_nothing(project):
    assert [
        process.wait() for process in [start_writer(project, repeat_count=5) for _ in range(8)]
    ] == [0] * 8
    assert read_counters(project) == {40}
    assert check_chain(project).errors == ()


def kill_writer_after_commit(project):
    for step in count(1):
        assert start_writer(project, exit_at_step=step).wait() == 9
        if os.path.exists(project.get_local_path(JOURNAL_FILE)):
            return


def test_recovery_keeps_what_a_person_wrote_after_the_kill_and_says_so(project):
    kill_writer_after_commit(project)
    Path(project.get_path("a")).write_text("mine")
    recover_transaction(project)
    assert [Path(project.get_path(name)).read_text() for name in "ab"] == ["mine", "1"]
    assert read_last_entries(project, 1)[0].get_text("decision") == "overtaken"


def test_a_project_can_be_moved_between_a_kill_and_its_recovery(project, tmp_path_factory):
    kill_writer_after_commit(project)
    moved = Project(str(Path(project.root).rename(tmp_path_factory.mktemp("to") / "moved")))
    recover_transaction(moved)
    assert read_counters(moved) == {1}


def test_a_journal_that_cannot_be_read_is_kept_and_ledgered_and_a_newer_one_is_left(project):
    kill_writer_after_commit(project)
    Path(project.get_local_path(JOURNAL_FILE)).write_text('{"schema_version": 2}')
    with pytest.raises(MokataError, match="Upgrade mokata"):
        recover_transaction(project)
    Path(project.get_local_path(JOURNAL_FILE)).write_text("{")
    recover_transaction(project)
    assert read_last_entries(project, 1)[0].get_text("decision") == "unconfirmed"
    assert [file.read_text() for file in Path(project.get_local_path("damaged")).glob("*/*")] == [
        "{"
    ]
    assert check_chain(project).errors == ()


def test_the_last_of_two_writes_to_one_file_wins_and_keeps_its_mode(project):
    os.chmod(project.get_path("a"), 0o600)
    mode = os.stat(project.get_path("a")).st_mode
    with Transaction(project) as transaction:
        transaction.write(project.get_path("a"), "1")
        transaction.write(project.get_path("a"), "2")
    assert Path(project.get_path("a")).read_text() == "2"
    assert os.stat(project.get_path("a")).st_mode == mode


@pytest.mark.parametrize("error_type", [KeyError, MokataError])
def test_a_failed_transaction_changes_nothing(project, tmp_path, error_type):
    (tmp_path / "folder").mkdir()
    with pytest.raises(error_type), Transaction(project) as transaction:
        transaction.write(project.get_path("a"), "1")
        transaction.write(project.get_path("folder"), "1")
        transaction.log("count")
        if error_type is KeyError:
            raise KeyError
    assert read_counters(project) == {0}
    assert not list(tmp_path.glob(".*.tmp"))


@pytest.mark.parametrize(
    "tamper",
    [
        lambda lines: [lines[0], lines[1].replace("note", "lie"), lines[2]],
        lambda lines: [lines[0], lines[2]],
        lambda lines: lines[:2],
        lambda lines: [],
        lambda lines: [*lines[:2], lines[2][:40]],
        lambda lines: [lines[1], lines[0], lines[2]],
        lambda lines: [*lines, lines[2]],
        lambda lines: [*lines[:2], lines[2].replace('"seq": 3', '"seq": 9')],
        lambda lines: [line.replace("_hash", "_gone") for line in lines],
        lambda lines: [lines[0], "garbage\n", *lines[1:]],
    ],
)
def test_an_edited_or_shortened_ledger_stays_reported_after_later_writes(project, tamper):
    log_entries(project, 3)
    file = Path(get_ledger_path(project))
    file.write_text("".join(tamper(file.read_text().splitlines(keepends=True))))
    assert check_chain(project).errors
    log_entries(project)
    assert check_chain(project).errors


def test_deleting_the_ledger_directory_stays_reported(project):
    log_entries(project, 2)
    shutil.rmtree(os.path.dirname(get_ledger_path(project)))
    log_entries(project)
    assert check_chain(project).errors == ("entry 3 does not follow entry 0",)


@pytest.mark.parametrize("suffix", ["ki", "\0" * 1_000_000], ids=["cut", "zeroed"])
def test_a_torn_last_line_is_survived_and_recorded(project, suffix):
    log_entries(project)
    with open(get_ledger_path(project), "a") as file:
        file.write('{"seq": 2, "' + suffix)
    log_entries(project)
    assert [entry.kind for entry in read_last_entries(project, 5)] == ["note", "torn_line", "note"]
    assert check_chain(project).errors == ()


def test_the_tail_crosses_read_blocks(project):
    with Transaction(project) as transaction:
        for _ in range(900):
            transaction.log("note")
    assert [entry.seq for entry in read_last_entries(project, 600, skip=10)] == list(
        range(291, 891)
    )


def test_the_reference_ledger_is_verified_and_extended(project):
    lines = get_reference_file("ledger.jsonl").read_text()
    Path(get_ledger_path(project)).parent.mkdir(parents=True)
    Path(get_ledger_path(project)).write_text(lines)
    log_entries(project)
    assert check_chain(project).errors == ()
    assert (
        read_last_entries(project, 1)[0].fields["prev_hash"]
        == json.loads(lines.splitlines()[-1])["entry_hash"]
    )


def log_note(project):
    with Transaction(project) as transaction:
        transaction.log("note")


def test_a_damaged_head_is_recorded_and_a_newer_one_refused(project):
    log_note(project)
    head = Path(project.get_local_path(LEDGER_HEAD_FILE))
    head.write_text('{"schema_v')
    assert check_chain(project).unverified == (1,)
    log_note(project)
    assert check_chain(project).unverified == (1,)
    assert [entry.kind for entry in read_last_entries(project, 9)] == ["note", "recovery", "note"]
    assert check_chain(project).errors == ()

    head.write_text('{"schema_version": 2}')
    for use in (log_note, check_chain):
        with pytest.raises(MokataError, match="Upgrade mokata"):
            use(project)
    assert len(read_last_entries(project, 9)) == 3


def test_a_file_system_without_locks_is_not_reported_as_contention(project, monkeypatch):
    monkeypatch.setattr(lock, "_try_lock", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    with pytest.raises(MokataError, match="No locks"):
        log_note(project)
