import pytest

from support.postgres import (  # noqa: F401
    empty_postgres,
    pgvector_server,
    postgres,
    postgres_server,
)
from support.team import TeamClone


@pytest.fixture
def ann(tmp_path):
    return TeamClone(tmp_path / "ann")


@pytest.fixture
def bob(tmp_path):
    return TeamClone(tmp_path / "bob")


@pytest.fixture
def unconfigured_clone(tmp_path):
    """A project with no team configuration."""
    return TeamClone(tmp_path / "solo", mode=None, project=None)
