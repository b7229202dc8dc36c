"""Matches the names in a runner's result to a test's source."""

from collections.abc import Iterable
from functools import cached_property

from mokata.testing.analysis.units import CollectedTest

TITLE_WILDCARD = "\0"  # Matches any text in a title pattern.


class TitleIndex:
    """The tests of one file, by the names that a runner may give them."""

    def __init__(self, tests: Iterable[CollectedTest]) -> None:
        self.by_names = {test.names: test for test in tests}

    def find_best_match(self, names: tuple[str, ...], line: int) -> CollectedTest | None:
        """Return the test that best matches the reported `names` and `line`, if any."""
        if names in self.by_names:
            return self.by_names[names]
        # Some runners join the titles with spaces, and so lose where each one ends.
        title = " ".join(names)
        matches = [test for segments, test in self._patterns if _matches_title(segments, title)]
        if not matches:  # A subtest or a case belongs to the test around it.
            return self.find_best_match(names[:-1], line) if len(names) > 1 else None
        return next((test for test in matches if _contains_line(test, line)), matches[0])

    @cached_property
    def _patterns(self) -> list[tuple[list[str], CollectedTest]]:
        """The literal segments of each title pattern, with the most literal text first."""
        patterns = [
            (_build_title_pattern(test).split(TITLE_WILDCARD), test)
            for test in self.by_names.values()
        ]
        return sorted(patterns, key=lambda pattern: -sum(map(len, pattern[0])))


def _build_title_pattern(test: CollectedTest) -> str:
    body = test.bodies[0]
    if body.names != test.names:
        return " ".join(test.names)
    units = [*reversed(list(body.iter_ancestors())[:-1]), body]
    return " ".join(unit.title_pattern or unit.name for unit in units if unit.name)


def _contains_line(test: CollectedTest, line: int) -> bool:
    return any(body.first_line <= line <= body.last_line for body in test.bodies)


def _matches_title(segments: list[str], title: str) -> bool:
    if not title.startswith(segments[0]):
        return False
    if len(segments) == 1:
        return title == segments[0]
    first, *middle, last = segments
    position = len(first)
    for segment in middle:
        position = title.find(segment, position)
        if position < 0:
            return False
        position += len(segment)
    return title[position:].endswith(last)
