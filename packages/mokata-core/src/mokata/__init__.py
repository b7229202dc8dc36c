"""Every rule and operation of mokata."""

__version__ = "0.1.0"
