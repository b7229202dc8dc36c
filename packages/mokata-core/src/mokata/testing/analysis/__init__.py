"""Static analysis of test source: each test's content, and how a change affects the tests."""


class UnparsableSourceError(Exception):
    """A source analyzer cannot parse a file."""
