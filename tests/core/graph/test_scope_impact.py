import pytest

from mokata.config.policy import Policy
from mokata.project import MANIFEST_PATH, Project
from mokata.specs.model import SpecScope
from mokata.workflow.specs.scope_impact import describe_scope_widening
from support.graph_programs import install_stub, use_chain
from support.shop import FILES, Shop

TAX_TEST = "from shop.bill import bill\n\n\ndef test_bill():\n    assert bill()\n"
EXTRA_FILES = {
    "shop/tax.py": "def rate():\n    return 20\n",
    "shop/bill.py": "from shop.tax import rate\n\n\ndef bill():\n    return rate()\n",
    "tests/test_bill.py": TAX_TEST,
    "lib/card.rb": "def charge\nend\n",
    "lib/pay.rb": "require 'card'\n",
}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop", FILES | EXTRA_FILES)


def preview_widening(shop, *added):
    old = SpecScope(authorized=("shop/cart.py",))
    return describe_scope_widening(
        Project.from_root(shop.root), Policy(), old, SpecScope((*old.authorized, *added))
    )


def test_it_shows_what_depends_on_a_new_file_and_the_tests_that_reach_it(shop):
    assert preview_widening(shop, "shop/tax.py").split("\n") == [
        "Newly in scope, 1 tracked file: shop/tax.py",
        "Depending on them, 1 other file: shop/bill.py",
        "Reaching them, 1 committed test: tests/test_bill.py::test_bill",
    ]
    assert preview_widening(shop, "shop/not_yet.py") == ""


def test_tests_written_while_a_proposal_waits_do_not_change_it(shop):
    before = preview_widening(shop, "shop/tax.py")
    shop.write("tests/test_new.py", TAX_TEST)
    shop.append("tests/test_bill.py", "\n\ndef test_more():\n    assert bill()\n")

    assert preview_widening(shop, "shop/tax.py") == before


def test_no_external_provider_is_started(shop, tmp_path, monkeypatch):
    before = preview_widening(shop, "shop/tax.py")
    install_stub(monkeypatch, tmp_path / "bin", "serena", "open('started', 'w')")
    use_chain(shop, "serena", "ast")

    assert preview_widening(shop, "shop/tax.py") == before
    assert not (shop.root / "started").exists()


def test_a_text_search_is_shown_only_if_the_project_accepts_one(shop):
    assert preview_widening(shop, "lib/card.rb").split("\n")[1:] == [
        "Blast radius unknown, as no code graph covers them, 1 file: lib/card.rb"
    ]

    shop.replace_text(MANIFEST_PATH, '"settings": {', '"settings": {"graph": {"required": false}, ')
    assert "Possibly depending on them, 1 other file: lib/pay.rb" in preview_widening(
        shop, "lib/card.rb"
    )
    assert "text search" in preview_widening(shop, "lib/card.rb")


def test_with_the_graph_off_it_lists_only_the_files(shop):
    shop.replace_text(
        MANIFEST_PATH, '"knowledge": {"enabled": true}', '"knowledge": {"enabled": false}'
    )

    assert preview_widening(shop, "shop/tax.py") == "Newly in scope, 1 tracked file: shop/tax.py"


def test_the_preview_of_a_wide_scope_is_truncated_with_a_note(shop):
    for number in range(30):
        shop.write(f"wide/part_{number}.py", f"def part_{number}():\n    pass\n")
    shop.commit()
    preview = preview_widening(shop, "wide/*")

    assert len(preview) < 600
    assert "only 20 of 30 files" in preview


def test_a_widely_used_file_is_traced_one_step_and_ends_the_search(shop):
    shop.write("shop/busy.py", "from shop.tax import rate\n" + "rate()\n" * 600)
    shop.write("shop/zone.py", "")
    shop.commit()

    assert preview_widening(shop, "shop/tax.py", "shop/zone.py").split("\n")[1:] == [
        "Depending on them, 2 other files: shop/bill.py, shop/busy.py",
        "Reaching them: no committed test was found.",
        "For a widely used file, only direct uses are counted.",
        "To stay quick, this covers only 1 of 2 files.",
    ]
