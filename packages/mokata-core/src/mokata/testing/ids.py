"""A test id is a file path followed by the test's names, as in `tests/test_cart.py::Cart::total`.

Ids are plain strings, because they are stored as keys and a suite has thousands.
"""

_SEPARATOR = "::"


def format_test_id(path: str, names: tuple[str, ...]) -> str:
    """Return the id of the test `names` in the file `path`."""
    return _SEPARATOR.join((path, *names))


def get_test_path(test_id: str) -> str:
    """Return the file path in `test_id`."""
    return test_id.partition(_SEPARATOR)[0]


def get_test_names(test_id: str) -> tuple[str, ...]:
    """Return the names in `test_id`, which are empty if it denotes an entire file."""
    return tuple(test_id.split(_SEPARATOR)[1:])
