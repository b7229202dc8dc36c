import os
import shutil

import pytest

from support import require_dependency
from support.sample import SampleShop


@pytest.fixture
def sample(tmp_path, pytestconfig):
    require_dependency(hasattr(os, "openpty") and shutil.which("bash"), "bash with a terminal")
    sample = SampleShop(tmp_path / "shop")
    sample.env |= {"CHECKOUT": str(pytestconfig.rootpath), "MOKATA_ACTOR": "ann"}
    return sample
