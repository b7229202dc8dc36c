"""When the code that a fact is about counts as changed."""

import pytest

from mokata.memory.anchors import AnchorResolver
from mokata.memory.edit import EditItem

# A file, a symbol, the file's text, and the same text as a formatter might leave it.
SAMPLES = {
    "py": (
        "RedisCache.get",
        "class RedisCache:\n    def get(self, key): return fetch('a', key, 30)\n",
        "class RedisCache:\n\n    # why\n    def get(self, key):\n"
        '        return (fetch(\n "a", key, 30,\n))\n',
    ),
    "ts": (
        "RedisCache.get",
        "export class RedisCache {\n  get(key: string) {\n    return fetch('a', key, 30)\n  }\n}\n",
        "export class RedisCache {\n\tget(key: string) { // why\n"
        '\t\treturn fetch("a", key, 30,);\n\t}\n}\n',
    ),
    "js": (
        "lookup",
        "export const lookup = key => fetch('a', key, 30)\n",
        '/* why */\nexport const lookup = (key) =>\n  fetch("a", key, 30);\n',
    ),
    "go": (
        "RedisCache.Get",
        "package c\n\ntype RedisCache struct{}\n\n"
        "func (r *RedisCache) Get() int {\n\treturn 30\n}\n",
        "package c\ntype RedisCache struct{}\n// why\n"
        "func (r *RedisCache) Get() int { return 30 }\n",
    ),
    "rs": (
        "lookup",
        "pub fn lookup(key: u8) -> u8 { key + 30 }\n",
        "// why\npub fn lookup(\n    key: u8,\n) -> u8 {\n    key + 30\n}\n",
    ),
    "java": (
        "RedisCache.get",
        "class RedisCache {\n  int get() { return 30; }\n}\n",
        "class RedisCache\n{\n    /** why */\n    int get()\n    {\n        return 30;\n    }\n}\n",
    ),
    "rb": (
        "lookup",
        "def lookup(key)\n  fetch('a', key, 30)\nend\n",
        'def lookup(key)\n    # why\n    fetch( "a", key, 30 )\nend\n',
    ),
}

OVERLOADED = "function User(a: A): B;\nfunction User(a) {\n  return 0\n}\n"


def anchor_fact(driver, reference):
    item = driver.remember("cache", "entries live for thirty seconds", about_code=[reference])
    assert item.anchors
    return lambda: AnchorResolver(driver.project).find_stale_reason(item)


@pytest.mark.parametrize("is_file_anchor", [False, True], ids=["symbol", "file"])
@pytest.mark.parametrize("extension", SAMPLES)
def test_a_change_or_a_removal_counts_and_a_reformat_or_a_move_does_not(
    driver, extension, is_file_anchor
):
    symbol, text, reformatted = SAMPLES[extension]
    path, shop = f"src/cache.{extension}", driver.shop
    reference = path if is_file_anchor else f"{path}::{symbol}"
    shop.write(path, text)
    get_stale_reason = anchor_fact(driver, reference)

    shop.write(path, reformatted.replace("\n", "\r\n"))
    assert get_stale_reason() == ""
    shop.write(path, text.replace("30", "60"))
    assert get_stale_reason() == f"{reference} has changed"
    (shop.root / path).unlink()
    assert get_stale_reason() == f"{reference} was removed"
    shop.write(f"lib/store.{extension}", reformatted)
    assert get_stale_reason() == ""


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "class User:\n    id: int\n", "class User:\n    id: str\n"),
        ("a.ts", "interface User {\n  id: number\n}\n", "interface User {\n  id: string\n}\n"),
        ("a.py", "class User:\n    id = 1\n", "class User:\n    id = (1\n"),
        ("a.py", "User = 3\n", "User = 3\nUser += 5\n"),
        ("a.js", "const User = (a + b) * t\n", "const User = a + b * t\n"),
        ("a.js", "const User = x.join(', ')\n", "const User = x.join(';')\n"),
        ("a.js", "const User = [1, 20]\n", "const User = [12, 0]\n"),
        ("a.ts", "@Memo(300)\nclass User {}\n", "@Memo(5)\nclass User {}\n"),
        ("a.ts", OVERLOADED, OVERLOADED.replace("0", "1")),
    ],
)
def test_a_small_change_counts(driver, path, before, after):
    driver.shop.write(path, before)
    get_stale_reason = anchor_fact(driver, f"{path}::User")
    driver.shop.write(path, after)
    assert get_stale_reason() == f"{path}::User has changed"


