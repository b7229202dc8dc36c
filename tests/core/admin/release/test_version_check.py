import shutil

import pytest

import mokata as package
from mokata.admin.release.versions import PACKAGE_PATH, list_version_fields, set_version

CURRENT_VERSION = package.__version__


@pytest.fixture
def checkout(tmp_path, pytestconfig, monkeypatch):
    """The files of this repository that hold versions, as the checkout whose code answers."""
    source, root = pytestconfig.rootpath, tmp_path / "checkout"
    patterns = ("pyproject.toml", "packages/*/pyproject.toml", ".claude-plugin/*.json")
    for pattern in (
        *patterns,
        f"{PACKAGE_PATH}/__init__.py",
        f"{PACKAGE_PATH}/admin/release/versions.py",
    ):
        for file in source.glob(pattern):
            copy = root / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    (root / "README.md").write_text(
        f"- uses: owner/repo/.github/actions/mokata-check@v{CURRENT_VERSION}\n"
    )
    monkeypatch.setattr(package, "__file__", str(root / PACKAGE_PATH / "__init__.py"))
    return root


def replace_once(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def test_matching_versions_pass_and_name_the_running_package(mokata, checkout):
    result = mokata("release-check", f"v{CURRENT_VERSION}", "--root", checkout)

    assert result.exit_code == 0
    assert result.stdout.startswith(
        f"answered by mokata {CURRENT_VERSION} from {checkout / PACKAGE_PATH}"
    )


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (
            "pyproject.toml",
            f'version = "{CURRENT_VERSION}"',
            'version = "9.9.9"',
            "project.version is 9.9.9",
        ),
        (
            "pyproject.toml",
            f"memory-pg=={CURRENT_VERSION}",
            "memory-pg==9.9.9",
            "mokata-memory-pg is 9.9.9",
        ),
        (
            "packages/mokata-hooks/pyproject.toml",
            "mokata-core[rules]==",
            "Mokata_Core>=",
            f"is >={CURRENT_VERSION}",
        ),
        (
            "packages/mokata-graph/pyproject.toml",
            f"core=={CURRENT_VERSION}",
            "core",
            "core is missing",
        ),
        ("packages/mokata-cli/pyproject.toml", "\nversion", "\n# version", "version is missing"),
        (f"{PACKAGE_PATH}/__init__.py", CURRENT_VERSION, "9.9.9", "__version__ is 9.9.9"),
        (".claude-plugin/plugin.json", CURRENT_VERSION, "9.9.9", "version is 9.9.9"),
        (".claude-plugin/marketplace.json", CURRENT_VERSION, "9.9.9", "metadata.version is 9.9.9"),
        (".claude-plugin/marketplace.json", '"plugins"', '"x"', "plugins[0].version is missing"),
        ("README.md", CURRENT_VERSION, "9.9.9", "the Action's pin in line 1 is 9.9.9"),
    ],
)
def test_each_mismatched_field_is_named(mokata, checkout, path, old, new, message):
    replace_once(checkout / path, old, new)
    result = mokata("release-check", "--root", checkout)
    (mismatch,) = (line for line in result.stdout.splitlines() if line.startswith("  "))

    assert result.exit_code == 1
    assert mismatch.startswith(f"  {path}: ")
    assert mismatch.endswith(message)


def test_setting_a_version_changes_every_field_and_nothing_else(mokata, checkout):
    replace_once(
        checkout / "pyproject.toml", '"packaging>=', f'"packaging=={CURRENT_VERSION}", "other>='
    )
    fields = len(list_version_fields(checkout))

    set_version(checkout, "v7.0.0rc1")

    assert [field.value for field in list_version_fields(checkout)] == ["7.0.0rc1"] * fields
    assert f'"packaging=={CURRENT_VERSION}"' in (checkout / "pyproject.toml").read_text()


def test_a_package_outside_the_checkout_refuses(mokata, checkout):
    other = shutil.copytree(checkout, checkout.with_name("other"))
    result = mokata("release-check", "--root", other)

    assert result.exit_code == 3
    assert "PYTHONPATH=" in result.stdout


def test_an_old_copy_inside_the_checkout_refuses_too(mokata, checkout, monkeypatch):
    monkeypatch.setattr(package, "__file__", str(checkout / ".venv/mokata/__init__.py"))

    assert mokata("release-check", "--root", checkout).exit_code == 3


def test_a_copy_without_a_location_refuses(mokata, checkout, monkeypatch):
    monkeypatch.setattr(package, "__file__", None)

    assert mokata("release-check", "--root", checkout).exit_code == 4


def test_bad_input_is_not_reported_as_a_mismatch(mokata, checkout):
    assert mokata("release-check", "latest", "--root", checkout).exit_code == 2
    replace_once(checkout / "pyproject.toml", "[project]", "[project")
    assert mokata("release-check", "--root", checkout).exit_code == 2
