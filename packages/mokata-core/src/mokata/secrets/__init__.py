"""The secret scanner, and the list of findings that a person has declared harmless."""

lazy from mokata.secrets.scanner import redact_secrets, scan_added_text

__all__ = ["redact_secrets", "scan_added_text"]
