"""Predict which files a shell command changes, without running it. Start at `analyzer`."""
