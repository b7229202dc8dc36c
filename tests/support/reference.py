"""Files that mokata 0.0.25 wrote. They are another author's output, and are kept outside."""

from pathlib import Path

import pytest

REFERENCE_DIRECTORY = Path(__file__).parents[3] / "shared" / "fixtures" / "reference-data"


def get_reference_file(name):
    if not (REFERENCE_DIRECTORY / name).exists():
        pytest.skip("the files that mokata 0.0.25 wrote are not beside this checkout")
    return REFERENCE_DIRECTORY / name
