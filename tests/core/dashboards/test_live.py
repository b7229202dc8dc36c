import shutil
import time

import pytest

from mokata.dashboards.live import LivePageWriter
from mokata.dashboards.page_writer import create_govern_page, create_watch_page
from mokata.errors import MokataError
from mokata.project import MANIFEST_PATH
from mokata.sessions.caller import Caller, Interface
from mokata.storage.files import get_file_stamp
from support.dashboards import extract_text


def create_cli_watch_page(shop):
    return create_watch_page(shop.project, Caller(Interface.CLI))


def refresh_and_read(shop, writer):
    assert writer.refresh_page()
    return shop.get_page_path(writer.page.name).read_text(encoding="utf-8")


def test_while_nothing_changes_only_the_heartbeat_is_written(shop, monkeypatch):
    monkeypatch.setattr("mokata.dashboards.change_detection._MAX_STALE_SECONDS", float("inf"))
    shop.emit_spec().assert_ok()
    shop.remember("db", "Postgres")
    for page in (create_cli_watch_page(shop), create_govern_page(shop.project)):
        calls = []
        counting_page = page.replace(
            build_view=lambda page=page, calls=calls: calls.append(1) or page.build_view()
        )
        with LivePageWriter(counting_page) as writer:
            heartbeat = shop.get_page_path(page.name).with_suffix(".pulse.js")
            before = get_file_stamp(page.path), heartbeat.read_text()
            writer.refresh_page()

            assert (len(calls), get_file_stamp(page.path)) == (1, before[0])
            assert heartbeat.read_text() != before[1]


def test_the_page_follows_runs_files_and_the_clock(shop, monkeypatch):
    with LivePageWriter(create_cli_watch_page(shop)) as writer:
        shop.emit_spec().assert_ok()
        assert "Percent discount" in refresh_and_read(shop, writer)

        shop.append("shop/cart.py", "RATE = 1\n")
        assert "Changed shop/cart.py" in extract_text(refresh_and_read(shop, writer))

        shop.append("shop/cart.py", "coupon_code = 1\n")
        assert "coupon_code" in extract_text(refresh_and_read(shop, writer), "proof")

        proposal = shop.propose("memory", "add", "db", "Postgres")
        assert f"mokata approve {proposal}" in refresh_and_read(shop, writer)

        monkeypatch.setattr("mokata.dashboards.change_detection._MAX_STALE_SECONDS", float("inf"))
        writer.refresh_page()
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 16 * 60)
        assert f"mokata approve {proposal}" not in refresh_and_read(shop, writer)


def test_the_page_follows_work_in_a_lane(shop):
    lane, _ = shop.start_lanes()
    with LivePageWriter(create_cli_watch_page(shop)) as writer:
        lane.append("shop/cart.py", "RATE = 1\n")

        assert "Lane 1 AC1 working" in extract_text(refresh_and_read(shop, writer), "lanes")


def test_a_broken_file_is_reported_on_the_page_until_it_is_fixed(shop):
    valid_manifest = shop.read(MANIFEST_PATH)
    with LivePageWriter(create_govern_page(shop.project)) as writer:
        shop.write(MANIFEST_PATH, "<<<<<<< HEAD\n")
        page = refresh_and_read(shop, writer)
        assert "out of date. .mokata/manifest.json holds a merge conflict" in page

        shop.write(MANIFEST_PATH, valid_manifest)
        assert "out of date" not in extract_text(refresh_and_read(shop, writer))


def test_a_page_has_one_writer_which_outlasts_a_snapshot_and_leaves_one(shop):
    refresh = 'http-equiv="refresh"'
    with LivePageWriter(create_cli_watch_page(shop)) as writer:
        with pytest.raises(MokataError, match="Another `mokata watch`"):
            LivePageWriter(create_cli_watch_page(shop)).__enter__()
        assert refresh not in shop.render_page("watch")
        assert refresh in refresh_and_read(shop, writer)

    assert refresh not in shop.get_page_path("watch").read_text(encoding="utf-8")


def test_a_writer_ends_when_the_dashboard_is_turned_off_or_the_project_reset(shop):
    with LivePageWriter(create_cli_watch_page(shop)) as writer:
        shop.set_progress_tier("terminal")
        assert not writer.refresh_page()

        shutil.rmtree(shop.root / ".mokata")
        assert not writer.refresh_page()

    assert not shop.project.exists()


def test_a_refresh_during_an_agents_command_is_not_attributed_to_it(shop):
    shop.emit_spec().assert_ok()
    with LivePageWriter(create_cli_watch_page(shop)) as writer:
        shop.run_shell("python -c pass", before_post_hook=writer.refresh_page).assert_ok()
