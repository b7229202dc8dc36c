import pytest

from support.branches import BranchShop


@pytest.fixture
def branch(tmp_path):
    return BranchShop(tmp_path / "shop")
