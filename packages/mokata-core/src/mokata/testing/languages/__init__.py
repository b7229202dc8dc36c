"""One package for each language: its source analyzer and its test runners."""
