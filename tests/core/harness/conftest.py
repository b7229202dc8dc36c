import pytest

from support.wiring import create_repository


@pytest.fixture
def root(tmp_path):
    return create_repository(tmp_path / "my project")
