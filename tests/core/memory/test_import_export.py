"""Exports and imports."""

import json
import shutil

import pytest

from mokata.errors import InvalidInputError, RefusedError
from mokata.memory import EpisodicMemory, MemoryItem
from mokata.memory.backend import ALL_ITEMS
from mokata.memory.import_export import ExportMemory, ImportMemory
from mokata.playbook.sample import generate_fake_token
from support.memory_contract import write_items
from support.reference import get_reference_file


@pytest.fixture
def file(tmp_path):
    return tmp_path / "an export.json"


def build_import_request(file, *items, **changes):
    export = {"schema_version": 1, "kind": "mokata-memory-share", "items": items, **changes}
    file.write_bytes(json.dumps(export, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    return ImportMemory(str(file))


def select_all_items(driver):
    with driver.open_memory() as memory:
        return memory.select(ALL_ITEMS)


@pytest.mark.parametrize(
    ("mode", "directory", "is_ignored"),
    [("local", ".mokata/backups", False), ("team", ".mokata/temp_local/backups", True)],
)
def test_the_default_export_path_is_git_ignored_in_team_mode(driver, mode, directory, is_ignored):
    driver.remember("my editor", "vim")
    driver.configure(settings={"mode": mode, "project": {"id": "p_shop"}})

    driver.shop.run_cli("memory", "export").assert_ok()

    (backup,) = driver.shop.root.glob(".mokata/**/memory-*.json")
    assert backup.parent == driver.shop.root / directory
    assert "my editor" in backup.read_text(encoding="utf-8")
    assert (backup.name not in driver.shop.run_git("status", "--porcelain", "-uall")) is is_ignored


def test_an_export_restores_with_provenance_rules_and_repeated_turns(driver, other_driver, file):
    driver.remember("café", "naïve", author="ana", about_code=["shop/tax.py"], extra={"x": [1]})
    driver.remember("no-eval", "Never", kind="guardrail", pattern=r"eval\(")
    for text in ("yes", "no", "yes"):
        EpisodicMemory(driver.store).record("s1", text, assume_yes=True)
    driver.submit(ExportMemory(str(file)))
    other_driver.submit(ImportMemory(str(file)))

    def extract_fields(items):
        return [(i.id, i.value, i.author, i.anchors, i.extra, i.pattern) for i in items]

    assert extract_fields(select_all_items(other_driver)) == extract_fields(
        select_all_items(driver)
    )
    assert other_driver.submit(ImportMemory(str(file))).status == "unchanged"


def test_an_export_edited_by_hand_imports(driver, file):
    item = {"subject": "db", "value": "x", "mtype": "Decision ", "provenance": {"author": None}}
    driver.submit(build_import_request(file, item, schema_version=1.0))
    assert driver.store.recall("db")[0].mtype == "decision"


def test_an_import_never_overwrites(driver, file):
    driver.remember("db", "postgres")
    driver.remember("ci", "nightly")
    incoming = [("db", "mysql"), ("ci", "nightly"), ("new", "a"), ("new", "a"), ("new", "b")]
    receipt = driver.submit(
        build_import_request(file, *({"subject": s, "value": v} for s, v in incoming))
    )

    assert "2 proposed, 1 active, 2 already known" in receipt.summary
    assert (driver.recall_values("db"), driver.recall_values("new")) == (["postgres"], ["a"])
    assert {issue.new.value for issue in driver.store.detect_issues()} == {"mysql", "b"}


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"subject": "x"}, "Item 2 .*`value` is missing"),
        ({"subject": "x", "value": 5}, "is a whole number"),
        ({"subject": "x", "value": "y", "mtype": "odd"}, "`mtype` cannot be"),
        ({"subject": "x", "value": "y", "schema_version": 2}, "Upgrade mokata"),
        ({"subject": "x", "value": "y", "notes": {"key": generate_fake_token()}}, "secret"),
        ("text", "Item 2"),
    ],
)
def test_an_import_is_all_or_nothing(driver, file, last, message):
    with pytest.raises((InvalidInputError, RefusedError), match=message):
        driver.submit(build_import_request(file, {"subject": "fine", "value": "yes"}, last))
    assert select_all_items(driver) == []


@pytest.mark.parametrize("content", [b"", b"[]", b'{"a": 1}', b"SQLite format 3\0" + bytes(200)])
def test_a_file_of_another_kind_is_named_as_such(driver, file, content):
    file.write_bytes(content)
    with pytest.raises(InvalidInputError, match="an export"):
        driver.submit(ImportMemory(str(file)))


@pytest.mark.parametrize(("name", "count"), [("memory-export.json", 3), ("memory.db", 4)])
def test_files_of_mokata_0_0_25_are_imported_and_not_modified(driver, tmp_path, name, count):
    (tmp_path / "theirs").mkdir()
    copy = tmp_path / "theirs" / name
    shutil.copy(get_reference_file(name), copy)
    before = copy.read_bytes()
    driver.submit(ImportMemory(str(copy)))

    assert len(select_all_items(driver)) == count
    assert [(i.value, i.author) for i in driver.store.recall("db.engine")] == [
        ("sqlite", "example")
    ]
    assert ([*copy.parent.iterdir()], copy.read_bytes()) == ([copy], before)


def test_an_export_leaves_secrets_out_and_says_so(driver, file):
    with driver.open_memory() as memory:
        write_items(memory.backend, MemoryItem.create("old.key", generate_fake_token()))
    assert "hold a secret: old.key" in driver.submit(ExportMemory(str(file))).preview
    assert json.loads(file.read_text())["items"] == []


def test_an_export_replaces_only_another_export(driver):
    with pytest.raises(InvalidInputError, match="is not an export"):
        driver.submit(ExportMemory(driver.project.get_path("README.md")))
