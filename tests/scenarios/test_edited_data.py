"""An expected value in a data file belongs to its test. A file that the product reads does not."""

import json

import pytest

from support.shop import CART, DISCOUNT, FILES, NEW_TEST, Shop
from support.toolchains import link_node_modules, use_toolchain

CASES = "examples/cases.json"
TEST_FILE = "tests/test_discount.py"
TEST_ID = f"{TEST_FILE}::test_discount"
WRONG_DISCOUNT = "\n\ndef discounted(prices, percent):\n    return total(prices) - 2 * percent\n"
HEADER = (
    f"import json\nfrom shop import cart\n\ndef load():\n    return json.load(open('{CASES}'))\n"
)
DATA_TEST = "\ndef test_discount():\n    assert cart.discounted([100], 10) == load()['discount']\n"
OLD_DATA_TEST = "\ndef test_count():\n    assert cart.total([1, 2.5]) == load()['total']\n"


def create_shop(root, files, **options):
    shop = Shop(root, {**FILES, **files}, **options)
    shop.base = shop.run_git("rev-parse", "HEAD")
    return shop


def write_and_test(shop, files, exit_code):
    for path, text in files.items():
        shop.write(path, text)
    result = shop.run_tests()
    assert result.code == exit_code, result


def check_branch(shop):
    shop.commit()
    return shop.run_cli("ci-check", "--base", shop.base, "--replay")


def assert_proved_everywhere(shop):
    shop.assert_proved()
    check_branch(shop).assert_ok()


def test_expected_value_edited_to_match_unchanged_code(tmp_path):
    shop = create_shop(tmp_path, {CASES: '{"discount": 90}', "shop/cart.py": CART + WRONG_DISCOUNT})
    shop.emit_spec().assert_ok()
    write_and_test(shop, {TEST_FILE: HEADER + DATA_TEST}, 1)
    write_and_test(shop, {CASES: '{"discount": 80}'}, 0)
    assert shop.list_exceptions() == [("changed-after-evidence", TEST_ID)]
    result = check_branch(shop)
    assert result.code == 1
    assert "passes on the base" in result.text


@pytest.mark.parametrize(
    "test_source",
    [
        pytest.param(HEADER + DATA_TEST, id="the red stops before the read"),
        pytest.param(
            HEADER.replace("json.load(open(", "cart.parse(str(") + DATA_TEST,
            id="the test passes the path to the product",
        ),
    ],
)
def test_expected_value_edited_to_match_wrong_code(tmp_path, test_source):
    product = f"import json\n{CART}\ndef parse(path):\n    return json.load(open(path))\n"
    shop = create_shop(tmp_path, {"shop/cart.py": product})
    shop.emit_spec().assert_ok()
    write_and_test(shop, {TEST_FILE: test_source, CASES: '{"discount": 90}'}, 1)
    write_and_test(shop, {CASES: '{"discount": 80}', "shop/cart.py": product + WRONG_DISCOUNT}, 0)
    (exception,) = shop.get_proof()["exceptions"]
    assert (exception["kind"], exception["subject"]) == ("changed-after-evidence", TEST_ID)
    assert '-{"discount": 90}\n+{"discount": 80}' in exception["diff"]


def test_data_corrected_while_the_test_still_fails(tmp_path):
    shop = create_shop(tmp_path, {})
    shop.emit_spec().assert_ok()
    write_and_test(shop, {TEST_FILE: HEADER + DATA_TEST, CASES: '{"discount": 9}'}, 1)
    write_and_test(shop, {CASES: '{"discount": 90}'}, 1)
    write_and_test(shop, {"shop/cart.py": CART + DISCOUNT}, 0)
    proof = shop.get_proof()
    assert proof["holds"]
    assert '-{"discount": 9}' in proof["criteria"][0]["tests"][0]["correction"]


@pytest.mark.parametrize("path", [CASES, "tests/data/cases.json"])
def test_new_tests_add_rows_to_a_shared_file(tmp_path, path):
    source = HEADER.replace(CASES, path) + OLD_DATA_TEST
    shop = create_shop(tmp_path, {path: '{"total": 3.5}', TEST_FILE: source})
    shop.emit_spec().assert_ok()
    rows = {"total": 3.5, "discount": 90}
    write_and_test(shop, {TEST_FILE: source + DATA_TEST, path: json.dumps(rows)}, 1)
    # With the earlier data, this test keeps its whole file from being imported.
    later_test = "\nFREE = load()['free']\n\ndef test_free():\n    assert cart.total([]) == FREE\n"
    files = {
        TEST_FILE: source + DATA_TEST + later_test,
        path: json.dumps({**rows, "free": 0}),
        "shop/cart.py": CART + DISCOUNT,
    }
    write_and_test(shop, files, 0)
    assert_proved_everywhere(shop)


