"""A real upgrade, from the repository that the copy was installed from."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from mokata import __version__
from mokata.admin.release.versions import set_version
from support.shop import BIN

pytestmark = pytest.mark.install


@pytest.mark.parametrize("installer", ["pip", "uv-tool"])
def test_an_upgrade_installs_rewires_and_checks(installer, shop, tmp_path, pytestconfig):
    checkout, source = shop.with_root(pytestconfig.rootpath), shop.with_root(tmp_path / "source")
    for name in checkout.run_git(
        "ls-files", "--cached", "--others", "--exclude-standard"
    ).splitlines():
        if (checkout.root / name).is_file():
            (source.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(checkout.root / name, source.root / name)
    source.run_git("init", "-q")
    source.commit()
    bin_directory = tmp_path / "venv" / BIN.name
    shop.env |= {
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(bin_directory),
        "PATH": f"{bin_directory}{os.pathsep}{shop.env['PATH']}",
    }
    requirement = f"git+{source.root.as_uri()}"
    if installer == "pip":
        shop.run(sys.executable, "-m", "venv", bin_directory.parent).assert_ok()
        shop.run(bin_directory / "pip", "install", "--no-compile", requirement).assert_ok()
    else:
        shop.run(BIN / "uv", "tool", "install", "--python", sys.executable, requirement).assert_ok()

    def run_installed(*arguments):
        return shop.run(bin_directory / "mokata", *arguments)

    run_installed("setup", "claude", "--yes").assert_ok()
    set_version(Path(source.root), "99.0.0")
    source.commit()
    source.run_git("tag", "v99.0.0")

    assert "99.0.0 is available" in run_installed("upgrade", "--check").assert_ok().out
    assert run_installed("upgrade").gate == "write-gate"
    assert __version__ in run_installed("version").out
    (shop.root / ".mcp.json").unlink()
    run_installed("upgrade", "--yes").assert_ok()
    assert "99.0.0" in run_installed("version").out
    assert "mokata" in shop.read(".mcp.json")
