"""Generating ids and slugs."""

import os


def generate_id() -> str:
    """Return a random id of 32 hexadecimal digits."""
    return os.urandom(16).hex()


def make_slug(text: str, max_length: int = 48, *, ascii_only: bool = False) -> str:
    """Join the lowercase words of `text` with hyphens. The result is empty if it has none."""
    characters = (
        c if c.isalnum() and (c.isascii() or not ascii_only) else " " for c in text.lower()
    )
    return "-".join("".join(characters).split())[:max_length].rstrip("-")
