"""Content hashes."""

lazy import hashlib
lazy import json


def hash_text(text: str) -> str:
    """Return the hexadecimal SHA-256 digest of `text`."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def hash_json(value: object) -> str:
    """Return the SHA-256 digest of a JSON value in its canonical form."""
    return hash_text(json.dumps(value, sort_keys=True, separators=(",", ":")))
