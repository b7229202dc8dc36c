"""A file's mode is part of the tree."""

import json

import pytest

from mokata.runs.base import BASE_FILE
from support.shop import FILES, Shop

SCRIPT_TEST = (
    "import subprocess\n\ndef test_script():\n    subprocess.run(['bin/run'], check=True)\n"
)


@pytest.fixture
def shop(tmp_path):
    files = FILES | {"bin/run": "#!/bin/sh\n", "tests/test_script.py": SCRIPT_TEST}
    shop = Shop(tmp_path / "shop", files)
    (shop.root / "bin/run").chmod(0o755)
    shop.commit()
    return shop


def test_a_mode_change_makes_the_evidence_stale_and_is_a_regression(shop):
    shop.run_to_green()
    (shop.root / "bin/run").chmod(0o644)
    report = shop.run_cli("verify").out
    assert "has not run since the files last changed: bin/run." in report
    assert "new mode 100644" in report
    assert shop.list_exceptions() == [("out-of-scope", "bin/run")]

    output = shop.run_tests().out
    assert "test_script" in output
    assert "as on the base" not in output


def test_making_a_file_executable_is_listed_and_is_no_exception(shop):
    shop.emit_spec().assert_ok()
    (shop.root / "shop/tax.py").chmod(0o755)
    assert "shop/tax.py" in shop.run_cli("verify").out
    assert shop.list_exceptions() == []


def test_a_mode_that_git_disregards_is_no_change(shop):
    shop.run_git("config", "core.fileMode", "false")
    shop.emit_spec().assert_ok()
    (shop.root / "bin/run").chmod(0o644)
    assert shop.list_exceptions() == []


@pytest.mark.parametrize("has_modes", [True, False])
def test_an_executable_that_was_uncommitted_at_the_start_is_no_change(shop, has_modes):
    shop.append("bin/run", "true\n")
    shop.emit_spec().assert_ok()
    if not has_modes:
        (file,) = shop.root.glob(f".mokata/temp_local/runs/open/*/{BASE_FILE}")
        stored = json.loads(file.read_text().replace("+100755", ""))
        del stored["has_modes"]
        file.write_text(json.dumps(stored))
    assert shop.list_exceptions() == []
