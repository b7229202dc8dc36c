"""The languages of the built-in index. Each is loaded when a file first needs it."""

from collections.abc import Callable

from mokata.languages import INDEXED_LANGUAGES
from mokata_graph.languages.base import Language
lazy from mokata_graph.languages.go import LANGUAGE as GO
lazy from mokata_graph.languages.java import LANGUAGE as JAVA
lazy from mokata_graph.languages.javascript import LANGUAGE as JAVASCRIPT
lazy from mokata_graph.languages.python import LANGUAGE as PYTHON
lazy from mokata_graph.languages.rust import LANGUAGE as RUST

_LOADERS: dict[str, Callable[[], Language]] = {
    "python": lambda: PYTHON,
    "javascript": lambda: JAVASCRIPT,
    "go": lambda: GO,
    "rust": lambda: RUST,
    "java": lambda: JAVA,
}


def get_language(path: str) -> Language:
    """Return the language for the extension of `path`."""
    return _LOADERS[INDEXED_LANGUAGES["." + path.rpartition(".")[2].lower()].name]()
