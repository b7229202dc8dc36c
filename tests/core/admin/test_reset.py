import os
import shutil

import pytest

from mokata.config.manifest import Manifest
from mokata.memory.outbox import Outbox
from mokata.project import MANIFEST_PATH, Project
from support.in_process import run_cli
from support.wiring import LEAKED_TOKEN, create_repository, read_tree, run_setup, write_file


def list_backups(home):
    return list(home.glob(".local/state/mokata/reset/*/.mokata*"))


def test_reset_leaves_the_project_as_it_was_before_mokata(tmp_path, scratch_home):
    root = create_repository(tmp_path / "project")
    write_file(root, ".claude/settings.json", {"model": "opus", "hooks": {}})
    before = read_tree(root, exclude=[".git"])
    for client in ("claude", "codex", "cursor"):
        run_setup(root, client)

    output = run_cli(root, "reset", "--yes").assert_ok().out

    assert ".mokata/manifest.json" in output
    assert "remove .claude/skills/" in output
    assert read_tree(root, exclude=[".git"]) == before
    assert list_backups(scratch_home) == []


def test_without_consent_nothing_is_removed(shop):
    assert run_cli(shop.root, "reset").code == 1
    assert (shop.root / MANIFEST_PATH).exists()


def test_uncommitted_state_is_listed_and_can_be_restored(shop, scratch_home):
    shop.write(".mokata/vault/old.md", "committed\n")
    shop.commit()
    run_cli(shop.root, "memory", "add", "database", "Postgres", "--yes").assert_ok()
    run_cli(shop.root, "fix", "total is off", "--yes").assert_ok()

    output = run_cli(shop.root, "reset", "--yes").assert_ok().out

    for expected in ("specs/ (1 file, 1 NOT COMMITTED)", "vault/ (1 file)", "memory", "1 open run"):
        assert expected in output
    assert not (shop.root / ".mokata").exists()
    shutil.copytree(*list_backups(scratch_home), shop.root / ".mokata")
    assert "Postgres" in run_cli(shop.root, "memory").assert_ok().out
    assert "total is off" in run_cli(shop.root, "status").assert_ok().out
    run_cli(shop.root, "doctor").assert_ok()


def test_hooks_neither_block_nor_recreate_the_state_directory(shop):
    run_cli(shop.root, "fix", "total is off", "--yes").assert_ok()
    assert shop.get_write_gate("shop/cart.py")
    run_cli(shop.root, "reset", "--yes").assert_ok()
    shop.run_hook("SessionStart").assert_ok()
    assert shop.get_write_gate("shop/cart.py") is None
    assert not (shop.root / ".mokata").exists()


def test_keep_config_clears_local_state_and_leaves_the_hooks_working(shop):
    run_setup(shop.root)
    run_cli(shop.root, "memory", "add", "database", "Postgres", "--yes").assert_ok()
    run_cli(shop.root, "fix", "total is off", "--yes").assert_ok()
    before = read_tree(shop.root, exclude=[".git", "temp_local"])

    run_cli(shop.root, "reset", "--keep-config", "--yes").assert_ok()

    assert read_tree(shop.root, exclude=[".git", "temp_local"]) == before
    assert (shop.root / ".mokata/temp_local/install").exists()
    assert not (shop.root / ".mokata/temp_local/runs").exists()
    assert "Postgres" not in run_cli(shop.root, "memory").out
    assert [entry["kind"] for entry in run_cli(shop.root, "audit", "--json").json] == ["reset"]
    assert shop.get_write_gate("shop/cart.py") is None
    assert shop.get_write_gate("shop/cart.py", f"T = '{LEAKED_TOKEN}'\n") == "secret-guard"


def test_a_backup_never_replaces_another_and_never_lies_inside(shop, tmp_path):
    assert (
        "outside" in run_cli(shop.root, "reset", "--yes", "--backup", shop.root / ".mokata/b").err
    )
    write_file(tmp_path, "backup/.mokata/manifest.json", "earlier")
    manifest = shop.read(MANIFEST_PATH)
    run_cli(shop.root, "reset", "--yes", "--backup", tmp_path / "backup").assert_ok()
    assert (tmp_path / "backup/.mokata/manifest.json").read_text() == "earlier"
    assert (tmp_path / "backup/.mokata-2/manifest.json").read_text() == manifest


@pytest.mark.parametrize("flags", [(), ("--keep-config",)])
def test_yes_is_not_enough_while_the_team_lacks_a_write(shop, tmp_path, flags):
    shop.replace_text(MANIFEST_PATH, '"settings": {', '"settings": {"mode": "team", ')
    run_cli(shop.root, "memory", "add", "database", "Postgres", "--yes").assert_ok()
    project = Project.from_root(str(shop.root))
    outbox_files = Outbox(project, Manifest.read(project)).list_files()

    assert "mokata sync" in run_cli(shop.root, "reset", "--yes", *flags).err
    assert os.path.exists(*outbox_files)
    result = run_cli(
        shop.root, "reset", "--yes", "--backup", tmp_path / "backup", *flags
    ).assert_ok()
    assert "1 approved write that the team has NOT received" in result.out
    assert list((tmp_path / "backup").rglob("write-*.json"))


def test_nothing_outside_the_state_directory_is_removed(shop, tmp_path):
    store, linked = tmp_path / "elsewhere/store.db", write_file(tmp_path, "designs/a.md", "mine")
    run_cli(shop.root, "config", "set", "tools.sqlite.config.path", store, "--yes").assert_ok()
    run_cli(shop.root, "memory", "add", "database", "Postgres", "--yes").assert_ok()
    for name in ("vault", "temp_local/plans"):
        (shop.root / ".mokata" / name).symlink_to(linked.parent)
    assert f"Keep the memory in {store}" in run_cli(shop.root, "reset", "--yes").assert_ok().out
    assert (store.exists(), linked.read_text()) == (True, "mine")


def test_a_broken_manifest_does_not_stop_a_reset(shop):
    shop.write(MANIFEST_PATH, "{broken")
    run_cli(shop.root, "reset", "--yes").assert_ok()
    assert not (shop.root / ".mokata").exists()
