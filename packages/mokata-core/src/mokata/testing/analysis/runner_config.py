"""Identifies the files that configure a project's build and test selection."""

import re

from mokata.languages import LANGUAGES

_OTHER_BUILD_FILES = r"""
    .*\.lock | (gnu)?makefile | \.?justfile
    | gemfile | \.rspec | composer\.json | phpunit\.xml(\.dist)?"""
_BUILD_FILE_PATTERN = re.compile(
    "|".join([_OTHER_BUILD_FILES, *(spec.build_file_pattern for spec in LANGUAGES)]), re.VERBOSE
)
# These file names are build files only at these paths.
_BUILD_PATH_PATTERN = re.compile(
    r"((packages|libs|plugins)/[^/]+/)?setup\.py"
    r"|(.*/)?(requirements/[^/]+\.(txt|in)|\.cargo/config(\.toml)?)"
)


def is_build_file(path: str) -> bool:
    """Return whether `path` is runner configuration, a dependency manifest or a lock file."""
    lower_path = path.lower()
    return bool(
        _BUILD_FILE_PATTERN.fullmatch(lower_path.rpartition("/")[2])
        or _BUILD_PATH_PATTERN.fullmatch(lower_path)
    )
