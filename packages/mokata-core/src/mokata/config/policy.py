"""The settings that a run stores, and that the hook therefore loads on each edit."""

from enum import StrEnum

from mokata.records import Record

DEFAULT_TIMEOUT_SECONDS = 600.0


class FileRole(StrEnum):
    """The category by which the gates treat a file."""

    IMPLEMENTATION = "implementation"
    TEST = "test"
    DOCS = "docs"
    CONFIG = "config"
    GENERATED = "generated"
    SCRATCH = "scratch"


class Policy(Record):
    """The settings that a run stores when its spec is approved."""

    test_commands: frozendict[str, str] = frozendict()
    """By working directory. The project's root is the empty string."""
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    python: str = ""
    paths: frozendict[FileRole, tuple[str, ...]] = frozendict()
