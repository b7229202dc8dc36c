"""The name patterns of the files, classes and functions that pytest collects."""

import posixpath
from fnmatch import fnmatchcase

from mokata.records import Record
from mokata.testing.analysis.language import ParsedTree
from mokata.testing.languages.python.pytest_settings import read_pytest_options


class CollectionPatterns(Record):
    """The patterns that a project adds to those of pytest and unittest."""

    files: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()

    def matches_file(self, path: str) -> bool:
        """Return whether `path` is collected as a test file."""
        return _matches_any(posixpath.basename(path), ("test", "*_test.py", *self.files))

    def matches_class(self, name: str) -> bool:
        """Return whether the class `name` is collected as a test class."""
        return _matches_any(name, ("Test", *self.classes))

    def matches_function(self, name: str) -> bool:
        """Return whether the function `name` is collected as a test."""
        return _matches_any(name, ("test", "runTest", *self.functions))


def read_collection_patterns(
    tree: ParsedTree, directory: str, inherited: CollectionPatterns
) -> CollectionPatterns:
    """Return the patterns configured in `directory`, or `inherited` if it has no pytest options."""
    try:
        options = list(
            read_pytest_options(lambda name: tree.read_text(posixpath.join(directory, name)))
        )
    except ValueError, RecursionError:
        return inherited
    patterns = {option.key: tuple(option.value.split()) for option in options}
    keys = ("python_files", "python_classes", "python_functions")
    return CollectionPatterns(*(patterns.get(key, ()) for key in keys)) if options else inherited


def _matches_any(name: str, patterns: tuple[str, ...]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)
