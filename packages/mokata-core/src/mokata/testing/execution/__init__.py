"""Detect and run a project's test command with the registered runners."""
