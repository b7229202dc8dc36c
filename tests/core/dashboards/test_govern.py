import re

import pytest

from mokata.memory.item import MemoryItem
from support.dashboards import extract_text

NO_PRINT = ("no-print", "Use the logger", "--kind", "guardrail", "--pattern", r"print\(")


def test_a_new_project_gets_a_friendly_page_whatever_the_setting(shop):
    shop.set_progress_tier("terminal")

    result = shop.run_cli("govern", "--live").assert_ok()

    page = shop.get_page_path("govern").read_text(encoding="utf-8")
    assert "This is a snapshot" in result.err
    assert 'http-equiv="refresh"' not in page
    assert "no prior snapshot to compare yet" in extract_text(page, "changes")
    assert "Nothing is remembered yet" in extract_text(page, "memory")


def test_changes_are_reported_per_session(shop):
    for subject in ("db", "old", "same"):
        shop.remember(subject, f"the first {subject}")
    shop.begin_session("earlier")
    shop.remember(*NO_PRINT)
    shop.begin_session("latest")
    shop.run_cli("memory", "edit", "db", "--value", "the second", "--yes").assert_ok()
    shop.run_cli("memory", "forget", "old", "--yes").assert_ok()
    shop.remember("queue", "SQS")
    shop.log_blocks("outside the scope")

    result = shop.run_json("govern")

    latest, before = result["since_last_session"], result["session_before"]
    assert (latest["new"], latest["changed"], latest["retired"]) == (["queue"], ["db"], ["old"])
    assert (latest["decisions"], latest["partial"]) == ({"blocked": 1, "committed": 3}, False)
    assert (before["new"], before["changed"]) == (["no-print"], [])
    changes = extract_text(shop.render_page("govern"), "changes")
    assert "the second was: the first db" in changes
    assert "outside the scope" in changes
    assert "same" not in changes


def test_an_edited_rule_counts_as_changed(shop):
    shop.remember(*NO_PRINT)
    shop.begin_session()
    shop.run_cli("memory", "edit", "no-print", "--value", "Log it", "--yes").assert_ok()

    assert "Log it was: Use the logger" in extract_text(shop.render_page("govern"), "changes")


def test_rules_come_with_their_budget_and_memory_with_its_provenance(shop, monkeypatch):
    monkeypatch.setenv("MOKATA_ACTOR", "tester")
    shop.remember(*NO_PRINT)
    shop.remember("db", "Postgres", "--kind", "decision")
    shop.write(".mokata/MEMORY.md", "line\n" * 201)

    page = shop.render_page("govern")

    assert "over 201 of 200 lines" in extract_text(page, "rules")
    assert "no-print checked by code Use the logger hard; blocks" in extract_text(page, "rules")
    assert "decision 1 db Postgres by tester" in extract_text(page, "memory")
    assert 'mokata memory edit "db"' in extract_text(page, "memory")
    assert "0.00 read/write ratio (0 reads, 2 writes)" in extract_text(page)


def test_a_contradiction_is_reported_and_its_command_resolves_it(shop):
    shop.remember("db", "Postgres")
    shop.remember("db", "MySQL")
    assert "1 contradictory" in shop.run_cli("govern").assert_ok().out
    issues_text = extract_text(shop.render_page("govern"), "healing")
    assert "would retire: Postgres would keep: MySQL" in issues_text

    shop.run_cli(
        *re.search(r"mokata (memory .* approve)", issues_text)[1].split(), "--yes"
    ).assert_ok()

    assert "contradict" not in extract_text(shop.render_page("govern"), "memory")
    assert shop.run_json("govern")["nudge"] == ""


@pytest.mark.parametrize("subject", ["$(touch x)", "`touch x`", 'a" b', "--yes", "%PATH%", "größe"])
def test_the_edit_command_is_safe_to_paste_and_finds_its_item(shop, subject):
    shop.store_items(MemoryItem.create(subject, "before"))
    command = re.search("mokata memory edit .*(?= Copy)", extract_text(shop.render_page("govern")))[
        0
    ]

    assert re.fullmatch(r'mokata memory edit ("größe"|[0-9a-f]{8})', command)
    shop.run_cli(*command.replace('"', "").split()[1:], "--value", "after", "--yes").assert_ok()
    assert f"{subject} after" in extract_text(shop.render_page("govern"), "memory")


def test_a_secret_identified_only_by_its_subject_is_redacted(shop):
    secret = "".join(reversed("q7Zx9Lm2Vb8Rt4Kp1Wn6"))
    shop.begin_session()
    shop.store_items(MemoryItem.create("db_password", secret, kind="rule"))

    page = shop.render_page("govern")

    assert secret not in page
    assert "db_password [redacted]" in extract_text(page, "memory")


def test_a_large_memory_shows_its_latest_items_and_counts_the_rest(shop):
    shop.begin_session()
    shop.store_items(
        *(MemoryItem.create(f"fact{n}", f"value{n}", kind="context") for n in range(300))
    )

    page = shop.render_page("govern")

    memory = extract_text(page, "memory")
    assert memory.count("mokata memory edit") == 50
    assert "context 300 fact299" in memory
    assert "250 older" in memory
    assert "More happened than is counted here" in extract_text(page, "changes")
