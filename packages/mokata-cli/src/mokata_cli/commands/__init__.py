"""One module for each family of commands. Each parses, calls core, and renders."""
