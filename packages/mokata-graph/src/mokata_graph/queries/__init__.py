"""Answering a query with sites in the code."""
