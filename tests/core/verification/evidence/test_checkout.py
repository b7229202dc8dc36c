"""The copy of the base is what git would check out, and making it never touches the project."""

import os
import shutil
from pathlib import Path

import pytest

from mokata.errors import MokataError
from mokata.project import Project
from mokata.runs.store import list_open_runs
from mokata.verification.evidence.checkout import add_current_tests, check_out_base
from mokata.verification.proof.verify import build_tree_diff
from support.branches import TOKEN, BranchShop, get_only_row, list_findings
from support.shop import FILES, OLD_TESTS

ROT13 = "tr a-zA-Z n-za-mN-ZA-M"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize {}\n"
READS_RATES = """\
import unittest


class Rates(unittest.TestCase):
    def test_discount(self):
        with open("shop/rates.txt") as file:
            self.assertIn("standard", file.read())
"""


@pytest.fixture
def shop(tmp_path):
    return BranchShop(tmp_path / "shop", command="python -m unittest discover -s tests -p test_r*")


def start_run(shop, files=()):
    """Commit the base, and open a run on it."""
    for path, text in dict(files).items():
        shop.write(path, text)
    shop.commit_pending().run_git("branch", "-f", "main")
    shop.emit_spec(scope={}).assert_ok()


def configure_filter(shop, pattern, clean=ROT13, smudge=ROT13):
    shop.run_git("config", "--global", "filter.coded.clean", clean)
    shop.run_git("config", "--global", "filter.coded.smudge", smudge)
    shop.write(".gitattributes", f"{pattern} filter=coded\n")
    shop.run_git("add", "--renormalize", ".")


@pytest.fixture
def create_base_copy(request):
    def create_copy(shop, *, with_tests=False):
        project = Project(str(shop.root))
        tree_diff = build_tree_diff(project, *list_open_runs(project))
        checkout = check_out_base(tree_diff)
        root = checkout.__enter__()
        request.addfinalizer(lambda: checkout.__exit__(None, None, None))
        if with_tests:
            add_current_tests(tree_diff, root)
        return Path(root)

    return create_copy


def test_a_filtered_file_is_smudged_on_the_base_and_causes_no_red(shop):
    configure_filter(shop, "*.txt")
    start_run(shop, {"shop/rates.txt": "standard 20\n"})
    shop.append("shop/rates.txt", "reduced 5\n")
    shop.write("tests/test_rates.py", READS_RATES)
    shop.run_tests().assert_ok()
    assert "passes on the base" in shop.get_proof()["criteria"][0]["reason"]
    assert "passes on the base" in get_only_row(shop.check(replay=True)).reason


def test_a_filtered_test_is_compared_as_it_is_written(shop):
    configure_filter(shop, "tests/*.py")
    start_run(shop)
    shop.write("tests/test_cart.py", OLD_TESTS.replace("== 3", "> 0"))
    assert shop.list_exceptions() == [("changed", "tests/test_cart.py::test_total")]


def test_an_unfetched_lfs_pointer_fails_the_base_checkout(shop, create_base_copy):
    configure_filter(shop, "*.bin", clean="cat", smudge="cat")
    start_run(shop, {"model.bin": POINTER.format(3), "unfetched.bin": POINTER.format(4)})
    shop.write("unfetched.bin", POINTER.format(5))
    assert (create_base_copy(shop) / "unfetched.bin").read_text() == POINTER.format(4)
    shop.write("model.bin", "weights")
    with pytest.raises(MokataError, match=r"model\.bin.*git lfs fetch"):
        create_base_copy(shop)


def test_changed_files_keep_the_line_ends_and_the_mode_that_they_had(shop, create_base_copy):
    shop.run_git("config", "core.autocrlf", "true")
    shop.write("build.sh", "")
    (shop.root / "build.sh").chmod(0o755)
    start_run(shop, {"rates.csv": "a\r\nb\r\n"})
    shop.append("rates.csv", "c\r\n")
    (shop.root / "build.sh").unlink()
    copy = create_base_copy(shop)
    assert (copy / "rates.csv").read_bytes() == b"a\r\nb\r\n"
    assert os.access(copy / "build.sh", os.X_OK)


