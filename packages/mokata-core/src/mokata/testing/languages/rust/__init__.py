"""Rust tests, inline ones included."""
