"""The markup of `mokata watch`."""

import shlex

from mokata.dashboards.components import (
    PageView,
    format_epoch_seconds,
    render_badge,
    render_command,
    render_decision_feed,
    render_details,
    render_metadata,
    render_note,
    render_preformatted,
    render_row_header,
    render_rows,
    render_section,
    render_time,
)
from mokata.dashboards.markup import Html, HtmlContent, build_element, join_html, render_inline_code
from mokata.dashboards.proof_panel import render_proof_panel
from mokata.dashboards.watch_model import PendingApproval, WatchedRun, WatchState
from mokata.text import format_count, format_list
from mokata.workflow.lanes.status import LaneRow
from mokata.workflow.next_step import ACTIVE_STAGES, OPEN_RUN_STEP, RunPosition, RunStage
from mokata.workflow.planning.progress import PhaseState, PhaseStatus


def build_watch_view(state: WatchState) -> PageView:
    """Build the content of the `watch` page from `state`."""
    work = state.work
    decision_feed = (
        render_decision_feed("decisions", state.feed)
        if state.feed
        else render_note("Nothing is on record yet.")
    )
    activity = render_section("activity", "Blocks and decisions", decision_feed)
    if work is None:
        top = build_element(
            "div.top", build_element("h1", "No run yet"), _render_next_step(OPEN_RUN_STEP), id="top"
        )
        columns: HtmlContent = activity
    else:
        top = _render_header(work)
        # The active panel comes first: the phases until there is a spec, then the proof.
        proof, phases = render_proof_panel(work), _render_phases(work)
        panels = (_render_lanes(work.lanes), proof, phases) if work.run.spec else (phases, proof)
        left = build_element("div", panels, id="work")
        right = build_element("div", activity, _render_other_runs(state.other_runs), id="record")
        columns = build_element("div.columns", left, right, id="columns")
    body = join_html(top, _render_approvals(state.approvals), columns)
    title = f"{work.progress.stage}: {work.progress.title}" if work else "No run yet"
    title_prefix = f"({len(state.approvals)} to approve) " if state.approvals else ""
    return PageView(title_prefix + title, body, state.build_summary())


def _render_header(work: WatchedRun) -> Html:
    run, stage = work.run, work.progress.stage
    metadata = render_metadata(
        stage not in ACTIVE_STAGES and render_badge(stage),
        ("run ", build_element("code", run.label)),
        run.name,
        run.branch and ("on ", build_element("code", run.branch)),
        run.spec is not None and f"spec v{run.spec.version}",
        format_count(len(run.lanes), "lane") if run.lanes else "no lanes",
        ("opened ", render_time(format_epoch_seconds(run.opened_at))),
    )
    agent_note = run.note and build_element("p.note", "The agent's note: ", run.note)
    step = _render_next_step(OPEN_RUN_STEP if run.landing else work.next_step)
    return build_element(
        "div.top",
        build_element("h1", run.title),
        metadata,
        _render_stages(stage),
        step,
        agent_note,
        id="top",
    )


def _render_stages(current: RunStage) -> Html:
    """Show the current stage. The phases section shows what was actually passed."""
    completed = ACTIVE_STAGES[: ACTIVE_STAGES.index(current)] if current in ACTIVE_STAGES else ()
    completed = ACTIVE_STAGES if current is RunStage.SHIPPED else completed
    steps = (
        build_element(
            "li.behind" if stage in completed else "li",
            stage,
            aria_current=stage is current and "step",
        )
        for stage in ACTIVE_STAGES
    )
    return build_element("ol.stages", steps, aria_label="Stages")


def _render_next_step(step: str) -> Html:
    return build_element(
        "p.next", build_element("b", "Next"), " ", build_element("span", render_inline_code(step))
    )


def _render_approvals(approvals: tuple[PendingApproval, ...]) -> HtmlContent:
    listing = render_rows("proposals", approvals, _render_approval, "mokata approve", limit=10)
    hint = render_metadata(
        "In your own terminal, the command shows the whole change and then asks."
    )
    heading = "Waiting for your approval"
    return bool(approvals) and render_section("approvals", heading, listing, trailing=hint)


def _render_approval(approval: PendingApproval) -> Html:
    proposal = approval.proposal
    metadata = render_metadata(
        proposal.tool, ("expires ", render_time(format_epoch_seconds(proposal.expires_at)))
    )
    return build_element(
        "li.with-command",
        build_element("div", build_element("b", proposal.summary), metadata),
        render_command(approval.command),
        render_details(f"{proposal.id}-preview", "Preview", render_preformatted(proposal.preview)),
        id=proposal.id,
    )


def _render_lanes(lanes: tuple[LaneRow, ...]) -> HtmlContent:
    cards = build_element("ul.lanes", map(_render_lane, lanes), id="lane-list")
    return bool(lanes) and render_section("lanes", "Lanes", cards)


def _render_lane(row: LaneRow) -> Html:
    key = f"lane-{row.number}"
    files = format_count(len(row.changed_files), "changed file")
    return build_element(
        "li",
        render_row_header(
            build_element("b", f"Lane {row.number}"),
            build_element("span.note", format_list(row.criteria)),
            trailing=render_badge(row.state),
        ),
        render_note(row.detail),
        bool(row.changed_files)
        and render_details(f"{key}-files", files, render_note(format_list(row.changed_files, 30))),
        row.subagent_note
        and render_details(
            f"{key}-handback", "Its subagent's note", render_preformatted(row.subagent_note)
        ),
        id=key,
    )


def _render_phases(work: WatchedRun) -> Html:
    progress = work.progress.pipeline
    skipped_count = progress.done_count - len(progress.passed)
    counts = render_metadata(
        f"{len(progress.passed)} of {progress.total} passed",
        skipped_count > 0 and f"{skipped_count} skipped",
    )
    advice = (
        build_element(
            "p.advice",
            render_badge("advice"),
            " ",
            render_inline_code(f"{item.check}: {item.detail}"),
        )
        for item in work.progress.advice
        if not item.met
    )
    notes_markdown = work.progress.notes_markdown
    return render_section(
        "phases",
        "Phases",
        build_element("ol.phases", map(_render_phase, progress.steps)),
        advice,
        notes_markdown
        and render_details(
            "brainstorm", "The brainstorm so far", render_preformatted(notes_markdown)
        ),
        trailing=counts,
    )


def _render_phase(step: PhaseStatus) -> Html:
    gate = step.gate and step.state is not PhaseState.SKIPPED and f"gate: {step.gate}"
    return build_element(
        f"li.{step.state}",
        build_element("b", step.phase),
        " ",
        build_element("span.note", step.evidence or gate),
        " ",
        render_badge(step.state),
    )


def _render_other_runs(others: tuple[RunPosition, ...]) -> HtmlContent:
    listing = render_rows("run-list", others, _render_other_run, "mokata sessions", limit=10)
    return bool(others) and render_section("runs", "Other open runs", listing)


def _render_other_run(other: RunPosition) -> Html:
    watch_command = render_command(shlex.join(("mokata", "watch", "--run", other.run)))
    return build_element(
        "li",
        render_row_header(render_badge(other.stage), build_element("b", other.title)),
        watch_command,
        id=f"run-{other.run}",
    )
