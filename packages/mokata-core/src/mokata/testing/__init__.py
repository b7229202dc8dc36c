"""Analyzes test source code and runs tests, for every supported language."""

lazy from mokata.testing.ids import format_test_id

__all__ = ["format_test_id"]
