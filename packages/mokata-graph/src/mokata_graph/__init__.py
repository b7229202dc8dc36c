"""The code graph of mokata: the built-in index, and adapters for other graph programs."""
