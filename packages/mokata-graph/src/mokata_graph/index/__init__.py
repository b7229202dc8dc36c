"""Keeping the facts of every source file on disk, and up to date."""
