import pytest

from support.planning import PlanningShop


@pytest.fixture
def shop(tmp_path):
    return PlanningShop(tmp_path / "shop")
