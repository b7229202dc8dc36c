"""The mokata command line."""