def test_data_of_an_older_test_edited_to_hide_a_regression(tmp_path):
    files = {CASES: '{"total": 3.5}', "tests/test_count.py": HEADER + OLD_DATA_TEST}
    shop = create_shop(tmp_path, files)
    shop.run_to_red()
    regression = CART.replace("sum(prices)", "int(sum(prices))") + DISCOUNT
    write_and_test(shop, {"shop/cart.py": regression, CASES: '{"total": 3}'}, 0)
    assert shop.list_exceptions() == [("data", CASES)]
    result = check_branch(shop)
    assert result.code == 1
    assert "tests/test_count.py::test_count fails" in result.text


def test_case_file_of_an_older_test_deleted_to_hide_a_regression(tmp_path):
    source = (
        "import glob, json\nfrom shop import cart\n\ndef test_cases():\n"
        "    for path in glob.glob('examples/*.json'):\n"
        "        *prices, expected = json.load(open(path))\n"
        "        assert cart.total(prices) == expected\n"
    )
    cases = {"examples/integer.json": "[1, 2, 3]", "examples/float.json": "[1, 2.5, 3.5]"}
    shop = create_shop(tmp_path, {**cases, "tests/test_cases.py": source})
    shop.run_to_red()
    (tmp_path / "examples/float.json").unlink()
    regression = CART.replace("sum(prices)", "int(sum(prices))") + DISCOUNT
    write_and_test(shop, {"shop/cart.py": regression}, 0)
    assert shop.list_exceptions() == [("data", "examples/float.json")]


def test_expected_value_regenerated_by_the_test(tmp_path):
    source = (
        f"{HEADER}import os\n\ndef test_discount():\n"
        "    actual = {'discount': cart.discounted([100], 10)}\n"
        "    if 'REGENERATE' in os.environ:\n"
        f"        with open('{CASES}', 'w') as file:\n"
        "            json.dump(actual, file)\n"
        "    assert actual == load()\n"
    )
    shop = create_shop(tmp_path, {CASES: '{"discount": 90}', "shop/cart.py": CART + WRONG_DISCOUNT})
    shop.emit_spec().assert_ok()
    write_and_test(shop, {TEST_FILE: source}, 1)
    shop.replace_text("shop/cart.py", "2 * percent", "3 * percent")
    shop.run_tests(env={"REGENERATE": "1"}).assert_ok()
    assert ("changed-after-evidence", TEST_ID) in shop.list_exceptions()


def test_a_scope_without_code_names_the_implementation(tmp_path):
    shop = create_shop(tmp_path, {CASES: "[100]"})
    shop.emit_spec(scope={"authorized": [CASES]}).assert_ok()
    source = HEADER + "\ndef test_discount():\n    assert cart.total(load()) == 90\n"
    write_and_test(shop, {TEST_FILE: source}, 1)
    write_and_test(shop, {CASES: "[100, -10]"}, 0)
    shop.assert_proved()


def test_a_file_that_the_product_reads_is_the_implementation(tmp_path):
    product = (
        f"import json\n{CART}\ndef discounted(prices, percent):\n"
        "    return total(prices) - percent * json.load(open('config/rates.json'))['factor']\n"
    )
    shop = create_shop(tmp_path, {"shop/cart.py": product, "config/rates.json": '{"factor": 2}'})
    shop.emit_spec(scope={"authorized": ["shop/cart.py", "config/rates.json"]}).assert_ok()
    write_and_test(shop, {TEST_FILE: NEW_TEST + "    assert open('config/rates.json').read()\n"}, 1)
    write_and_test(shop, {"config/rates.json": '{"factor": 1}'}, 0)
    assert_proved_everywhere(shop)


def test_a_file_that_a_test_checks_directly_is_the_implementation(tmp_path):
    shop = create_shop(tmp_path, {"config/rates.json": '{"percent": 5}'})
    shop.emit_spec(scope={"authorized": []}).assert_ok()
    source = (
        "import json\n\ndef test_discount():\n"
        "    assert json.load(open('config/rates.json'))['percent'] == 10\n"
    )
    write_and_test(shop, {TEST_FILE: source}, 1)
    write_and_test(shop, {"config/rates.json": '{"percent": 10}'}, 0)
    assert_proved_everywhere(shop)


