"""Detect a project's test command from its files."""

import re

from mokata.testing.registry import list_runners
from mokata.testing.runner.interface import Confidence, ProjectDirectory


def detect_test_command(root: str) -> str:
    """Return the test command for `root`, free of absolute paths, or "" if none is detected."""
    directory = ProjectDirectory(root)
    ratings = ((runner.rate_project(directory), runner) for runner in list_runners())
    confidence, runner = max(ratings, key=lambda rating: rating[0])
    has_make_target = re.search(r"^test *:", directory.read_text("Makefile"), re.MULTILINE)
    if has_make_target and confidence < Confidence.MAKE_TARGET:
        return "make test"
    return "" if confidence is Confidence.NONE else runner.detect_command(directory)
