"""The HTML components that both pages use."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from mokata.dashboards.feed import MAX_SHOWN_DECISIONS, FeedDecision
from mokata.dashboards.markup import (
    Html,
    HtmlContent,
    build_element,
    render_inline_code,
    sanitize_text,
)
from mokata.records import Record

_STATES_BY_TONE = {
    "good": "proved accepted passed approved committed landed done merged shipped new",
    "bad": "blocked reported failed broken declined over",
    "warn": "proposed overridden parked stale changed advice",
    "busy": "current working",
}
_TONE_BY_STATE = {word: tone for tone, words in _STATES_BY_TONE.items() for word in words.split()}
_EXPANDED_DECISION_COUNT = 8


class PageView(Record):
    """The dynamic content of a page."""

    title: str
    body: Html
    summary: dict[str, object]
    """A summary for a caller that does not read HTML."""


def render_section(
    element_id: str, heading: str, *content: HtmlContent, trailing: HtmlContent = None
) -> Html:
    """Render a titled section. A refresh preserves element state by `element_id`."""
    head = build_element(
        "header", build_element("h2", heading, id=f"{element_id}-heading"), trailing
    )
    return build_element(
        "section", head, content, id=element_id, aria_labelledby=f"{element_id}-heading"
    )


def render_details(
    element_id: str, summary: HtmlContent, *content: HtmlContent, is_open: bool = False
) -> Html:
    """Render a collapsible `<details>` element."""
    return build_element(
        "details", build_element("summary", summary), content, id=element_id, open=is_open
    )


def render_rows[T](
    element_id: str,
    items: Sequence[T],
    render_row: Callable[[T], Html],
    list_command: str,
    limit: int = 50,
) -> HtmlContent:
    """Render the first `limit` items. `list_command` is the command that shows them all."""
    omitted_count = len(items) - limit
    return (
        bool(items) and build_element("ul.rows", map(render_row, items[:limit]), id=element_id),
        omitted_count > 0 and render_note(f"{omitted_count:,} more, which `{list_command}` shows."),
    )


def render_badge(state: str, tone: str = "") -> Html:
    """Render `state` as text. Its color adds no information."""
    return build_element(
        f"span.badge.{tone or _TONE_BY_STATE.get(state, 'plain')}", state.replace("_", " ")
    )


def render_note(sentence: str) -> HtmlContent:
    """Render `sentence` as a secondary paragraph, or nothing if it is empty."""
    return sentence and build_element("p.note", render_inline_code(sentence))


def render_row_header(*parts: HtmlContent, trailing: HtmlContent = None) -> Html:
    """Render a row's first line, with `trailing` at its end."""
    return build_element("div.lead", build_element("p", ((part, " ") for part in parts)), trailing)


def render_metadata(*parts: HtmlContent) -> Html:
    """Render the non-empty `parts` in small print, on one line where they fit."""
    return build_element("p.facts", ((build_element("span", part), " ") for part in parts if part))


def render_command(text: str) -> Html:
    """Render a shell command with a Copy button."""
    button = build_element("button.copy", "Copy", type="button", aria_label=f"Copy {text}")
    return build_element("p.command", build_element("code", text), button)


def render_time(iso_time: str) -> HtmlContent:
    """Render a timestamp, which the page's script replaces with a relative time."""
    return iso_time and build_element(
        "time", f"{iso_time[:16].replace('T', ' ')} UTC", datetime=iso_time
    )


def format_epoch_seconds(seconds: float) -> str:
    """Format Unix time as an ISO 8601 timestamp in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


def render_preformatted(text: str) -> Html:
    """Render `text` in `<pre>`, coloring the added and removed lines of a diff."""
    tones = {"+": "span.good", "-": "span.bad"} if "\n@@ " in text else {}
    lines = sanitize_text(text).splitlines(keepends=True)
    return build_element(
        "pre", (build_element(tones[line[0]], line) if line[0] in tones else line for line in lines)
    )


def render_decision_feed(element_id: str, decisions: Sequence[FeedDecision]) -> HtmlContent:
    """Render the latest `decisions`, with the earlier ones collapsed."""
    latest = decisions[:_EXPANDED_DECISION_COUNT]
    earlier = decisions[_EXPANDED_DECISION_COUNT:MAX_SHOWN_DECISIONS]
    audit_hint = len(decisions) > MAX_SHOWN_DECISIONS and render_note(
        "`mokata audit` goes further back."
    )
    earlier_list = build_element("ol.rows", map(_render_decision, earlier))
    return (
        bool(latest) and build_element("ol.rows", map(_render_decision, latest), id=element_id),
        bool(earlier)
        and render_details(
            f"{element_id}-earlier", f"{len(earlier)} earlier", earlier_list, audit_hint
        ),
    )


def _render_decision(decision: FeedDecision) -> Html:
    repeat_text = decision.repeat_count > 1 and f"{decision.repeat_count:,} in a row"
    metadata = render_metadata(repeat_text, decision.actor, render_time(decision.at))
    return build_element(
        "li",
        render_row_header(
            render_badge(decision.decision), build_element("b", decision.subject), trailing=metadata
        ),
        render_note(decision.reason),
    )