def test_a_method_is_distinguished_from_one_of_the_same_name_in_another_class(driver):
    text = (
        "class A {\n  get() {\n    return 1\n  }\n}\nclass B {\n  get() {\n    return 2\n  }\n}\n"
    )
    driver.shop.write("a.js", text)
    get_stale_reason = anchor_fact(driver, "a.js::B.get")
    driver.shop.replace_text("a.js", "1", "3")
    assert get_stale_reason() == ""
    driver.shop.replace_text("a.js", "2", "4")
    assert get_stale_reason() == "a.js::B.get has changed"


def test_a_function_that_is_set_on_an_object_is_not_mistaken_for_an_import(driver):
    driver.shop.write(
        "a.js", "var cookie = require('c')\nres.cookie = function (a) {\n  return 1\n}\n"
    )
    get_stale_reason = anchor_fact(driver, "a.js::res.cookie")
    driver.shop.replace_text("a.js", "1", "2")
    assert get_stale_reason() == "a.js::res.cookie has changed"


def test_a_file_changes_with_the_packages_that_it_uses(driver):
    driver.shop.write("certs.py", "from certifi import where\n")
    get_stale_reason = anchor_fact(driver, "certs.py")
    driver.shop.replace_text("certs.py", "certifi", "truststore")
    assert get_stale_reason() == "certs.py has changed"


def test_code_that_is_nested_too_deeply_to_unparse_is_still_anchored(driver):
    driver.shop.write("sum.py", "y = " + "a + " * 900 + "a\n")
    get_stale_reason = anchor_fact(driver, "sum.py")
    assert get_stale_reason() == ""
    driver.shop.replace_text("sum.py", "y =", "z =")
    assert get_stale_reason() == "sum.py has changed"


def test_broken_syntax_elsewhere_in_the_file_is_no_change(driver):
    get_stale_reason = anchor_fact(driver, "shop/cart.py::total")
    driver.shop.append("shop/cart.py", "\n\ndef half(\n")
    assert get_stale_reason() == ""


@pytest.mark.parametrize("reference", ["shop.cart.total", "shop/cart.py:total", "total()"])
def test_other_spellings_of_a_symbol_are_understood(driver, reference):
    [anchor] = driver.remember("sum", "plain", about_code=[reference]).anchors
    assert str(anchor) == "shop/cart.py::total"


def test_other_code_in_the_file_may_change(driver):
    get_stale_reason = anchor_fact(driver, "cart.py::total")
    driver.shop.append("shop/cart.py", "\n\ndef more():\n    return 1\n")
    assert get_stale_reason() == ""


def test_a_symbol_that_moved_and_left_an_import_behind_is_followed(driver):
    get_stale_reason = anchor_fact(driver, "total")
    driver.shop.write("shop/sums.py", driver.shop.read("shop/cart.py"))
    driver.shop.write("shop/cart.py", "from shop.sums import total\n")
    assert get_stale_reason() == ""

    driver.shop.replace_text("shop/sums.py", "sum(prices)", "max(prices)")
    assert get_stale_reason() == "shop/cart.py::total has changed"


def test_a_constant_and_a_directory_can_be_anchored(driver):
    get_stale_reason = anchor_fact(driver, "shop/tax.py::RATE")
    directory_fact = driver.remember("tests", "live apart", about_code=["tests/"])
    driver.shop.write("shop/tax.py", "RATE = 21\n")
    assert (
        get_stale_reason(),
        AnchorResolver(driver.project).find_stale_reason(directory_fact),
    ) == ("shop/tax.py::RATE has changed", "")

    driver.shop.run_git("rm", "-rq", "tests")
    assert AnchorResolver(driver.project).find_stale_reason(directory_fact) == "tests was removed"


@pytest.mark.parametrize("reference", ["NotWrittenYet", "../outside.py", "shop/cart.py::nothing"])
def test_an_unresolved_reference_gets_no_anchor(driver, reference):
    (driver.shop.root.parent / "outside.py").write_text("x = 1\n")
    assert driver.remember("plan", "soon", about_code=[reference]).anchors == ()


def test_a_person_can_confirm_that_a_stale_fact_holds(driver):
    anchor_fact(driver, "shop/tax.py")
    driver.shop.write("shop/tax.py", "RATE = 21\n")
    assert driver.store.recall_relevant("cache")[0].stale

    driver.submit(EditItem("cache"))
    assert not driver.store.recall_relevant("cache")[0].stale
