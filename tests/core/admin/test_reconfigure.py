import itertools

import pytest

from mokata.config.integrations import switch_profile
from mokata.config.profiles import Profile, build_manifest
from mokata.config.stack import validate_manifest
from mokata.project import MANIFEST_PATH
from support.in_process import run_cli
from support.wiring import LEAKED_TOKEN, read_json, read_tree, write_file


def run_reconfigure(shop, *arguments, env=None):
    return run_cli(shop.root, "reconfigure", "--yes", *arguments, env=env)


@pytest.mark.parametrize(("old", "new"), list(itertools.product(Profile, repeat=2)))
def test_a_switch_gives_the_stack_that_init_would(old, new):
    assert validate_manifest(switch_profile(build_manifest(old), new)) == validate_manifest(
        build_manifest(new)
    )


def test_memory_and_settings_survive_switching_to_minimal_and_back(shop):
    run_reconfigure(shop, "--set", "tools.sqlite.config.path=local/m.db").assert_ok()
    run_cli(shop.root, "memory", "add", "database", "Postgres", "--yes").assert_ok()
    before = read_json(shop.root, MANIFEST_PATH)
    run_reconfigure(shop, "--profile", "minimal").assert_ok()
    assert "Memory is off" in run_cli(shop.root, "memory").out
    run_reconfigure(shop, "--profile", "standard").assert_ok()
    assert read_json(shop.root, MANIFEST_PATH) == before
    assert "Postgres" in run_cli(shop.root, "memory").out


def test_adding_needs_the_tool_and_removing_leaves_no_residue(shop, tmp_path):
    before, env = read_json(shop.root, MANIFEST_PATH), {"PATH": str(tmp_path / "bin")}
    output = run_reconfigure(shop, "--add", "serena", env=env).assert_ok().out
    assert "uv tool install serena-agent" in output
    assert read_json(shop.root, MANIFEST_PATH) == before

    write_file(tmp_path, "bin/serena", "#!/bin/sh\n").chmod(0o755)
    assert "-> serena, ast, ripgrep, grep" in run_reconfigure(shop, "--add", "serena", env=env).out
    assert "Nothing to change" in run_reconfigure(shop, "--add", "serena", env=env).out
    run_reconfigure(shop, "--remove", "serena").assert_ok()
    assert read_json(shop.root, MANIFEST_PATH) == before
    assert "Nothing to change" in run_reconfigure(shop, "--remove", "serena").assert_ok().out


def test_unwiring_reverts_wiring(shop):
    before = read_tree(shop.root)
    run_reconfigure(shop, "--wire-harness").assert_ok()
    assert "mokata-hook" in shop.read(".claude/settings.json")
    run_reconfigure(shop, "--unwire-harness").assert_ok()
    assert read_tree(shop.root) == before


def test_an_open_run_follows_a_new_test_command(shop):
    run_cli(shop.root, "fix", "total is off", "--yes").assert_ok()
    result = run_reconfigure(
        shop, "--set", "settings.baseline.test_command=make test A=1"
    ).assert_ok()
    assert "also applies to the open runs: total is off" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--add", "serana"), "Did you mean `serena`?"),
        (("--remove", "ripgrap"), "Did you mean `ripgrep`?"),
        (("--add", "grep", "--remove", "grep"), "both added and removed"),
        (("--set", "settings.python"), "KEY=VALUE"),
        (("--set", "tools.postgres.config.dsn_env=postgres://host/db"), "variable's name"),
        (("--set", f"settings.python={LEAKED_TOKEN}"), "secret-guard"),
    ],
)
def test_one_invalid_argument_rejects_the_entire_request(shop, arguments, message):
    before = shop.read(MANIFEST_PATH)
    result = run_reconfigure(shop, "--profile", "full", *arguments)
    assert (result.code, shop.read(MANIFEST_PATH)) == (1, before)
    assert message in result.err


def test_a_team_keeps_its_database(shop):
    run_reconfigure(
        shop,
        "--set=tools.postgres.config.dsn_env=UNSET_DSN",
        "--set=capabilities.memory_store.fallback=postgres,sqlite",
        "--set=settings.mode=team",
    ).assert_ok()
    for arguments in (("--remove", "postgres"), ("--profile", "minimal")):
        assert "team disconnect" in run_reconfigure(shop, *arguments).err
    run_reconfigure(shop, "--profile", "full").assert_ok()
    assert (
        read_json(shop.root, MANIFEST_PATH)["capabilities"]["memory_store"]["fallback"][0]
        == "postgres"
    )


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ('settings.access.grants.projcet={"editor": ["ann"]}', "`project`"),
        ('settings.access.grants.project={"edtor": ["ann"]}', "`editor`"),
        ("tools.sqlite.config.path=shop", "is a directory"),
    ],
)
def test_a_value_that_memory_could_not_use_is_refused(shop, assignment, message):
    result = run_reconfigure(shop, "--set", assignment)
    assert (result.code, message in result.err) == (1, True)


def test_the_preview_says_what_the_diff_does_not_show(shop):
    run_cli(shop.root, "memory", "add", "database", "Postgres", "--yes").assert_ok()
    result = run_reconfigure(shop, "--set", "tools.sqlite.config.path=m.db").assert_ok()
    assert "stays in .mokata/temp_local/memory/store.db" in result.out
    assert "is not tried" in run_reconfigure(shop, "--set", "settings.mode=team").assert_ok().out


def test_the_ledger_says_what_was_reconfigured(shop):
    run_reconfigure(
        shop, "--profile", "full", "--remove", "serena", "--set", "settings.python=v"
    ).assert_ok()
    expected = "use the full profile, remove serena, set settings.python to v"
    assert expected in run_cli(shop.root, "audit", "--why").out
