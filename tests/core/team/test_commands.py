"""The team commands, through the executable, on a real server."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from mokata.team.database import SCHEMA_VERSION
from mokata_memory_pg import LocalServer
from support.postgres import find_free_port
from support.shop import Shop
from support.team import TeamClone

pytestmark = pytest.mark.postgres

MANIFEST = ".mokata/manifest.json"


def read_settings(clone):
    return json.loads(clone.read(MANIFEST))["settings"]


def get_team_check_levels(clone, **options):
    checks = clone.run_cli("doctor", "--json", **options).json
    return {c["subject"]: c["level"] for c in checks if c["subject"].startswith("team ")}


def find_team_problems(clone, dsn):
    levels = get_team_check_levels(clone, env={"MOKATA_PG_DSN": dsn})
    return {subject: level for subject, level in levels.items() if level in ("warning", "error")}


def test_two_clones_share_memory_with_only_the_printed_grants(shop, empty_postgres, tmp_path):
    """The steps of docs/guide/collaboration.md, and afterwards the DSN is nowhere."""
    results = [shop.run_cli("team", "init", "--yes").assert_ok()]
    grants = re.findall(r"GRANT (.*) TO member;", results[0].out)
    shop.env["MOKATA_PG_DSN"] = empty_postgres.create_role(*grants)
    results.append(shop.run_cli("mode", "set", "team", "--yes").assert_ok())
    shop.set_config("settings.audit.shared", "true")
    shop.commit()
    results.append(shop.run_cli("memory", "add", "db.engine", "postgres", "--yes").assert_ok())
    shop.run_git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = shop.with_root(tmp_path / "clone")

    for command in ("sync", "team init", "team status", "audit --share --yes", "audit --team"):
        results.append(clone.run_cli(*command.split()).assert_ok())

    assert "db.engine" in clone.run_cli("memory").assert_ok().out
    assert set(get_team_check_levels(clone, env={"MOKATA_ACTOR": "bob"}).values()) == {"ok"}
    assert clone.run_git("status", "--porcelain") == ""
    stored = [p.read_bytes() for p in tmp_path.glob("*/.mokata/**/*") if p.is_file()]
    logged = empty_postgres.run_sql("SELECT entry FROM mokata_audit_log")
    everything = str((stored, logged, [result.text for result in results]))
    assert empty_postgres.server.password not in everything
    assert empty_postgres.name not in everything


def test_doctor_distinguishes_connection_error_kinds(ann, postgres):
    dsn, server = postgres.dsn, postgres.server
    closed = dsn.replace(str(server.port), str(find_free_port()))
    assert find_team_problems(ann, dsn) == {}
    assert (
        find_team_problems(ann, "") == find_team_problems(ann, f"{dsn}x") == {"team dsn": "error"}
    )
    assert find_team_problems(ann, closed) == {"team network": "error"}
    assert find_team_problems(ann, dsn.replace(server.password, "wrong")) == {"team auth": "error"}
    assert find_team_problems(ann, server.create_database().dsn) == {"team schema": "error"}
    pooled = f"{dsn.replace('127.0.0.1', 'ep-1-pooler.invalid')}?hostaddr=127.0.0.1"
    assert find_team_problems(ann, pooled) == {"team pooler": "warning"}
    reader = postgres.create_role("SELECT ON ALL TABLES IN SCHEMA public")
    assert find_team_problems(ann, reader) == {"team auth": "warning"}


def test_a_newer_schema_works_until_it_stops_serving_this_release(ann, postgres):
    newer = SCHEMA_VERSION + 1
    postgres.run_sql("INSERT INTO mokata_schema_version VALUES (%s, %s)", newer, SCHEMA_VERSION)
    ann.remember("db", "postgres")
    assert ann.sync().sent == 1
    assert get_team_check_levels(ann)["team schema"] == "warning"
    assert "left as it is" in ann.run_cli("team", "init", "--yes").err
    postgres.run_sql("UPDATE mokata_schema_version SET min_supported = version")
    assert get_team_check_levels(ann)["team schema"] == "error"
    assert ann.run_cli("sync").code == 1


def test_legacy_tables_are_neither_read_nor_changed(unconfigured_clone, empty_postgres):
    empty_postgres.run_sql("""
        CREATE TABLE mokata_schema_version (version int PRIMARY KEY, min_supported int);
        CREATE TABLE mokata_memory (id text PRIMARY KEY, doc text, project text, revision int);
        INSERT INTO mokata_schema_version VALUES (6, 3);
        INSERT INTO mokata_memory VALUES ('a', '{"subject": "theirs", "value": "x"}', 'p', 1)
    """)
    legacy_query = "SELECT * FROM public.mokata_memory, public.mokata_schema_version"
    before = empty_postgres.run_sql(legacy_query)
    assert "team init" in unconfigured_clone.run_cli("mode", "set", "team", "--yes").err
    assert (
        "GRANT USAGE ON SCHEMA mokata"
        in unconfigured_clone.run_cli("team", "init", "--yes").assert_ok().out
    )
    unconfigured_clone.run_cli("mode", "set", "team", "--yes").assert_ok()
    unconfigured_clone.remember("db", "postgres")
    unconfigured_clone.sync()
    assert unconfigured_clone.get_facts() == {"db": "postgres"}
    assert empty_postgres.run_sql("SELECT count(*) FROM mokata.mokata_memory") == [(1,)]
    assert empty_postgres.run_sql(legacy_query) == before


def test_an_agent_only_proposes_the_tables(unconfigured_clone, empty_postgres):
    proposed = unconfigured_clone.run_as_agent("team", "init")
    assert proposed.code == 3
    assert empty_postgres.run_sql("SELECT to_regclass('mokata_memory')") == [(None,)]
    unconfigured_clone.run_cli("approve", proposed.proposal, "--yes").assert_ok()
    unconfigured_clone.run_as_agent("apply", proposed.proposal).assert_ok()
    assert unconfigured_clone.run_cli("mode", "--json").json["ready"]


def test_the_local_backend_starts_a_server_and_starts_it_again(
    unconfigured_clone, monkeypatch, postgres_server
):
    home = Path(tempfile.mkdtemp())
    home.chmod(0o755)  # root's server runs as nobody
    monkeypatch.setenv("HOME", str(home))
    try:
        unconfigured_clone.run_cli("team", "init", "--backend", "local", "--yes").assert_ok()
        unconfigured_clone.run_cli("mode", "set", "team", "--yes").assert_ok()
        LocalServer().stop()
        unconfigured_clone.remember("db", "postgres")
        assert "team init --backend local" in unconfigured_clone.run_cli("sync").assert_ok().err
        unconfigured_clone.run_cli("team", "init", "--backend", "local", "--yes").assert_ok()
        assert unconfigured_clone.sync().sent == 1
        assert os.stat(LocalServer().directory).st_mode & 0o077 == 0
    finally:
        if LocalServer().is_running():
            LocalServer().stop()
        shutil.rmtree(home)


def test_compose_waits_for_its_server_and_then_sets_it_up(unconfigured_clone, empty_postgres):
    command = ("team", "init", "--backend", "compose", "--yes")
    assert (
        "docker compose"
        in unconfigured_clone.run_cli(*command, env={"MOKATA_PG_DSN": ""}).assert_ok().out
    )
    assert "team" not in read_settings(unconfigured_clone)
    assert "CONNECTED" in unconfigured_clone.run_cli(*command).assert_ok().out


class TestJoin:
    @pytest.fixture
    def newcomer(self, tmp_path):
        shop = Shop(tmp_path / "newcomer")
        shutil.rmtree(shop.root / ".mokata")
        return shop

    def test_it_inherits_the_project_and_does_nothing_the_second_time(
        self, ann, newcomer, postgres
    ):
        ann.remember("db", "postgres")
        ann.sync()
        assert ": CONNECTED" in newcomer.run_cli("team", "join", ann.root, "--yes").assert_ok().out
        assert read_settings(newcomer)["project"] == read_settings(ann)["project"]
        assert "postgres" in newcomer.run_cli("memory", "search", "db").out
        assert newcomer.run_cli("audit", "--consent", "show", "--json").json["standing_consent"]
        assert "Done:" not in newcomer.run_cli("team", "join", ann.root, "--yes").assert_ok().out

    def test_it_runs_no_ddl_and_fails_closed(self, ann, newcomer, empty_postgres):
        result = newcomer.run_cli("team", "join", ann.root, "--yes")
        assert (result.code, "mokata team init" in result.err) == (1, True)
        assert "mode" not in read_settings(newcomer)
        assert empty_postgres.run_sql("SELECT to_regclass('mokata_memory')") == [(None,)]

    def test_a_missing_dsn_is_skipped_with_a_note(self, ann, newcomer):
        result = newcomer.run_cli(
            "team", "join", ann.root, "--vault", "nowhere", "--yes"
        ).assert_ok()
        assert "Skipped: $MOKATA_PG_DSN is not set" in result.out
        assert "NOT CONNECTED" in result.out


class TestSync:
    @pytest.fixture(autouse=True)
    def conflict(self, ann, bob, postgres):
        ann.remember("db", "postgres")
        bob.remember("db", "mysql")
        ann.sync()

    def test_yes_defers_a_conflict(self, bob):
        result = bob.run_cli("sync", "--yes").assert_ok()
        assert re.search(r"CONFLICT \w+ db\n  local:  mysql.*\n  remote: postgres.*ann", result.out)
        assert "1 to decide" in bob.run_cli("mode").out

    def test_an_agent_cannot_decide(self, bob, postgres):
        bob.sync()
        proposed = bob.run_as_agent("sync", "--keep-local", "db", "--yes")
        assert proposed.code == 3
        bob.run_cli("approve", proposed.proposal, "--yes").assert_ok()
        bob.run_as_agent("apply", proposed.proposal).assert_ok()
        active = "SELECT doc::json->>'value' FROM mokata_memory WHERE status = 'active'"
        assert postgres.run_sql(active) == [("mysql",)]

    @pytest.mark.parametrize(("answer", "value"), [("r", "postgres"), ("", "mysql")])
    def test_a_person_is_asked(self, bob, answer, value):
        pty = pytest.importorskip("pty")
        controller, terminal = pty.openpty()
        os.write(controller, f"{answer}\n".encode())
        assert bob.start_cli("sync", stdin=terminal).wait(60) == 0
        for descriptor in (controller, terminal):
            os.close(descriptor)
        assert bob.get_facts() == {"db": value}
        assert bool(bob.list_conflicts()) == (not answer)


def test_other_projects_are_shown_only_when_asked_for(ann, postgres, tmp_path):
    other = TeamClone(tmp_path / "other", project={"id": "p_other"})
    for clone, subject in ((ann, "ours"), (other, "theirs")):
        clone.remember(subject, "x")
        clone.sync()

    def find_listed_names(*flags):
        return set(re.findall(r"ours|theirs|p_\w+", ann.run_cli("memory", *flags).assert_ok().out))

    assert find_listed_names() == {"ours"}
    assert find_listed_names("--project", "p_other") - {"p_other"} == {"theirs"}
    assert find_listed_names("--all") >= {"ours", "theirs"}
    assert find_listed_names("--list-projects") == {"p_shop", "p_other"}
