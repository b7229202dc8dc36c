"""Parse the probes' logs of opened files, and attribute each read to test or product code."""

import os
import re
from collections.abc import Iterator

from mokata.storage.files import read_text
from mokata.testing.runner.parse_state import iter_json_objects
from mokata.testing.runner.results import FileReads
from mokata.testing.runner.sources import ProjectSources, SourceCategory

# These load the application's templates, assets and migrations with no product frame on the stack.
_APPLICATION_FRAMEWORK_PATTERN = re.compile(
    r"-packages/(django/(core/handlers|template|db/migrations|utils/translation)"
    r"|flask|starlette|aiohttp|tornado|falcon|pyramid|litestar|alembic)/"
)
# These read scenarios, fixtures and data-driven tests with no test frame on the stack.
_TEST_FRAMEWORK_PATTERN = re.compile(
    r"-packages/(pytest_(?!cov|django|dotenv)\w+|syrupy|tavern|_pytest/runner\.py"
    r"|django/core/management/commands/loaddata)"
)


def collect_file_reads(temp_directory: str, sources: ProjectSources) -> FileReads:
    """Return the project files that the probe logs in `temp_directory` list as read."""
    paths_by_category: dict[SourceCategory, set[str]] = {
        category: set() for category in SourceCategory
    }
    for file, stack in _parse_logs(temp_directory):
        if (path := sources.get_relative_path(file)) and os.path.isfile(
            sources.get_absolute_path(path)
        ):
            paths_by_category[_find_reader_category(stack, sources)].add(path)
    return FileReads(
        paths=tuple(sorted(set().union(*paths_by_category.values()))),
        by_tests=tuple(sorted(paths_by_category[SourceCategory.TESTS])),
        by_product=tuple(sorted(paths_by_category[SourceCategory.IMPLEMENTATION])),
    )


def _parse_logs(temp_directory: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each opened file with its call stack, innermost first."""
    for name in os.listdir(temp_directory):
        if name.endswith(".reads"):
            for event in iter_json_objects(read_text(os.path.join(temp_directory, name)) or ""):
                match event:
                    case {"path": str(file), "stack": list(stack)}:
                        yield file, list(map(str, stack))
        elif name.endswith(".testlog"):
            yield from ((file, []) for file in _parse_go_log(os.path.join(temp_directory, name)))


def _parse_go_log(log_path: str) -> Iterator[str]:
    directory = (read_text(f"{log_path}.cwd") or "").removesuffix("\n")
    for line in (read_text(log_path) or "").splitlines():
        operation, _, name = line.partition(" ")
        if operation == "chdir":
            directory = name
        elif operation == "open" and not name.endswith(".go"):
            yield os.path.join(directory, name)


def _find_reader_category(stack: list[str], sources: ProjectSources) -> SourceCategory:
    """The innermost project frame decides. `FOREIGN` means that the reader is unknown."""
    for file in (file.replace(os.sep, "/") for file in stack):
        if (category := sources.get_category(file)) is not SourceCategory.EXTERNAL:
            return category
        if _APPLICATION_FRAMEWORK_PATTERN.search(file):
            return SourceCategory.IMPLEMENTATION
        if _TEST_FRAMEWORK_PATTERN.search(file):
            return SourceCategory.TESTS
    return SourceCategory.EXTERNAL
