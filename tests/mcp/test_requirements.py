import shutil

import pytest

from mokata_mcp.requirements import has_intact_dependencies

TEXT = "x = 1\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """`my_server` needs `my_sdk`, whose extra needs `my_parser`."""
    site = tmp_path / "site"
    for name, needs in {
        "my_server": ["my_sdk[fast]>=2.4,<3", "absent; python_version < '3'"],
        "my_sdk": ["my_parser; extra == 'fast'", "absent; extra == 'other'", "my_server"],
        "my_parser": [],
    }.items():
        metadata_path = site / f"{name}-2.4.dist-info"
        metadata_path.mkdir(parents=True)
        fields = [f"Name: {name}", "Version: 2.4", *(f"Requires-Dist: {item}" for item in needs)]
        (metadata_path / "METADATA").write_text("\n".join(fields))
        (site / name).mkdir()
        files = [f"{name}/__init__.py", f"{name}/part.py", f"{name}/data.txt"]
        for file in files:
            (site / file).write_bytes(TEXT.encode())
        (metadata_path / "RECORD").write_text("".join(f"{file},,{len(TEXT)}\n" for file in files))
    monkeypatch.syspath_prepend(site)
    return site


def downgrade_sdk(site, _):
    metadata_path = site / "my_sdk-2.4.dist-info/METADATA"
    metadata_path.write_text(metadata_path.read_text().replace("2.4", "1.9"))


def create_shadowing_module(site, monkeypatch):
    (site.parent / "my_sdk.py").write_text(TEXT)
    monkeypatch.syspath_prepend(site.parent)


CORRUPTIONS = {
    "missing": lambda site, _: shutil.rmtree(site / "my_sdk-2.4.dist-info"),
    "too old": downgrade_sdk,
    "shadowed": create_shadowing_module,
    "an extra is missing": lambda site, _: shutil.rmtree(site / "my_parser-2.4.dist-info"),
    "a file is gone": lambda site, _: (site / "my_parser/data.txt").unlink(),
    "a module is cut short": lambda site, _: (site / "my_sdk/part.py").write_text(""),
    "no list of files": lambda site, _: (site / "my_sdk-2.4.dist-info/RECORD").unlink(),
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_any_corrupt_dependency_fails_the_check(site, monkeypatch, corruption):
    assert has_intact_dependencies("my_server")

    CORRUPTIONS[corruption](site, monkeypatch)

    assert not has_intact_dependencies("my_server")
