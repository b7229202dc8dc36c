"""Every clone of a repository has one project id, and no other project has it."""

import hashlib

import pytest

from mokata.project import Project
from mokata.team.identity import get_project_id


def get_directory_project_id(directory):
    return get_project_id(Project.from_root(str(directory)))


@pytest.mark.parametrize(
    "url",
    [
        "https://example.invalid/Acme/Shop.git",
        "https://ann:hunter2@example.invalid:8443/acme/shop/",
        "ssh://git@example.invalid:2222/acme/shop.git",
        "git@example.invalid:acme/shop.git",
        "example.invalid:/acme/shop",
    ],
)
def test_each_spelling_of_a_remote_gives_the_same_id(shop, url):
    shop.run_git("remote", "add", "origin", url)
    expected = hashlib.sha256(b"remote:example.invalid/acme/shop").hexdigest()[:16]
    assert get_directory_project_id(shop.root) == f"p_{expected}"


def test_a_worktree_shares_the_id_and_a_nested_project_does_not(shop, tmp_path):
    shop.run_git("worktree", "add", "-q", str(tmp_path / "other"))
    assert (
        get_directory_project_id(tmp_path / "other")
        == get_directory_project_id(shop.root)
        != get_directory_project_id(shop.root / "shop")
    )


def test_a_pinned_id_wins(ann):
    assert get_project_id(ann.project) == "p_shop"
