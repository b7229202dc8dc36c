"""A stale test run is reported with the files that made it so."""

from support.shop import FILES, Shop


def test_only_the_files_that_need_another_test_run_are_named(tmp_path):
    reader = "def test_readme():\n    assert open('README.md').read()\n"
    shop = Shop(tmp_path / "shop", FILES | {"tests/test_readme.py": reader, "NEWS.md": "# News\n"})
    shop.run_to_green()
    for path in ("README.md", "NEWS.md"):
        shop.append(path, "More.\n")

    expected = "since the files last changed: README.md (the test command opens it)."
    assert expected in shop.run_cli("verify").out
