"""The entry point of mokata's GitHub Action."""
