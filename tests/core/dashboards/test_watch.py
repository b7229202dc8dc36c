import shlex
from pathlib import Path

from mokata.workflow.planning.phases import PIPELINE_PHASES
from support.dashboards import DashboardShop, extract_text
from support.shop import DISCOUNT


def test_with_the_default_setting_no_page_is_written(shop):
    shop.set_progress_tier("terminal")

    assert "mokata config set settings.ux.progress both" in shop.run_cli("watch").assert_ok().out
    assert shop.run_json("watch")["enabled"] is False
    assert not shop.get_page_path("watch").exists()


def test_a_snapshot_changes_nothing_that_git_or_the_ledger_sees(shop):
    shop.commit()

    page = shop.render_page("watch")

    assert "No run yet" in extract_text(page)
    assert 'http-equiv="refresh"' not in page
    assert str(shop.root) not in page
    assert (shop.run_git("status", "--porcelain"), shop.read_ledger()) == ("", [])


def test_the_proof_is_shown_as_the_evidence_has_it_from_red_to_shipped(shop):
    shop.run_to_red()
    red = extract_text(shop.render_page("watch"), "proof")
    assert "AC1 10% off 100 is 90 unproven" in red
    assert "test_discount seen red red now" in red

    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    green = extract_text(shop.render_page("watch"), "proof")
    assert "1 of 1 proved The proof holds." in green
    assert "seen red green now" in green

    shop.replace_text("tests/test_cart.py", "== 3", ">= 0")
    weakened = extract_text(shop.render_page("watch"), "proof")
    assert "The proof does not hold. 1 exception not accepted." in weakened
    assert "+ assert total([1, 2]) >= 0" in weakened

    shop.replace_text("tests/test_cart.py", ">= 0", "== 3")
    shop.ship().assert_ok()
    assert "The run has ended (kept)." in extract_text(shop.render_page("watch"), "proof")


def test_each_phase_is_shown_with_what_it_passed_on(shop):
    shop.run_cli("brainstorm", "Discounts", "--yes").assert_ok()
    shop.approve_helper()

    page = shop.render_page("watch")

    assert '<li aria-current="step">spec</li>' in page
    assert all(phase in extract_text(page, "phases") for phase in PIPELINE_PHASES)
    assert "brainstorm approved: helper passed" in extract_text(page, "phases")


def test_a_proposal_waits_on_the_page_until_its_command_is_run(shop):
    proposal = shop.propose("fix", "Totals are wrong")
    page = shop.render_page("watch")
    assert f"mokata approve {proposal}" in extract_text(page, "approvals")
    assert "<title>(1 to approve)" in page

    shop.run_cli("approve", proposal, "--yes").assert_ok()

    assert "Waiting for your approval" not in shop.render_page("watch")


def test_lanes_bring_their_own_proof_blocks_and_proposals(shop):
    first, second = shop.start_lanes()
    first.implement_criterion(1)
    DashboardShop.log_blocks(second, "not this lane's file")
    shop.with_root(second.root).run_as_agent("memory", "add", "vat", "It is 20%")

    page = shop.render_page("watch")

    assert "Lane 1 AC1 proved" in extract_text(page, "lanes")
    assert "AC1 it works proved in lane 1" in extract_text(page, "proof")
    assert "The proof does not hold." in extract_text(page, "proof")
    assert "not this lane's file" in extract_text(page, "activity")
    command = extract_text(page, "approvals").partition(" mokata ")[2].partition(" Copy")[0]
    shop.run_cli(*shlex.split(command), "--yes").assert_ok()


def test_of_several_runs_the_latest_is_shown_unless_one_is_named(shop):
    shop.run_cli("fix", "First bug", "--yes").assert_ok()
    first = shop.run_json("watch")["run"]
    shop.run_cli("fix", "Second bug", "--yes").assert_ok()

    assert f"First bug mokata watch --run {first}" in extract_text(
        shop.render_page("watch"), "runs"
    )
    assert "<h1>First bug</h1>" in shop.render_page("watch", "--run", first)
    assert "does not name one open run" in shop.run_cli("watch", "--run", "nope").err


def test_without_git_the_page_says_why_there_is_no_proof(tmp_path):
    shop = DashboardShop(tmp_path / "shop", git=False)
    shop.emit_spec().assert_ok()

    assert "needs a git repository" in extract_text(shop.render_page("watch"), "proof")


def test_the_feed_is_bounded_and_counts_repeats(shop):
    shop.log_blocks(*(f"reason {n}." for n in range(3000)), *["again"] * 5)

    feed = extract_text(shop.render_page("watch"), "activity")

    assert feed.count("blocked") == 30
    assert "5 in a row" in feed
    assert "reason 2999." in feed


def test_open_hands_the_page_to_the_browser(shop, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)

    result = shop.run_cli("watch", "--once", "--open").assert_ok()

    assert opened == [Path(shop.get_page_path("watch")).as_uri()]
    assert "No browser could be started" in result.err
