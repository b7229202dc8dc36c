"""The mokata hook: it reads a coding client's event and returns a verdict."""
