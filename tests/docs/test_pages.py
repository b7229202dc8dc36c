"""The manual's generated pages are current, and every page is listed."""

import re

import pytest

from support.reference_pages import DOCS, PAGES, render_page


@pytest.mark.parametrize("name", PAGES)
def test_a_reference_page_matches_the_code(name):
    actual = (DOCS / name).read_text(encoding="utf-8")

    assert actual == render_page(name), "Run `python dev.py references`."


@pytest.mark.parametrize("listing", ["README.md", "docs/index.md", "mkdocs.yml"])
def test_each_page_is_listed(listing):
    listed_pages = re.findall(r"([\w-]+)\.md", (DOCS.parent / listing).read_text(encoding="utf-8"))

    assert {page.stem for page in DOCS.rglob("*.md")} - {"index", *listed_pages} == set()


def test_every_readme_figure_is_in_the_performance_page():
    def extract_numbers(text):
        return set(re.findall(r"\d+(?:[.,]\d+)*", text))

    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    readme_numbers = extract_numbers(readme.split("## Figures\n")[1].split("\n## ")[0])

    assert (
        readme_numbers - extract_numbers((DOCS / "performance.md").read_text(encoding="utf-8"))
        == set()
    )


def test_no_table_has_a_pipe_character_in_code():
    """GitHub needs it escaped, and MkDocs would then show the backslash."""
    for page in DOCS.rglob("*.md"):
        rows = re.findall(r"(?m)^\|.*", page.read_text(encoding="utf-8"))

        assert [code for row in rows for code in row.split("`")[1::2] if "|" in code] == [], page
