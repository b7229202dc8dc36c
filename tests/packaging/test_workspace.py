"""Values that the pyproject files repeat are consistent."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import mokata


@pytest.fixture
def root(pytestconfig):
    return pytestconfig.rootpath


@pytest.fixture
def members(projects, root):
    return {
        project["name"]: project for directory, project in projects.items() if directory != root
    }


def list_requirements(*projects):
    return [
        Requirement(text)
        for project in projects
        for group in (project["dependencies"], *project.get("optional-dependencies", {}).values())
        for text in group
    ]


def read_pyproject(directory):
    return tomllib.loads((directory / "pyproject.toml").read_text("utf-8"))


def test_packages_share_one_version_and_pin_each_other_to_it(projects, members):
    pins = [
        requirement
        for requirement in list_requirements(*projects.values())
        if requirement.name in members
    ]

    assert {project["version"] for project in projects.values()} == {mokata.__version__}
    assert {str(pin.specifier) for pin in pins} == {f"=={mokata.__version__}"}


def test_no_installer_has_to_look_a_member_up(projects, members, root):
    assert read_pyproject(root)["tool"]["uv"]["sources"] == {
        name: {"workspace": True} for name in members
    }
    for directory, project in projects.items():
        hook = read_pyproject(directory)["tool"]["hatch"]["build"]["hooks"]["custom"]["path"]
        assert (directory / hook).resolve() == (root / "hatch_build.py").resolve()
        assert directory == root or directory.name == project["name"]


def test_root_repeats_the_commands_of_the_members_that_it_installs(projects, members, root):
    installed = [members[Requirement(text).name] for text in projects[root]["dependencies"]]
    commands = dict(item for member in installed for item in member.get("scripts", {}).items())

    assert projects[root]["scripts"] == commands


def test_every_package_has_the_same_license(projects):
    assert len({(directory / "LICENSE").read_bytes() for directory in projects}) == 1


def test_constraints_pin_every_dependency_inside_its_bounds(projects, members, root):
    lines = (root / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    tools = map(Requirement, read_pyproject(root)["dependency-groups"]["dev"])

    for requirement in [*list_requirements(*projects.values()), *tools]:
        if requirement.name not in members:
            version = versions.get(canonicalize_name(requirement.name))
            assert version and version in requirement.specifier, (
                f"{requirement} is not pinned: run `python dev.py constraints`"
            )
