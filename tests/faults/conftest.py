import os
import shutil

import pytest

from support.populated_shop import PopulatedShop

_template_cache = []


@pytest.fixture(autouse=True)
def disabled_fsync(monkeypatch):
    def fsync(_descriptor):
        """Do nothing: written data survives a killed process without a sync."""

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setenv("MOKATA_ACTOR", "tester")


@pytest.fixture
def shop_copy(tmp_path, tmp_path_factory):
    """A copy of one populated project, which the first test that needs it builds."""
    if not _template_cache:
        _template_cache.append(PopulatedShop(tmp_path_factory.mktemp("populated") / "shop"))
    shutil.copytree(_template_cache[0].root.parent, tmp_path / "work", symlinks=True)
    return _template_cache[0].with_root(tmp_path / "work" / "shop")
