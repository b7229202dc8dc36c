"""People configure git in many ways, and none of them changes what mokata reads from it."""

import shutil

import pytest

from mokata.git.history import read_reflog
from mokata.git.repo import Repo
from mokata.memory.anchors import AnchorResolver
from mokata.project import Project
from support import require_dependency


def get_repo(shop):
    return Repo.find(str(shop.root))


@pytest.mark.toolchain
def test_signatures_are_not_read_as_history(shop, tmp_path):
    require_dependency(shutil.which("ssh-keygen"), "ssh-keygen")
    shop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key").assert_ok()
    shop.run_git("config", "gpg.format", "ssh")
    shop.run_git("config", "user.signingKey", tmp_path / "key")
    shop.run_git("config", "commit.gpgSign", "true")
    shop.run_git("config", "log.showSignature", "true")
    shop.write("shop/tax.py", "RATE = 21\n")
    shop.commit("signed")

    commits = shop.run_git("rev-list", "HEAD").split()
    assert [entry.commit for entry in read_reflog(get_repo(shop), "HEAD")] == commits
    shop.emit_spec().assert_ok()


@pytest.mark.parametrize(
    "setting",
    ["color.ui always", "color.grep always", "grep.fullName true", "submodule.recurse true"],
)
def test_a_memory_finds_the_symbol_that_it_is_about(shop, setting):
    shop.run_git("config", *setting.split())

    (anchor,) = AnchorResolver(Project(str(shop.root / "shop"))).resolve_reference("total")

    assert anchor.path == "cart.py"


@pytest.mark.parametrize("kind", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_inherited_pathspec_variables_are_ignored(shop, monkeypatch, kind):
    monkeypatch.setenv(f"GIT_{kind}_PATHSPECS", "1")

    assert get_repo(shop).find_ignored(["local/a.py", "shop/a.py"]) == {"local/a.py"}
    assert "shop/tax.py" in get_repo(shop).read_records("ls-files", "-z", "*.py")
