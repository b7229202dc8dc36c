import json

import pytest

from mokata import __version__
from mokata.admin.release.updates import check_for_update
from mokata.admin.release.upgrade import build_install_command
from mokata.errors import MokataError
from mokata.installation import Installation, InstallMethod
from mokata.ledger.audit import read_last_entries
from mokata.project import Project


def test_version_says_where_this_copy_came_from(mokata, shop, pytestconfig):
    info = json.loads(mokata("version", "--json", "--path", shop.root).stdout)

    assert (info["version"], info["profile"], info["update"]) == (__version__, "standard", None)
    assert (info["install"], info["source"]) == ("source", str(pytestconfig.rootpath))
    assert read_last_entries(Project.from_root(str(shop.root)), 1) == ()


@pytest.mark.parametrize("manifest", ["{", '{"manifest_version": 99}'])
def test_version_answers_whatever_the_manifest_holds(mokata, shop, manifest):
    shop.write(".mokata/manifest.json", manifest)
    info = json.loads(mokata("version", "--json", "--path", shop.root).stdout)

    assert (info["version"], info["profile"]) == (__version__, "unknown")


def test_an_update_check_queries_the_source_and_is_logged(shop):
    project = Project.from_root(str(shop.root))
    installation = Installation(
        InstallMethod.PIP, url=shop.root.as_uri(), commit=shop.run_git("rev-parse", "HEAD")
    )
    assert check_for_update(installation, project).is_available is False

    shop.run_git("commit", "--allow-empty", "-m", "more")
    assert "newer commits" in check_for_update(installation, project).message

    shop.run_git("tag", "v9.0.0")
    shop.run_git("tag", "-a", "v10.0.0", "-m", "ten")
    assert "10.0.0 is available" in check_for_update(installation, project).message
    assert [entry.kind for entry in read_last_entries(project, 9)] == ["outbound"] * 3


def test_an_update_check_without_a_reachable_source_is_unknown(tmp_path):
    for installation in (
        Installation(InstallMethod.PIP),
        Installation(InstallMethod.PIP, url=tmp_path.as_uri()),
    ):
        assert check_for_update(installation, None).is_available is None


def test_an_upgrade_names_the_source_and_never_the_bare_name(tmp_path):
    from_git = Installation(InstallMethod.PIP, url="file:///clone", revision="stable")

    assert build_install_command(from_git)[-1].endswith(" @ git+file:///clone@stable")
    assert build_install_command(Installation(InstallMethod.PIP, str(tmp_path)))[-1].endswith(
        tmp_path.as_uri()
    )
    for unknown in (
        Installation(InstallMethod.PIP),
        Installation(InstallMethod.PIP, str(tmp_path / "gone")),
    ):
        with pytest.raises(MokataError, match="another author's"):
            build_install_command(unknown)


@pytest.mark.parametrize(("flags", "step"), [((), " pull"), (("--method", "plugin"), "/plugin")])
def test_a_checkout_and_a_plugin_get_steps_that_end_in_a_check(mokata, shop, flags, step):
    steps = mokata("upgrade", "--yes", "--path", shop.root, *flags).stdout

    assert step in steps
    assert steps.endswith("mokata doctor --wiring\n")


def test_migrate_names_the_remedy_and_fails(shop):
    result = shop.run_cli("migrate", "memory-share")

    assert (result.code, "mokata memory import" in result.err) == (1, True)
