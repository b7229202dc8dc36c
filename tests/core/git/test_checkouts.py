"""Hooks that fail, sparse checkouts and converted line ends."""

import pytest

from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.runs.blobs import BlobEdit, BlobStore
from support.planning import PlanningShop


@pytest.fixture
def shop(tmp_path):
    return PlanningShop(tmp_path / "shop")


def test_lanes_start_although_a_post_checkout_hook_fails(shop):
    shop.write("local/post-checkout", "#!/bin/sh\nexit 2\n")
    (shop.root / "local/post-checkout").chmod(0o755)
    shop.run_git("config", "core.hooksPath", shop.root / "local")

    assert [lane.read("shop/tax.py") for lane in shop.start_lanes()] == ["RATE = 20\n"] * 2


def test_a_worktree_that_git_did_not_make_is_an_error(shop, tmp_path):
    with pytest.raises(MokataError, match="already exists"):
        Repo.find(shop.project.root).add_worktree(str(tmp_path / "other"), "-b", "main")


def test_a_dropped_lane_keeps_its_work_outside_a_sparse_checkout(shop):
    shop.write("far/away.txt", "kept\n")
    shop.commit()
    shop.run_git("sparse-checkout", "set", "--sparse-index", "shop", "tests", ".mokata")
    first, _ = shop.start_lanes()
    first.write("notes/draft.md", "draft\n")

    shop.run_cli("exec", "--abort", "--yes").assert_ok()

    texts = [
        shop.run_git("show", f"{first.root.name}:{p}") for p in ("notes/draft.md", "far/away.txt")
    ]
    assert texts == ["draft", "kept"]


def test_a_file_named_head_is_not_taken_for_the_commit(shop):
    shop.write("HEAD", "A header\n")
    shop.write("README.md", "See `shop/tax.py`.\n")
    shop.run_git("mv", "shop/tax.py", "shop/vat.py")

    assert "shop/vat.py" in shop.run_cli("docsync", "README.md").out


def test_an_uncommitted_edit_with_crlf_merges_with_a_teammates(shop):
    def write_blob(text):
        shop.write("rates.py", text)
        return shop.run_git("hash-object", "rates.py")

    def commit_blob(text):
        blob_id = write_blob(text)
        shop.commit()
        return blob_id

    shop.run_git("config", "core.autocrlf", "true")
    edit = BlobEdit(commit_blob("A = 1\n\n\nB = 1\n"), commit_blob("A = 2\n\n\nB = 1\n"))
    blobs, ours = (
        BlobStore(shop.project, Repo.find(shop.project.root)),
        write_blob("A = 1\r\n\r\n\r\nB = 3\r\n"),
    )
    blobs.save_file(ours, "rates.py")

    assert blobs.merge_edit(ours, edit) == write_blob("A = 2\r\n\r\n\r\nB = 3\r\n")
