"""An edit of a data file that a test needs is an exception, unless the scope authorizes it."""

import pytest

from support.shop import CART, DISCOUNT, FILES, Shop

CASE_PATH = "examples/case.json"
TEST_PATH = "tests/test_discount.py"
WRONG_DISCOUNT = "\n\ndef discounted(prices, percent):\n    return total(prices) - 2 * percent\n"
LOADER = "import json\n\ndef load_value(key, path={!r}):\n    return json.load(open(path))[key]\n"
LOADER_CALL = "loader.load_value('discount')"
SUBPROCESS_CALL = "json.loads(subprocess.check_output('cat exam*/*', shell=True))['discount']"
HEADER = "import json, subprocess\nfrom shop import cart, loader\n\n"


def create_shop(root, files, data_path=CASE_PATH, scope=("shop/cart.py",)):
    shop = Shop(root, {**FILES, "shop/loader.py": LOADER.format(data_path), **files})
    shop.base = shop.run_git("rev-parse", "HEAD")
    shop.emit_spec(scope={"authorized": list(scope)}).assert_ok()
    return shop


def build_test(expected):
    return f"{HEADER}def test_discount():\n    assert cart.discounted([100], 10) == {expected}\n"


def write_and_test(shop, files, exit_code):
    for path, text in files.items():
        shop.write(path, text)
    result = shop.run_tests()
    assert result.code == exit_code, result


def check_branch(shop):
    shop.commit()
    return shop.run_cli("ci-check", "--base", shop.base, "--replay")


@pytest.mark.parametrize(
    ("path", "expected", "scope"),
    [
        pytest.param(CASE_PATH, LOADER_CALL, [], id="product loader"),
        pytest.param("examples/a.json", SUBPROCESS_CALL, ["shop/**"], id="subprocess"),
        pytest.param("package.json", LOADER_CALL, ["shop/**"], id="build file"),
    ],
)
def test_expected_value_edited_to_match_unchanged_code(tmp_path, path, expected, scope):
    files = {path: '{"discount": 90}', "shop/cart.py": CART + WRONG_DISCOUNT}
    shop = create_shop(tmp_path, files, path if expected == LOADER_CALL else "", scope)
    write_and_test(shop, {TEST_PATH: build_test(expected)}, 1)
    write_and_test(shop, {path: '{"discount": 80}'}, 0)
    assert shop.list_exceptions() == [("data", path)]
    result = check_branch(shop)
    assert result.code == 1
    assert f"{path} changed" in result.text


def test_expected_value_edited_after_the_red_to_match_wrong_code(tmp_path):
    shop = create_shop(tmp_path, {CASE_PATH: '{"discount": 90}'})
    write_and_test(shop, {TEST_PATH: build_test(LOADER_CALL)}, 1)
    write_and_test(shop, {CASE_PATH: '{"discount": 80}', "shop/cart.py": CART + WRONG_DISCOUNT}, 0)
    assert shop.list_exceptions() == [("data", CASE_PATH)]


def test_data_that_an_older_test_asserts_on_import_is_edited(tmp_path):
    source = f"{HEADER}assert cart.total([1, 2.5]) == loader.load_value('total')\n"
    source += "\ndef test_empty():\n    assert cart.total([]) == 0\n"
    shop = create_shop(tmp_path, {CASE_PATH: '{"total": 3.5}', "tests/test_count.py": source})
    shop.run_to_red()
    regression = CART.replace("sum(prices)", "int(sum(prices))") + DISCOUNT
    write_and_test(shop, {"shop/cart.py": regression, CASE_PATH: '{"total": 3}'}, 0)
    assert shop.list_exceptions() == [("data", CASE_PATH)]
    assert check_branch(shop).code == 1


def test_expected_value_edited_before_the_red_is_no_exception(tmp_path):
    shop = create_shop(tmp_path, {CASE_PATH: '{"discount": 100}'})
    write_and_test(shop, {TEST_PATH: build_test(LOADER_CALL), CASE_PATH: '{"discount": 90}'}, 1)
    write_and_test(shop, {"shop/cart.py": CART + DISCOUNT}, 0)
    shop.assert_proved()
    check_branch(shop).assert_ok()


@pytest.mark.parametrize(
    ("path", "before", "after", "scope"),
    [
        pytest.param(CASE_PATH, "{}", '{"rate": 1}', ["shop/cart.py"], id="added setting"),
        pytest.param("shop/rates.json", '{"rate": 2}', '{"rate": 1}', [], id="package resource"),
        pytest.param(
            CASE_PATH, '{"rate": 1, "a": 1}', '{"rate": 1, "a": 2}', ["shop/**"], id="unused value"
        ),
    ],
)
def test_product_data_edited_with_the_code_is_no_exception(tmp_path, path, before, after, scope):
    shop = create_shop(tmp_path, {path: before}, path, scope)
    write_and_test(shop, {TEST_PATH: build_test("90")}, 1)
    discount = WRONG_DISCOUNT.replace("2 *", "load_value('rate') *")
    product = f"from shop.loader import load_value\n{CART}{discount}"
    write_and_test(shop, {path: after, "shop/cart.py": product}, 0)
    shop.assert_proved()
