"""Helpers shared by the tests."""

import os

import pytest


def require_dependency(is_installed, name):
    """Skip the test if dependency `name` is missing, or fail it if MOKATA_REQUIRE_ALL is set."""
    if is_installed:
        return
    if os.environ.get("MOKATA_REQUIRE_ALL"):
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed")
