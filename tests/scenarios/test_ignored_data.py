"""A git-ignored data file that the tests read is part of the evidence."""

from support.shop import CART, FILES, Shop

RATE_PATH = "shop/rate.dat"
IGNORE_RULES = {".gitignore": FILES.get(".gitignore", "") + "\n*.dat\n"}
DISCOUNT_FROM_FILE = f"""
def discounted(prices, percent):
    with open("log.dat", "a+") as log:
        log.write("called")
    return total(prices) * (int(open("{RATE_PATH}").read()) - percent) / 100
"""


def create_green_shop(root):
    shop = Shop(root, {**FILES, **IGNORE_RULES})
    shop.run_to_red()
    for path in (RATE_PATH, "log.dat", "unused.dat"):
        shop.write(path, "100")
    shop.write("shop/cart.py", CART + DISCOUNT_FROM_FILE)
    shop.run_tests().assert_ok()
    return shop


def test_only_the_content_of_a_file_that_tests_read_makes_evidence_stale(tmp_path):
    shop = create_green_shop(tmp_path)
    shop.write("log.dat", "edited")
    shop.write("unused.dat", "edited")
    proof = shop.get_proof()
    assert proof["holds"]
    assert [entry.partition(":")[0] for entry in proof["not_checked"]] == [RATE_PATH]

    shop.write(RATE_PATH, "5")
    proof = shop.get_proof()
    assert not proof["holds"]
    assert "changed after the last test run" in proof["not_checked"][0]

    shop.write(RATE_PATH, "100")
    assert shop.get_proof()["holds"]

    (tmp_path / RATE_PATH).unlink()
    assert not shop.get_proof()["holds"]


def test_a_partial_run_does_not_renew_the_results_of_the_whole_suite(tmp_path):
    shop = create_green_shop(tmp_path)
    shop.write(RATE_PATH, "100\n")
    shop.run_cli("test", "test_discount").assert_ok()
    assert not shop.get_proof()["holds"]
    shop.run_tests().assert_ok()
    assert shop.get_proof()["holds"]
