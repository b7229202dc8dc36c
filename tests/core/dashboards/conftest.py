import pytest

from support.dashboards import DashboardShop


@pytest.fixture
def shop(tmp_path):
    return DashboardShop(tmp_path / "shop")
