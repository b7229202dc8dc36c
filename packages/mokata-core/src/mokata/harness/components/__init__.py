"""The components of a client's wiring. Each can install and remove itself."""
