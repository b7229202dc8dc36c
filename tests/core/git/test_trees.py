"""The working tree is listed by content, whatever has happened to it."""

from mokata.git.repo import Repo
from mokata.git.trees import list_changed_paths, read_commit_tree, read_working_tree
from support.shop import Shop


def list_changes(shop):
    repo = Repo.find(str(shop.root))
    return list_changed_paths(read_commit_tree(repo, "HEAD"), read_working_tree(repo, ("*.pyc",)))


def test_a_file_may_become_a_directory_and_a_directory_a_file(shop):
    shop.write("docs/a b.md", "")
    shop.commit()
    shop.run("sh", "-c", "rm -r docs shop/tax.py; touch docs").assert_ok()
    shop.write("shop/tax.py/rates", "")
    assert list_changes(shop) == ["docs", "docs/a b.md", "shop/tax.py", "shop/tax.py/rates"]


def test_an_uncommitted_edit_in_a_submodule_changes_the_tree(shop, tmp_path):
    library = Shop(tmp_path / "library")
    shop.run_git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    shop.commit()
    shop.write("lib/litter.pyc", "")
    assert list_changes(shop) == []
    shop.append("lib/shop/tax.py", "x = 1\n")
    assert list_changes(shop) == ["lib"]
