"""Simulate an inline Python program, to predict which files it writes and their content."""
