"""No name and no ignore rule exempts a file from the tree hash, the scope or the report."""

import sys

import pytest

from support.branches import BranchShop
from support.shop import CART, DISCOUNT, FILES

FUNCTION = "def apply(amount, percent):\n    return amount * (100 - percent) / 100\n"
OUT_OF_SCOPE = {
    "bin/deploy": "echo deploy\n",
    "docs/app.py": FUNCTION,
    "infra/main.tf": "terraform {}\n",
    "shop/openapi_spec.py": FUNCTION,
    "shop/setup.py": FUNCTION,
    "tools/migrate": "#!/bin/sh\n",
}


def get_paths(entries):
    return [entry.partition(": ")[0] for entry in entries if ": " in entry]


@pytest.mark.skipif(sys.platform != "linux", reason="inotify requires Linux")
def test_only_prose_that_cannot_affect_a_test_is_outside_the_tree_hash(tmp_path):
    inputs = ("templates/notice.html", "shop/authors.json", "docs/api.json", "docs/a.md", "NOTICE")
    reader = """
        import os, subprocess

        def test_inputs():
            assert subprocess.getoutput("cat */n*.html */a*.json docs/a* | sort -u") == "ok"
            assert os.path.getsize("NOTICE") == 3
    """
    prose = ("README.md", "CHANGELOG.md", "docs/guide.md")
    files = dict.fromkeys((*inputs, *prose), "ok\n") | {"tests/test_inputs.py": reader}
    branch = BranchShop(tmp_path, FILES | files)
    branch.run_to_green()
    for path in prose:
        branch.write(path, "edited\n")
    branch.assert_proved()
    for path in inputs:
        branch.write(path, "broken\n")
        assert not branch.get_proof()["holds"], path
        branch.write(path, "ok\n")
    branch.assert_proved()
    branch.write("docs/added.md", "broken\n")
    assert not branch.get_proof()["holds"]


def test_a_new_document_in_a_directory_that_the_code_lists_is_inside_the_tree_hash(tmp_path):
    branch = BranchShop(tmp_path, FILES | {"shop/tax.py": "import glob\nglob.glob('prompts/*')\n"})
    branch.run_to_green()
    branch.write("prompts/system.md", "Be brief.\n")
    assert not branch.get_proof()["holds"]


@pytest.mark.parametrize(
    "loader",
    [
        "from shop.lib.discount import apply",
        "apply = __import__('.'.join(['shop', 'lib', 'discount']), fromlist='_').apply",
    ],
)
def test_code_under_an_old_ignore_rule_fails_the_proof_and_the_local_replay(tmp_path, loader):
    branch = BranchShop(tmp_path, FILES | {".gitignore": "__pycache__/\nlib/\n"})
    branch.run_to_red()
    branch.write("shop/lib/discount.py", FUNCTION)
    discounted = f"def discounted(prices, percent):\n    {loader}\n    return apply(100, percent)\n"
    branch.write("shop/cart.py", CART + discounted)
    branch.run("python", "-m", "pytest").assert_ok()  # caches the bytecode
    branch.run_tests().assert_ok()
    assert branch.list_exceptions() == [("ignored-source", "shop/lib/discount.py")]
    branch.commit()
    result = branch.run_cli("ci-check", "--base", "main", "--replay")
    assert result.code == 1
    assert "shop/lib/discount.py: git ignores it, so the replay ran without it" in result.out


def test_generated_and_unused_ignored_files_block_nothing(tmp_path):
    rules = "__pycache__/\n_version.py\nlocal/\nnode_modules/\nspike*\n"
    branch = BranchShop(tmp_path, FILES | {".gitignore": rules})
    branch.run_to_red()
    for path in ("shop/_version.py", "local/cart.py", "shop/spike.py", "node_modules/a/index.js"):
        branch.write(path, "version = '1.0'\n")
    branch.write("shop/cart.py", f"from shop._version import version\n{CART}{DISCOUNT}")
    branch.run_tests().assert_ok()
    assert get_paths(branch.get_proof()["not_checked"]) == ["shop/_version.py"]
    branch.finish()
    branch.run_cli("ci-check", "--base", "main", "--replay").assert_ok()


def test_the_hook_applies_the_scope_to_code_whatever_its_name(shop):
    shop.run_to_red()
    for path, text in OUT_OF_SCOPE.items():
        assert shop.get_write_gate(path, text) == "spec-scope", path
    assert shop.get_write_gate("shop/cart_spec.py", "def test_cart(): ...\n") is None
    assert shop.get_write_gate("tmp/x.py", FUNCTION) is None


def test_each_changed_file_is_in_scope_or_out_of_scope_or_not_checked(tmp_path):
    branch = BranchShop(tmp_path)
    branch.run_to_green()
    throwaway = {"testing/x.py": FUNCTION, "tmp/x.py": FUNCTION}
    not_code = {"README.md": "# Cart\n", "web/site.css": "a {}\n"}
    for path, text in (OUT_OF_SCOPE | throwaway | not_code).items():
        branch.write(path, text)
    assert branch.list_exceptions() == [("out-of-scope", path) for path in OUT_OF_SCOPE]
    not_checked = branch.get_proof()["not_checked"]
    assert get_paths(not_checked) == sorted(throwaway | not_code)
    assert all(entry in branch.run_cli("verify").out for entry in not_checked)

    branch.commit()
    report = branch.run_cli("ci-check", "--base", "main", "--json").json
    blocked = {finding["path"] for finding in report["findings"] if finding["check"] == "scope"}
    assert blocked == {*OUT_OF_SCOPE, *throwaway}
    assert get_paths(report["not_checked"]) == sorted(not_code)
    branch.run_cli("ci-check", "--base", "main", "--comment-file", tmp_path / "comment.md")
    assert "- web/site.css: its role is config" in branch.read("comment.md")


def test_code_on_a_branch_without_a_spec_is_reported_as_not_checked(tmp_path):
    branch = BranchShop(tmp_path)
    branch.append("shop/cart.py", DISCOUNT)
    branch.commit()
    assert "shop/cart.py: no spec covers it" in branch.check_here().not_checked


def test_test_support_that_the_change_imports_is_implementation(tmp_path):
    branch = BranchShop(tmp_path)
    branch.run_to_red()
    branch.write("tests/pricing.py", FUNCTION)
    branch.write("shop/cart.py", f"from tests.pricing import apply\n{CART}{DISCOUNT}")
    assert ("out-of-scope", "tests/pricing.py") in branch.list_exceptions()
