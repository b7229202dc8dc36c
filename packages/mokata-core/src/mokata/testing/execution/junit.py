"""Read JUnit XML, from Maven, Gradle or any other command that writes it."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mokata.testing.execution.junit_locations import JUnitCaseLocator
from mokata.testing.execution.junit_suites import FAILED_STATUSES, SuiteFailure, find_suite_failures
from mokata.testing.registry import get_junit_dialect
from mokata.testing.runner.failure_classification import (
    PASSED_VERDICT,
    CaseVerdict,
    build_skipped_verdict,
    build_verdict,
    build_xfail_verdict,
)
from mokata.testing.runner.junit_dialect import JUnitDialect
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.results import CaseResult, Outcome
from mokata.testing.runner.sources import ProjectSources

MAX_REPORT_BYTES = 200_000_000
_ROOT_TAG_PATTERN = re.compile(rb"<(?:\w+:)?testsuites?[\s>/]")
# Runners copy what tests print into the report, although XML forbids these characters.
_INVALID_XML_PATTERN = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*1[bB]|0*27|x?0+);")


def read_junit_report(path: str, sources: ProjectSources, state: ParseState) -> None:
    """Add the results of the report at `path` to `state`. Ignore any other kind of XML file."""
    name = sources.get_relative_path(path) or os.path.basename(path)
    try:
        with open(path, "rb") as file:
            head = file.read(4096)
            if not _ROOT_TAG_PATTERN.search(head.replace(b"\0", b"")):
                return
            data = head + file.read(MAX_REPORT_BYTES)
    except OSError:
        return
    state.is_recognized = True
    try:
        if len(data) > MAX_REPORT_BYTES or b"<!ENTITY" in head:
            raise ValueError("it is too large, or defines entities")
        is_utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
        root = ElementTree.fromstring(
            data if is_utf16 else _INVALID_XML_PATTERN.sub(b"", data).lstrip()
        )
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        state.mark_incomplete(f"the report {name} cannot be read ({error})")
        return
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    locator = JUnitCaseLocator(sources, name)
    get_dialect = cache(lambda path: get_junit_dialect(path)(sources, state))
    results = {
        case: _build_case_results(case, suites, locator, get_dialect)
        for case, suites in _iter_cases(root)
    }
    for failure in find_suite_failures(root):
        _apply_suite_failure(failure, results, locator)
    state.results += chain.from_iterable(results.values())


def _apply_suite_failure(
    failure: SuiteFailure, results: dict[Element, list[CaseResult]], locator: JUnitCaseLocator
) -> None:
    """Add a broken result for the suite, so that it can be replayed on the base like a test."""
    suite = failure.suite
    verdict = build_verdict(Outcome.BROKEN, "its suite failed", failure.message)
    cases = [case for case in suite.iter("testcase") if case in results]
    for case in cases if failure.invalidates_cases else ():
        results[case] = [
            result._replace(outcome=verdict.outcome, detail=verdict.detail)
            if result.outcome is Outcome.PASSED
            else result
            for result in results[case]
        ]
    # Beside a probed runner, only results with the path of a source file are kept.
    paths = chain(
        [locator.locate_case(suite, (suite,), "").path],
        (result.path for case in chain(cases, results) for result in results[case]),
    )
    path = next(filter(locator.sources.exists, paths), locator.report_path)
    name = f"suite {suite.get('name', '')}".strip()
    results[suite] = [CaseResult(path, (name,), "", verdict.outcome, verdict.detail)]


def _iter_cases(root: Element) -> Iterator[tuple[Element, tuple[Element, ...]]]:
    pending = [(root, tuple[Element, ...]())]
    while pending:
        element, suites = pending.pop()
        if element.tag == "testcase":
            yield element, suites
        else:
            enclosing = (*suites[-8:], element) if element.tag == "testsuite" else suites
            pending += ((child, enclosing) for child in reversed(element))


def _build_case_results(
    case: Element,
    suites: tuple[Element, ...],
    locator: JUnitCaseLocator,
    get_dialect: Callable[[str], JUnitDialect],
) -> list[CaseResult]:
    children = {child.tag: child for child in reversed(case)}
    failure = children.get("failure", children.get("error"))
    trace = "" if failure is None else failure.text or ""
    location = locator.locate_case(case, suites, trace)
    dialect = get_dialect(location.path)
    if failure is None:
        verdict = _get_status_verdict(case, children.get("skipped"))
    else:
        verdict = dialect.classify_element(location.path, failure, not location.names)
    if location.names:
        return [location.build_result(verdict)]
    if verdict is PASSED_VERDICT:
        return []
    return dialect.build_file_results(location.path, verdict, trace)


def _get_status_verdict(case: Element, skip: Element | None) -> CaseVerdict:
    status = case.get("status", "").lower()
    if skip is None and status in FAILED_STATUSES:
        return CaseVerdict(Outcome.FAILED)
    if skip is None:
        return (
            build_skipped_verdict()
            if status in ("notrun", "skipped", "disabled")
            else PASSED_VERDICT
        )
    reason = skip.get("message") or skip.text or ""
    is_xfail = "xfail" in skip.get("type", "")
    return build_xfail_verdict(reason) if is_xfail else build_skipped_verdict(reason)
