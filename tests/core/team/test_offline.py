"""Behavior without a database: the journal, grants, and unreachable or unresponsive servers."""

import json
import socket
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from mokata.config.manifest import Manifest
from mokata.config.settings import MemoryMode
from mokata.errors import InvalidInputError, RefusedError
from mokata.memory.backend import MemoryBatch
from mokata.memory.item import ItemStatus, MemoryItem
from mokata.memory.outbox import OutboxWrite, compute_batch_edits, get_active_slot_key
from mokata.team import background, connection
from mokata.team.database import SCHEMA_VERSION, DatabaseSchema
from mokata.team.errors import ConnectionErrorKind, DatabaseUnavailableError
from mokata.team.health import format_mode_line
from mokata.team.reconcile import group_write_chains, select_applicable_writes
from mokata.team.setup import ConnectTeam, DisconnectTeam, InitTeam, SetMode, WriteCompose
from mokata_cli.main import build_app
from mokata_memory_pg import connection as pg_connection

PASSWORD = "Zq8hunterXv41"


@pytest.fixture
def unresponsive_server(monkeypatch):
    """A port that accepts connections and never responds. Calling the fixture counts them."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        monkeypatch.setenv("MOKATA_PG_DSN", f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/shop")
        monkeypatch.setattr(pg_connection, "CONNECT_TIMEOUT_SECONDS", 0.2)
        listener.setblocking(False)

        def count_connections():
            try:
                listener.accept()[0].close()
            except BlockingIOError:
                return 0
            return 1 + count_connections()

        yield count_connections


def read_mode_line(clone):
    return format_mode_line(clone.project, Manifest.read(clone.project))


def test_local_mode_keeps_no_journal(unconfigured_clone):
    unconfigured_clone.remember("db", "postgres", scope="project")
    assert (unconfigured_clone.outbox.list_files(), read_mode_line(unconfigured_clone)) == (
        [],
        "local",
    )


def test_consecutive_writes_wait_for_an_unresponsive_server_once(ann, unresponsive_server):
    for value in ("sqlite", "postgres"):
        ann.remember("db", value)
        warning = background.sync_after_write(ann.project, ann.caller)
        pg_connection._unreachable_until.clear()  # as in a new process
    assert unresponsive_server() == 1
    assert ann.get_facts() == {"db": "postgres"}
    assert warning.startswith("team ⚠ offline (network), 2 writes waiting")


def test_one_command_waits_for_an_unresponsive_server_once(ann, unresponsive_server):
    for _ in range(2):
        with pytest.raises(DatabaseUnavailableError, match="no answer in"):
            ann.sync()
    assert unresponsive_server() == 1


def test_no_hook_calls_the_database(ann, unresponsive_server):
    ann.remember("db", "postgres")
    briefing = ann.run_hook("SessionStart").assert_ok()
    ann.run_hook("UserPromptSubmit", prompt="which db?").assert_ok()
    ann.check_write("README.md").assert_ok()
    assert unresponsive_server() == 0
    assert "1 write waiting" in briefing.out


@pytest.mark.parametrize("request_", [InitTeam("MOKATA_PG_DSN"), SetMode(MemoryMode.TEAM)])
def test_nothing_is_written_without_a_database(
    unconfigured_clone, request_, monkeypatch, unresponsive_server
):
    before = unconfigured_clone.read(".mokata/manifest.json")
    with pytest.raises(DatabaseUnavailableError, match="no answer in"):
        unconfigured_clone.submit(request_)
    monkeypatch.delenv("MOKATA_PG_DSN")
    with pytest.raises(DatabaseUnavailableError, match=r"\$MOKATA_PG_DSN is not set"):
        unconfigured_clone.submit(request_)
    assert unconfigured_clone.read(".mokata/manifest.json") == before


@pytest.mark.parametrize(
    "dsn",
    [
        f"mysql://ann:{PASSWORD}@127.0.0.1/shop",
        f"postgresql://ann:{PASSWORD}%zz@127.0.0.1/shop",
        f"postgresql://ann:{PASSWORD}@[::1/shop",
        f"host=127.0.0.1 {PASSWORD}=1",
        f"host=127.0.0.1 connect_timeout={PASSWORD}",
        f"host=127.0.0.1 port={PASSWORD}",
        PASSWORD,
    ],
)
def test_a_malformed_dsn_is_never_quoted(ann, dsn, monkeypatch):
    monkeypatch.setenv("MOKATA_PG_DSN", dsn)
    with pytest.raises(DatabaseUnavailableError) as raised:
        ann.sync()
    assert raised.value.kind is ConnectionErrorKind.DSN
    assert PASSWORD not in str(raised.value)


def test_a_dsn_passed_as_a_variable_name_is_refused_and_not_quoted(unconfigured_clone):
    with pytest.raises(InvalidInputError, match="never a connection string") as raised:
        unconfigured_clone.submit(ConnectTeam(f"postgresql://ann:{PASSWORD}@127.0.0.1/shop"))
    assert PASSWORD not in str(raised.value)


@pytest.mark.parametrize("command", ["join", "adopt", "connect", "init --backend"])
def test_a_dsn_typed_as_an_argument_is_refused_and_not_quoted(unconfigured_clone, command):
    dsn = f"postgresql://ann:{PASSWORD}@127.0.0.1/shop"
    arguments = ["team", *command.split(), dsn, "--path", str(unconfigured_clone.root)]
    result = CliRunner().invoke(build_app("team"), arguments)
    assert "Export it as MOKATA_PG_DSN" in str(result.exception)
    assert PASSWORD not in f"{result.output}{result.exception}"


@pytest.mark.parametrize("command", ["adopt", "join"])
def test_a_source_path_is_relative_to_the_working_directory(
    ann, unconfigured_clone, command, monkeypatch
):
    monkeypatch.chdir(ann.root.parent)
    arguments = ["team", command, "ann", "--path", "solo", "--force", "--yes"]
    assert CliRunner().invoke(build_app("team"), arguments).exit_code == 0
    assert Manifest.read(unconfigured_clone.project).get_setting("project.id") == "p_shop"


def test_a_read_says_that_it_could_not_refresh(ann, unconfigured_clone, unresponsive_server):
    assert background.sync_before_read(unconfigured_clone.project, unconfigured_clone.caller) == ""
    assert "offline (network)" in background.sync_before_read(ann.project, ann.caller)


def test_a_missing_driver_gives_the_install_command(ann, monkeypatch):
    monkeypatch.setenv("MOKATA_PG_DSN", "unused")
    monkeypatch.setitem(sys.modules, "mokata_memory_pg", None)
    with pytest.raises(DatabaseUnavailableError, match=r"pip install '\.\[postgres\]'") as raised:
        ann.sync()
    assert raised.value.kind is ConnectionErrorKind.DRIVER


def test_each_store_finds_its_variable(ann, monkeypatch):
    ann.configure(team={"dsn_env": "TEAM"}, audit={"dsn_env": "LOG"})
    assert [connection.get_dsn_variable(ann.project, s) for s in connection.TeamStore] == [
        "TEAM",
        "TEAM",
        "LOG",
    ]
    monkeypatch.setenv("MOKATA_AUDIT_PG_DSN", "unused")
    assert (
        connection.get_dsn_variable(ann.project, connection.TeamStore.AUDIT)
        == "MOKATA_AUDIT_PG_DSN"
    )


def test_disconnect_undoes_connect_and_local_mode_writes_nothing(unconfigured_clone):
    before = unconfigured_clone.read(".mokata/manifest.json")
    unconfigured_clone.submit(ConnectTeam("TEAM_DSN"))
    assert connection.is_team_connected(unconfigured_clone.project)
    assert unconfigured_clone.submit(ConnectTeam("TEAM_DSN")).status == "unchanged"
    unconfigured_clone.submit(DisconnectTeam())
    assert unconfigured_clone.submit(SetMode(MemoryMode.LOCAL)).status == "unchanged"
    assert json.loads(unconfigured_clone.read(".mokata/manifest.json")) == json.loads(before)


def test_the_compose_file_holds_no_password_and_is_never_replaced(unconfigured_clone):
    unconfigured_clone.submit(WriteCompose())
    assert "POSTGRES_PASSWORD: ${MOKATA_PG_PASSWORD:?" in unconfigured_clone.read(
        ".mokata/compose.yaml"
    )
    unconfigured_clone.write(".mokata/compose.yaml", "mine")
    assert unconfigured_clone.submit(WriteCompose()).status == "unchanged"


def test_the_compose_file_is_not_written_through_a_link(unconfigured_clone, tmp_path):
    (unconfigured_clone.root / ".mokata/compose.yaml").symlink_to(tmp_path / "outside.yaml")
    unconfigured_clone.submit(WriteCompose())
    assert not (tmp_path / "outside.yaml").exists()


@pytest.mark.parametrize(
    ("schema", "fix"),
    [
        (DatabaseSchema(), "team init"),
        (DatabaseSchema(0, 0), "team init"),
        (DatabaseSchema(SCHEMA_VERSION, 1, missing_tables=("mokata_memory",)), "team init"),
        (DatabaseSchema(SCHEMA_VERSION + 2, SCHEMA_VERSION + 1), "mokata upgrade"),
    ],
)
def test_a_schema_out_of_range_names_its_fix(schema, fix):
    with pytest.raises(DatabaseUnavailableError, match=fix):
        schema.require_usable()


class TestGrants:
    @pytest.mark.parametrize("key", ["*", "project", "project:*", "project:p_shop"])
    def test_a_named_scope_is_closed_to_all_but_its_editors(self, ann, bob, key):
        for clone in (ann, bob):
            clone.configure(access={"grants": {key: {"approver": ["Ann"], "viewer": ["bob"]}}})
        assert ann.remember("db", "postgres").status == "committed"
        with pytest.raises(RefusedError, match="bob is no editor"):
            bob.remember("db", "mysql")
        assert bob.remember("editor", "vim", scope="personal").status == "committed"

    def test_other_scopes_and_local_mode_are_open(self, bob):
        bob.configure(access={"grants": {"category:pay": {"editor": ["ann"]}}})
        assert bob.remember("db", "mysql").status == "committed"
        bob.configure(mode="local")
        assert bob.remember("fee", "2%", scope="category", scope_id="pay").status == "committed"

    @pytest.mark.parametrize("grants", [{"projct": {"editor": []}}, {"project": {"editr": []}}])
    def test_a_misspelt_grant_opens_nothing(self, bob, grants):
        bob.configure(access={"grants": grants})
        with pytest.raises(InvalidInputError, match="Did you mean"):
            bob.remember("db", "mysql")


STEPS = st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["x", "y", None])), max_size=5)


def simulate_writes(start, steps, name):
    """Return the writes that set or forget subjects, and the resulting rows."""
    rows, writes = dict(start), []
    for number, (subject, value) in enumerate(steps):
        active = [i for i in rows.values() if i.subject == subject and get_active_slot_key(i)]
        new = [MemoryItem(subject, value, id=f"{name}{number}")] if value else []
        items = new or [item.retired(ItemStatus.ARCHIVED, name) for item in active]
        if edits := compute_batch_edits(MemoryBatch("", name, tuple(items)), rows.values()):
            writes.append(OutboxWrite(f"{name}{number}", name, name, tuple(edits)))
            rows |= {edit.id: edit.after for edit in edits}
    return writes, rows


def list_active_values(rows):
    return sorted((item.subject, item.value) for item in rows.values() if get_active_slot_key(item))


@given(STEPS, STEPS, STEPS)
def test_either_decision_leaves_one_value_and_it_is_the_chosen_one(
    common_steps, remote_steps, local_steps
):
    start = simulate_writes({}, common_steps, "s")[1]
    team, (writes, local) = (
        simulate_writes(start, remote_steps, "t")[1],
        simulate_writes(start, local_steps, "m"),
    )
    applicable = select_applicable_writes(writes, team)
    team |= {edit.id: edit.after for write in applicable for edit in write.edits}
    assert len(list_active_values(team)) == len(dict(list_active_values(team)))
    for chain in group_write_chains([write for write in writes if write not in applicable], team):
        subject, overwrite = (
            chain.get_subject(),
            OutboxWrite("w", "", "", tuple(chain.resolve_as_local("now"))),
        )

        def list_subject_values(rows, subject=subject):
            return [pair for pair in list_active_values(rows) if pair[0] == subject]

        assert select_applicable_writes([overwrite], team) == [overwrite]
        assert list_subject_values(
            team | {edit.id: edit.after for edit in overwrite.edits}
        ) == list_subject_values(local)
        assert list_subject_values(local | chain.resolve_as_remote("now")) == list_subject_values(
            team
        )
