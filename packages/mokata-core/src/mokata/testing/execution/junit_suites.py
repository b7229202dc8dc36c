"""Find the failures that a JUnit report attributes to a suite and to none of its test cases."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from mokata.records import Record

FAILED_STATUSES = ("fail", "failed", "failure", "error")
_SUITE_TAGS = ("testsuite", "testsuites")
_FAILURE_TAGS = ("failure", "error")
# Some versions of Surefire count a failed attempt although its rerun passed.
_COUNTED_TAGS = (*_FAILURE_TAGS, "flakyFailure", "flakyError")


class SuiteFailure(Record):
    suite: Element
    message: str
    invalidates_cases: bool
    """No case of the suite failed, so this failure is not just a summary of theirs."""


def find_suite_failures(root: Element) -> Iterator[SuiteFailure]:
    """Yield innermost suites first. The tags under `root` must have no namespace."""
    failure_counts: dict[Element, int] = {}
    for element in reversed(list(root.iter())):
        if element.tag == "testcase":
            has_failed_status = element.get("status", "").lower() in FAILED_STATUSES
            marker_count = sum(child.tag in _COUNTED_TAGS for child in element)
            failure_counts[element] = max(marker_count, has_failed_status)
            continue
        nested_count = failure_counts[element] = sum(failure_counts[child] for child in element)
        if element.tag not in _SUITE_TAGS:
            continue
        markers = [child for child in element if child.tag in _FAILURE_TAGS]
        declared_count = _read_count(element, "errors") + _read_count(element, "failures")
        failure_counts[element] = max(declared_count, nested_count + len(markers))
        if markers:
            message = markers[0].get("message") or markers[0].text or ""
            yield SuiteFailure(element, message, not nested_count)
        elif declared_count > nested_count:
            message = f"errors and failures total {declared_count}, its cases show {nested_count}"
            yield SuiteFailure(element, message, not nested_count)


def _read_count(suite: Element, attribute: str) -> int:
    try:
        return max(0, int(suite.get(attribute, "0")))
    except ValueError:
        return 0
