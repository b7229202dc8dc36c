import json

import pytest
from typer.testing import CliRunner

from mokata.skills import list_bundled_skills
from mokata_cli.main import build_app
from support.shop import FILES, Shop

PROJECT_FILES = FILES | {
    "pyproject.toml": '[project]\nname = "my-shop"\nversion = "2.1.0"\n',
    "shop/basket.py": "class Basket:\n    def add_item(self): ...\n",
    "shop/old_tax.py": "def old_rate():\n    return 19\n",
    "shop/legacy.py": "class LegacyCart: ...\n",
    "docs/guide.md": "# Guide\n\n## Adding `items` & more\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for role in "AUTHOR", "COMMITTER":
            patch.setenv(f"GIT_{role}_NAME", "Test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        shop = Shop(tmp_path_factory.mktemp("shop"), PROJECT_FILES)
        shop.run_git("mv", "shop/old_tax.py", "shop/vat.py")
        shop.run_git("rm", "shop/legacy.py")
        shop.commit()
    return shop


def run_docsync(shop, *arguments):
    argv = ["docsync", "--path", str(shop.root), *arguments]
    return CliRunner().invoke(build_app("docsync"), argv)


def collect_findings(shop, text, page="README.md"):
    shop.write(page, text + "\n")
    result = run_docsync(shop, page, "--json")
    items = json.loads(result.stdout)["findings"]
    assert result.exit_code == any(finding["severity"] == "Blocking" for finding in items)
    (shop.root / page).unlink()
    return [f"{f['severity']} {f['kind']} {f['replacement']}".strip() for f in items]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a](docs/gone.md)", "Blocking link"),
        ("[a]: guide.md", "Blocking link docs/guide.md"),
        ("![a](docs/Guide.md#guide 'title')", "Blocking link docs/guide.md"),
        ("[a](docs/guide.md#removing)", "Info anchor"),
        ("See `shop/old_tax.py:3`.", "Blocking path shop/vat.py"),
        ("If in doubt, read `shop/legacy.py`.", "Blocking path"),
        ("Prices are in `shop/prices.py`.", "Minor path"),
        ("Call `shop.cart.subtotal()` to add up.", "Blocking symbol"),
        ("See `shop.orders`.", "Blocking symbol"),
        ("See `shop.basket.Basket.drop_item`.", "Blocking symbol"),
        ("See `shop/cart.py::add_item`.", "Blocking symbol"),
        ("```python\nfrom shop.cart import total as t, Basket\n```", "Blocking symbol"),
        ("Use `LegacyCart`.", "Blocking symbol"),
        ("Call `apply_coupon()`.", "Minor symbol"),
        ("Call `Basket.clear()`.", "Minor symbol"),
        ("```sh\npip install My_Shop[all]==2.0.0\n```", "Minor version 2.1.0"),
        ("```\n$ my-shop --version\nmy-shop 1.9.0\n```", "Minor version 2.1.0"),
        ("Run `mokata verfy`.", "Blocking command verify"),
        ("```sh\nmokata spec frobnicate\n```", "Blocking command"),
        ("Run `mokata verify --jsno`.", "Blocking flag --json"),
        ("mokata has 3 skills.", f"Blocking count {len(list_bundled_skills())}"),
        ("```sh\npip install mokata\n```", "Blocking install"),
    ],
)
def test_a_stale_claim_is_found(shop, text, expected):
    assert collect_findings(shop, text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "[a](docs/guide.md#adding-items--more) [b](https://example.invalid/x.md) [c](docs/guide/)",
        "[a](/api.md) [b](api.html) [c](../../issues) [d](local/report.md) `[e](gone.md)`",
        "<!-- [a](gone.md) -->\n\n~~~\n[a](gone.md) `shop/gone.py`\n~~~",
        "Create `shop/mine.py`. Edit `app/main.py`, `cart.py` and/or `text/html`.",
        "`shop/legacy.py` and `LegacyCart` were removed.",
        "`shop.cart.total`, `shop.toml`, `json.dumps()`, `print()` and `shop/cart.py::total`.",
        "Call `my_hook()`:\n\n```python\ndef my_hook(): ...\n```",
        "For the older API:\n\n    pip install my-shop==1.0.0\n\nmy-shop@1.0.0 is out.",
        "`pip install my-shop==2.1.0 my-shop-extra==1.0.0 my-shop>=1.0.0`",
        "`mokata spec emit --file spec.json`, `mokata <command> --any`, `mokata fix 'a --b'`",
        "```text\nmokata guards this project\n```\nOur team has 3 skills.",
        "---\nimage: '[a](gone.md)'\n---\n",
        "Never run `pip install mokata`.",
    ],
)
def test_a_true_claim_or_an_example_is_not_reported(shop, text):
    assert collect_findings(shop, text) == []


