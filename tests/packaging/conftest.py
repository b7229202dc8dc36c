import tomllib

import pytest


@pytest.fixture(scope="session")
def projects(pytestconfig):
    """The `[project]` table of each distribution, by its directory. The root comes first."""
    root = pytestconfig.rootpath
    files = [root / "pyproject.toml", *sorted(root.glob("packages/*/pyproject.toml"))]
    return {file.parent: tomllib.loads(file.read_text("utf-8"))["project"] for file in files}
