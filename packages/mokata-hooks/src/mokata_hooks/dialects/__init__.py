"""Translate each coding client's payloads and responses."""