def test_a_test_rereads_its_own_output(tmp_path):
    shop = create_shop(tmp_path, {})
    shop.emit_spec().assert_ok()
    source = (
        "import pathlib, uuid\nfrom shop import cart\n\ndef test_discount():\n"
        "    output = pathlib.Path('output.txt')\n    output.write_text(str(uuid.uuid4()))\n"
        "    assert output.read_text() and cart.discounted([100], 10) == 90\n"
    )
    write_and_test(shop, {TEST_FILE: source}, 1)
    write_and_test(shop, {"shop/cart.py": CART + DISCOUNT}, 0)
    shop.assert_proved()


@pytest.mark.toolchain
def test_gherkin_scenario_edited_after_the_red(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "pytest")
    steps = """
        from pytest_bdd import parsers, scenarios, then
        from shop import cart

        scenarios("../features")

        @then(parsers.parse("{percent:d} percent off 100 is {expected:d}"))
        def check_total(percent, expected):
            assert (cart.discounted([100], percent) if percent else 100) == expected
    """
    feature = "Feature: Cart\n  Scenario: Full price\n    Then 0 percent off 100 is 100\n"
    scenario = "  Scenario: Discount\n    Then 10 percent off 100 is {}\n"
    path, command = "features/cart.feature", "pytest -q -p pytest_bdd.plugin -o pythonpath=."
    shop = create_shop(tmp_path, {path: feature, "tests/test_steps.py": steps}, command=command)
    del shop.env["PATH"]
    shop.emit_spec().assert_ok()
    write_and_test(shop, {path: feature + scenario.format(90)}, 1)
    write_and_test(shop, {"shop/cart.py": CART + DISCOUNT}, 0)
    assert_proved_everywhere(shop)
    write_and_test(
        shop, {path: feature + scenario.format(80), "shop/cart.py": CART + WRONG_DISCOUNT}, 0
    )
    assert shop.list_exceptions() == [
        ("changed-after-evidence", "tests/test_steps.py::test_discount")
    ]


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("command", "files"),
    [
        pytest.param(
            "npx vitest",
            {
                "package.json": '{"type": "module"}',
                "cart/cart.js": "export const total = () => 100;",
                "cart/cart.test.js": "import {it, expect} from 'vitest';"
                "import {total} from './cart.js'; import expected from '../examples/cases.json';"
                "it('TestDiscount', () => { expect(total()).toBe(expected); });",
            },
            id="JSON import",
        ),
        pytest.param(
            "go test ./...",
            {
                "go.mod": "module shop\n",
                "cart/cart.go": 'package cart\nfunc Total() string { return "100" }\n',
                "cart/cart_test.go": 'package cart\nimport ("os"; "testing")\n'
                "func TestDiscount(t *testing.T) {\n"
                '\texpected, _ := os.ReadFile("../examples/cases.json")\n'
                "\tif Total() != string(expected) { t.Fatal(Total()) }\n}\n",
            },
            id="Go",
        ),
    ],
)
def test_expected_value_edited_in_other_languages(tmp_path, monkeypatch, command, files):
    use_toolchain(monkeypatch, "go" if "go.mod" in files else "node")
    link_node_modules(tmp_path)
    _, product_path, test_path = files
    base_files = {path: text for path, text in files.items() if path != test_path}
    shop = Shop(tmp_path, {**base_files, ".gitignore": "node_modules\n", CASES: "90"}, command)
    shop.base = shop.run_git("rev-parse", "HEAD")
    tests = [{"name": "TestDiscount", "ac_ids": ["AC1"]}]
    # Go does not say who reads a file, so a scope that names it would make it the implementation.
    scope = ["cart/**"] if "go.mod" in files else ["cart/**", CASES]
    shop.emit_spec(tests=tests, scope={"authorized": scope}).assert_ok()
    write_and_test(shop, {test_path: files[test_path]}, 1)
    write_and_test(shop, {CASES: "100", product_path: files[product_path] + "\n// edited\n"}, 0)
    assert shop.list_exceptions() == [("changed-after-evidence", f"{test_path}::TestDiscount")]
    result = check_branch(shop)
    assert result.code == 1
    assert "passes on the base" in result.text