def test_restructured_text_is_read_by_its_own_rules(shop):
    text = (
        ".. include:: gone.rst\n\n.. autoclass:: shop.Till\n\n"
        ":ref:`shop.label` :func:`shop.cart.total` `shop.link`_ ``shop.gone``"
    )

    assert collect_findings(shop, text, "docs/api.rst") == [
        "Blocking link",
        *["Blocking symbol"] * 2,
    ]


def test_a_full_audit_skips_the_changelog_and_names_the_section(tmp_path):
    pages = {"CHANGELOG.md": "[a](gone.md)", "docs/a.md": "# Top\n\n## Setup\n\n[a](gone.md)\n"}
    result = run_docsync(Shop(tmp_path, pages, git=False))

    assert result.exit_code == 1
    assert result.stdout.startswith(
        "Blocking docs/a.md:5 [Setup] The link to docs/gone.md is dead.\n\n"
    )


def test_reconcile_needs_consent_and_changes_only_the_stale_text(tmp_path):
    shop = Shop(tmp_path, PROJECT_FILES)
    page = b"\xef\xbb\xbf# Caf\xe9\r\n\r\n[a](%b#guide), `my-shop==%b`, [b](gone.md)\r\n"
    readme = shop.root / "README.md"
    readme.write_bytes(stale := page % (b"guide.md", b"2.0.10"))

    assert shop.run_cli("docsync", "--reconcile").gate == "write-gate"
    assert readme.read_bytes() == stale
    result = shop.run_cli("docsync", "--reconcile", "--yes")
    assert readme.read_bytes() == page % (b"docs/guide.md", b"2.1.0")
    assert (result.code, "gone.md is dead" in result.out) == (1, True)


def test_an_agents_reconcile_waits_for_a_person(tmp_path):
    shop = Shop(tmp_path, PROJECT_FILES | {"README.md": "[a](guide.md)\n"})

    proposal = shop.run_as_agent("docsync", "--reconcile").proposal
    shop.run_cli("approve", proposal, "--yes").assert_ok()
    assert shop.read("README.md") == "[a](guide.md)\n"
    shop.run_as_agent("apply", proposal).assert_ok()
    assert shop.read("README.md") == "[a](docs/guide.md)\n"


def test_a_missing_page_or_one_outside_the_project_is_refused(shop):
    assert "There is no nowhere.md" in str(run_docsync(shop, "nowhere.md").exception)
    assert "is outside" in str(run_docsync(shop, "../elsewhere.md").exception)


@pytest.mark.parametrize(
    "text",
    [
        "<a id=opt-level></a>\n\nSee [the level](#opt-level).",
        "## Basket< [Item][item-type]>\n\nSee [it](#basket-item).",
        '```js\n// Check the bundled my-shop version\nshow(versions) // e.g. "1.9.0"\n```',
    ],
)
def test_other_ways_to_write_anchors_and_versions_are_no_drift(shop, text):
    assert collect_findings(shop, text) == []


def test_a_utf16_page_is_a_blocking_finding(shop):
    (shop.root / "G.md").write_text("[x](nope.md)", encoding="utf-16")
    result = run_docsync(shop, "G.md")
    assert (result.exit_code, "Save it as UTF-8" in result.stdout) == (1, True)


def test_a_directory_without_pages_reports_that_nothing_was_checked(shop):
    assert run_docsync(shop, "shop").stdout.startswith("Nothing was checked")
