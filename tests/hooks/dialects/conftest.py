import pytest

from support.hook_calls import HookShop


@pytest.fixture
def idle_shop(tmp_path):
    """A project with no run."""
    return HookShop(tmp_path / "my shop")


@pytest.fixture
def hook_shop(idle_shop):
    """A project whose run requires a failing test."""
    return idle_shop.open_run()
