"""Resolving what a name refers to, from the facts of many files."""
