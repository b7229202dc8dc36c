"""The proof on the `watch` page: each criterion with its tests, then what blocks the proof."""

from functools import partial

from mokata.dashboards.components import (
    render_badge,
    render_details,
    render_metadata,
    render_note,
    render_preformatted,
    render_row_header,
    render_rows,
    render_section,
)
from mokata.dashboards.markup import Html, HtmlContent, build_element, render_inline_code
from mokata.dashboards.watch_model import WatchedRun
from mokata.runs.model import GateOverride
from mokata.specs.model import Criterion, CriterionKind
from mokata.text import format_count, format_list
from mokata.verification.proof.model import (
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    Deviation,
    Finding,
    PriorTestStatus,
    Proof,
    TestStatus,
)
from mokata.verification.proof.render import format_suite_summary

_VERIFY_COMMAND = "mokata verify"
_MAX_CRITERION_COUNT = 100
_MAX_TEST_COUNT = 4


def render_proof_panel(work: WatchedRun) -> Html:
    """Render the proof section, or the planned criteria if there is no proof yet."""
    proof, spec = work.proof, work.run.spec
    if proof is None:
        planned = spec.criteria if spec else ()
        listing = render_rows(
            "criteria", planned, _render_planned_criterion, "mokata spec show", _MAX_CRITERION_COUNT
        )
        return render_section("proof", "Proof", render_note(work.verdict), listing)
    criteria = [work.lane_criteria.get(criterion.id, criterion) for criterion in proof.criteria]
    if len(criteria) > _MAX_CRITERION_COUNT:
        criteria.sort(key=lambda criterion: criterion.status is not CriterionStatus.UNPROVEN)
    proved_count = sum(criterion.status is CriterionStatus.PROVED for criterion in proof.criteria)
    suffix = " outside the lanes" if work.run.open_lanes else ""
    return render_section(
        "proof",
        "Proof",
        build_element("p.verdict.good" if proof.holds else "p.verdict.warn", work.verdict),
        render_rows(
            "criteria",
            criteria,
            partial(_render_criterion, work),
            _VERIFY_COMMAND,
            _MAX_CRITERION_COUNT,
        ),
        _render_blockers(proof),
        _render_proof_details(proof, spec.scope.authorized if spec else ()),
        trailing=render_metadata(f"{proved_count} of {len(criteria)} proved{suffix}"),
    )


def _render_planned_criterion(criterion: Criterion) -> Html:
    return build_element("li", render_row_header(build_element("b", criterion.id), criterion.text))


def _render_criterion(work: WatchedRun, criterion: CriterionResult) -> Html:
    lanes = (lane.number for lane in work.run.open_lanes if criterion.id in lane.criteria)
    suffix = "".join(f" in lane {number}" for number in lanes)
    tone = (
        "good" if criterion.status in (CriterionStatus.PROVED, CriterionStatus.ACCEPTED) else "warn"
    )
    omitted_count = len(criterion.tests) - _MAX_TEST_COUNT
    return build_element(
        "li",
        render_row_header(
            build_element("b", criterion.id),
            criterion.text,
            trailing=render_badge(criterion.status + suffix, tone),
        ),
        (
            _render_criterion_test(test, criterion.kind)
            for test in criterion.tests_failing_first[:_MAX_TEST_COUNT]
        ),
        omitted_count > 0 and render_note(f"And {format_count(omitted_count, 'more test')}."),
        criterion.status is not CriterionStatus.PROVED and render_note(criterion.reason),
        id=f"criterion-{criterion.id}",
    )


def _render_criterion_test(test: CriterionTest, kind: CriterionKind) -> Html:
    required_label = "green before" if kind is CriterionKind.KEEP else "seen red"
    labels = {
        PriorTestStatus.NOTHING: f"not {required_label}",
        PriorTestStatus.RED: required_label,
        PriorTestStatus.GREEN: required_label,
    }
    was_seen = test.observation not in (PriorTestStatus.NOTHING, PriorTestStatus.CHANGED)
    has_run = test.head not in (TestStatus.NOT_RUN, TestStatus.NOT_FOUND)
    return build_element(
        "p.criterion-test",
        build_element("code", test.id),
        " ",
        _render_check_mark(labels.get(test.observation, test.observation), is_met=was_seen),
        " ",
        _render_check_mark(
            f"{test.head} now" if has_run else test.head, is_met=test.head is TestStatus.GREEN
        ),
        test.correction
        and (" ", _render_check_mark("corrected, then seen red again", is_met=True)),
    )


def _render_check_mark(text: str, *, is_met: bool) -> Html:
    return build_element("span.met" if is_met else "span.unmet", text)


def _render_blockers(proof: Proof) -> HtmlContent:
    exceptions = (
        *proof.pending_exceptions,
        *(exception for exception in proof.exceptions if exception.accepted),
    )
    heading = f"Left to do ({len(proof.problems)})"
    problems = render_rows("problem-list", proof.problems, _render_problem, _VERIFY_COMMAND, 10)
    return (
        bool(exceptions) and build_element("h3", "Exceptions"),
        render_rows("exceptions", exceptions, _render_exception, _VERIFY_COMMAND, 20),
        bool(proof.overrides) and build_element("h3", "Overrides"),
        render_rows("overrides", proof.overrides, _render_override, _VERIFY_COMMAND, 10),
        bool(proof.problems) and render_details("problems", heading, problems),
    )


def _render_problem(problem: Finding) -> Html:
    return build_element(
        "li", build_element("p", render_inline_code(problem.message)), render_note(problem.step)
    )


def _render_exception(exception: Deviation) -> Html:
    state = render_badge("accepted") if exception.accepted else render_badge(exception.kind, "bad")
    key = f"exception-{exception.digest[:16]}"
    diff = exception.diff and render_details(
        f"{key}-diff", "Diff", render_preformatted(exception.diff)
    )
    return build_element(
        "li", render_row_header(state, render_inline_code(exception.summary)), diff, id=key
    )


def _render_override(override: GateOverride) -> Html:
    gate = render_row_header(render_badge("overridden"), build_element("b", override.gate))
    return build_element(
        "li",
        gate,
        build_element("p.note", override.reason),
        render_metadata(override.by, format_list(override.files)),
    )


def _render_proof_details(proof: Proof, scope: tuple[str, ...]) -> Html:
    lines = {
        "Suite": format_suite_summary(proof.suite),
        "Review": proof.review,
        "Scope": format_list(scope, 12),
        "Changed": format_list(proof.changed_files, 12) or "nothing",
        "Not checked": "; ".join(proof.not_checked),
        "Older tests changed": format_list(test.subject for test in proof.rewritten_tests),
        "Older criteria": format_list(proof.older_criteria),
    }
    pairs = (
        (build_element("dt", name), build_element("dd", text))
        for name, text in lines.items()
        if text
    )
    return build_element("dl", pairs, id="proof-context")
