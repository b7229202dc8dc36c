"""Reading a command's input document from a file or standard input."""

import sys
from collections.abc import Callable

from mokata.specs import read_spec_text


def read_input[T](file: str, parse: Callable[[str, str], T]) -> T:
    """Read `file` (`-` is standard input) and call `parse` with its text and display name."""
    source, name = (sys.stdin.fileno(), "Standard input") if file == "-" else (file, file)
    return parse(read_spec_text(source, name), name)