def test_links_keep_their_base_targets(shop, create_base_copy, tmp_path):
    (tmp_path / "shared.txt").write_text("shared")
    links = {"moved": "shop/tax.py", "absolute": shop.root / "shop", "outward": "../shared.txt"}
    for name, target in links.items():
        (shop.root / name).symlink_to(target)
    start_run(shop)
    (shop.root / "moved").unlink()
    (shop.root / "moved").symlink_to("shop/cart.py")
    shop.write("shop/tax.py", "RATE = 21\n")
    copy = create_base_copy(shop)
    assert (copy / "moved").read_text() == FILES["shop/tax.py"]
    assert (copy / "absolute/tax.py").read_text() == FILES["shop/tax.py"]
    assert (copy / "outward").read_text() == "shared"


def test_a_path_may_change_its_kind_and_the_projects_files_survive(
    shop, create_base_copy, tmp_path
):
    (tmp_path / "outside").mkdir()
    (shop.root / "linked").symlink_to(tmp_path / "outside")
    start_run(shop, {"tests/data": "one file", "tests/cases/a.txt": "a"})
    for name in ("tests/data", "linked"):
        (shop.root / name).unlink()
    shutil.rmtree(shop.root / "tests/cases")
    files = {"tests/data/a.txt": "a", "tests/cases": "one file", "linked/test_a.py": "A = 1"}
    for path, text in files.items():
        shop.write(path, text)
    copy = create_base_copy(shop, with_tests=True)
    for root in (shop.root, copy):
        assert {path: (root / path).read_text() for path in files} == files
    assert not os.listdir(tmp_path / "outside")


def add_library_submodule(shop, tmp_path):
    library = BranchShop(tmp_path / "library", {"rates.py": "RATE = 20\n", ".gitignore": "*.pyc\n"})
    library.run_git("rm", "-rq", ".mokata")
    library.commit()
    shop.run_git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.root, "lib")
    start_run(shop)
    body = "import unittest\nfrom lib import rates\nfrom shop import tax\n"
    body += "class T(unittest.TestCase):\n  def test_discount(self): assert rates.RATE != tax.RATE"
    shop.write("tests/test_rates.py", body)
    return shop.with_root(shop.root / "lib")


def test_the_base_may_import_from_a_submodule(shop, tmp_path):
    add_library_submodule(shop, tmp_path)
    shop.write("shop/tax.py", "RATE = 21\n")
    assert "could not" not in shop.run_tests().assert_ok().text
    shop.assert_proved()


def test_the_base_has_a_submodule_as_it_was(shop, tmp_path):
    library = add_library_submodule(shop, tmp_path)
    library.write("rates.py", "RATE = 21\n")
    shop.run_tests().assert_ok()
    shop.assert_proved()
    library.write("rates.py", "RATE = 20\n")
    assert "has not run since" in shop.get_proof()["criteria"][0]["reason"]


def test_a_sparse_checkout_is_replayed_and_loses_no_test(shop):
    for path, text in {"shop/rates.txt": "", "other/test_other.py": OLD_TESTS}.items():
        shop.write(path, text)
    shop.commit()
    shop.run_git("sparse-checkout", "set", "--sparse-index", "shop", "tests", ".mokata")
    start_run(shop)
    shop.write("shop/rates.txt", "standard 20\n")
    shop.write("tests/test_rates.py", READS_RATES)
    shop.run_tests().assert_ok()
    shop.assert_proved()


def test_a_change_outside_a_sparse_checkout_is_checked(shop):
    start_run(shop, {"other/test_other.py": OLD_TESTS})
    shop.append("other/test_other.py", f"KEY = '{TOKEN}'\n")
    shop.commit()
    shop.run_git("sparse-checkout", "set", "shop", "tests", ".mokata")
    assert "secret" in str(shop.get_proof()["problems"])
    relevant = [
        finding for finding in list_findings(shop.check_here()) if finding[1].startswith("other/")
    ]
    assert relevant == [("secrets", "other/test_other.py")]
