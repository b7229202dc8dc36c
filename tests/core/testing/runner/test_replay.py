"""A replay runs the checkout's Python code, however the environment points at the real project."""

import shutil
import sys
import venv

import pytest

from support.toolchains import (
    UNITTEST,
    UNRELATED_LOAD_ERROR,
    build_test_module,
    get_outcomes,
    run_suite,
    write_files,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses links and a POSIX shell")

COMMAND = "python -m unittest discover -s tests"
SUBPROCESS_CALL = "subprocess.check_output([sys.executable, '-c', 'import shop; print(shop.RATE)'])"
TESTS = {
    "tests/test_a.py": build_test_module(
        "import subprocess, shop",
        rate="assert shop.RATE == 2",
        child=f"assert int({SUBPROCESS_CALL}) == 2",
        module="import shop.tax",
        top="import pricing",
    )
}
BASE_VERDICTS = {
    "test_rate": "failed",
    "test_child": "failed",
    "test_module": "missing",
    "test_top": "missing",
}
FINDER = """
    import importlib.machinery, sys

    class Finder:
        def find_spec(name, path, target=None):
            if name in ("shop", "pricing"):
                return importlib.machinery.PathFinder.find_spec(name, [{src!r}])

    sys.meta_path.append(Finder)
"""


@pytest.fixture
def trees(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    head = {
        "src/shop/__init__.py": "RATE = 2",
        "src/shop/tax.py": "",
        "src/pricing.py": "",
        **TESTS,
    }
    real = write_files(tmp_path / "real", head)
    checkout = write_files(real / ".mokata/replay", {"src/shop/__init__.py": "RATE = 1", **TESTS})
    venv.create(real / ".venv", symlinks=True)
    (checkout / ".venv").symlink_to(real / ".venv")
    return real, checkout


@pytest.mark.parametrize("install_method", ["pth", "finder", "copy", "variable", "command"])
def test_replay_imports_the_checkout_code(trees, monkeypatch, install_method):
    real, checkout = trees
    src, command = str(real / "src"), COMMAND
    site = next((real / ".venv").glob("lib/*/site-packages"))
    if install_method == "pth":
        write_files(site, {"shop.pth": src})
    elif install_method == "finder":
        write_files(
            site, {"shop.pth": "import shop_finder", "shop_finder.py": FINDER.format(src=src)}
        )
    elif install_method == "copy":
        shutil.copytree(src, site, dirs_exist_ok=True)
    elif install_method == "variable":
        monkeypatch.setenv("PYTHONPATH", src)
    else:
        command = f"cd {real} && PYTHONPATH={src} {real}/.venv/bin/{COMMAND}"
    assert set(get_outcomes(run_suite(real, command)).values()) == {"passed"}
    assert get_outcomes(run_suite(checkout, command, origin_root=str(real))) == BASE_VERDICTS


def test_loading_code_of_the_real_project_is_reported(trees):
    real, checkout = trees
    loader_source = f"""
        import importlib.util as util
        spec = util.spec_from_file_location("tax", "{real}/src/shop/tax.py")
        sys.modules["tax"] = util.module_from_spec(spec)
    """
    files = {"tests/test_a.py": build_test_module(loader_source, a="pass")}
    assert "src/shop/tax.py" in run_suite(checkout, COMMAND, files, origin_root=str(real)).problem


def test_a_replay_installs_nothing(trees):
    real, checkout = trees
    report = run_suite(checkout, f"python -m pip install -e . && {COMMAND}", origin_root=str(real))
    assert "installs nothing" in report.output
    assert len(get_outcomes(report)) == len(BASE_VERDICTS)


def test_a_new_method_is_red_behind_a_failed_import(tmp_path):
    header = "from cart import Cart, fee"
    tests = {
        "tests/test_a.py": build_test_module(
            header, fee="fee()", clear="Cart().clear()", old="Cart()"
        )
    }
    head = {"cart.py": "class Cart:\n    def clear(self): ...\ndef fee(): ...", **tests}
    origin = str(write_files(tmp_path / "real", head))
    report = run_suite(
        tmp_path / "base", UNITTEST, {"cart.py": "class Cart: ...", **tests}, origin_root=origin
    )
    assert get_outcomes(report) == {
        "test_fee": "missing",
        "test_clear": "missing",
        "test_old": UNRELATED_LOAD_ERROR,
    }
