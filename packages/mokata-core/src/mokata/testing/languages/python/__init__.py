"""Python tests, for pytest and unittest."""
