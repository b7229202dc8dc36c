import pytest


def pytest_itemcollected(item):
    """Mark the tests of this directory. The full workflow stays in the default tests."""
    if item.path.name != "test_full_workflow.py":
        item.add_marker(pytest.mark.scenario)
