"""The markup of `mokata govern`."""

import re
import shlex
from functools import partial

from mokata.admin.rule_listing import ListedRule, RuleListing, RuleTier
from mokata.dashboards.components import (
    PageView,
    render_badge,
    render_command,
    render_decision_feed,
    render_details,
    render_metadata,
    render_note,
    render_row_header,
    render_rows,
    render_section,
    render_time,
)
from mokata.dashboards.govern_model import (
    NO_BASELINE_MESSAGE,
    GovernState,
    MemoryChange,
    SessionPeriod,
)
from mokata.dashboards.markup import Html, HtmlContent, build_element, join_html, render_inline_code
from mokata.memory.issues import IssueKind, MemoryIssue
from mokata.memory.item import MemoryItem, MemoryType
from mokata.memory.overview import MAX_LISTED_COUNT, MemoryOverview, render_overview
from mokata.secrets.scanner import REDACTION_MARKER, redact_secrets
from mokata.text import format_count, format_list
from mokata.workflow.briefing import GROUND_RULES

_SHELL_SAFE_SUBJECT_PATTERN = re.compile(r"\w[\w .:/-]{0,79}")
_MAX_EXPANDED_ITEMS = 8


def build_govern_view(state: GovernState) -> PageView:
    """Build the content of the `govern` page from `state`."""
    memory = state.memory
    top = build_element(
        "div.top",
        build_element("h1", "Rules and memory"),
        _render_totals(state),
        memory.health_notice
        and build_element(
            "p.next",
            build_element("b", "Health"),
            " ",
            build_element("span", render_inline_code(memory.health_notice)),
        ),
        id="top",
    )
    left = build_element(
        "div", _render_changes(state.periods), _render_issues(memory), id="knowledge"
    )
    columns = build_element(
        "div.columns",
        left,
        build_element("div", _render_rules(state.rule_listing), id="rule-column"),
        id="columns",
    )
    title_prefix = f"({len(memory.proposals)} to decide) " if memory.proposals else ""
    return PageView(
        f"{title_prefix}Rules and memory",
        join_html(top, columns, _render_memory(memory)),
        state.build_summary(),
    )


def _render_totals(state: GovernState) -> Html:
    """The totals also link to their sections."""
    memory = state.memory
    totals = (
        ("memory", f"{sum(memory.counts.values()):,}", "remembered"),
        ("rules", f"{len(state.rule_listing.rules):,}", "rules and guardrails"),
        ("healing" if memory.proposals else "memory", f"{len(memory.proposals):,}", "to decide"),
        ("memory", memory.ratio, f"read/write ratio ({memory.usage})"),
    )
    links = (
        build_element("a", build_element("b", value), " ", name, href=f"#{element_id}")
        for element_id, value, name in totals
    )
    return build_element("nav.figures", links, aria_label="Totals")


def _render_changes(periods: tuple[SessionPeriod, ...]) -> Html:
    heading = "What changed since last session"
    if not periods:
        message = render_note(
            f"{NO_BASELINE_MESSAGE} The next agent session to begin here marks the starting point."
        )
        return render_section("changes", heading, message)
    latest, *earlier = periods
    is_empty = not (latest.changes or latest.decisions)
    previous_sections = (
        render_details(
            "before",
            ("The session before, which began ", render_time(period.started_at)),
            _render_period("before", period),
            is_open=is_empty,
        )
        for period in earlier
    )
    metadata = render_metadata(("session began ", render_time(latest.started_at)))
    return render_section(
        "changes", heading, _render_period("latest", latest), previous_sections, trailing=metadata
    )


def _render_period(element_id: str, period: SessionPeriod) -> HtmlContent:
    if not (period.changes or period.decisions or period.is_partial):
        return render_note("No changes.")
    total = format_count(sum(period.decision_counts.values()), "gate decision")
    heading = f"{total}, {period.decision_counts.get('blocked', 0)} blocked"
    decision_feed = render_decision_feed(f"{element_id}-decisions", period.decisions)
    return (
        render_rows(
            f"{element_id}-items", period.changes, _render_memory_change, "mokata memory", 10
        ),
        bool(period.decisions) and render_details(f"{element_id}-gates", heading, decision_feed),
        period.is_partial
        and render_note("More happened than is counted here. See `mokata audit`."),
    )


def _render_memory_change(change: MemoryChange) -> Html:
    item, previous = change.item, change.previous
    metadata = render_metadata(item.group, item.approved_by or item.author, render_time(change.at))
    return build_element(
        "li",
        render_row_header(
            render_badge(change.kind), build_element("b", item.subject), trailing=metadata
        ),
        build_element("p.value", _redact_value(item)),
        previous is not None
        and previous.value != item.value
        and build_element("p.value.note", "was: ", _redact_value(previous)),
    )


def _render_rules(listing: RuleListing) -> Html:
    empty_message = not listing.rules and render_note(
        "The project has none of its own. `mokata onboard` adds some."
    )
    built_in = (render_note(line.removeprefix("- ")) for line in GROUND_RULES.splitlines())
    return render_section(
        "rules",
        "Always-on rules and guardrails",
        build_element("ul.tiers", map(_render_tier, listing.tiers)),
        render_rows("rule-list", listing.rules, _render_rule, "mokata rules", 60),
        empty_message,
        render_details("built-in", "Built-in rules", built_in),
    )


def _render_tier(tier: RuleTier) -> Html:
    name = tier.source if "/" in tier.source else tier.name.replace("_", " ")
    if tier.cap is None:
        return build_element(
            "li",
            build_element("span", name),
            " ",
            build_element("span.note", format_count(tier.line_count, "line")),
        )
    usage = f"{tier.line_count:,} of {tier.cap} lines"
    return build_element(
        "li.over" if tier.is_over_cap else "li",
        build_element("span", name, tier.is_over_cap and (" ", render_badge("over"))),
        " ",
        build_element("span.note", usage),
        build_element(
            "progress", value=str(tier.line_count), max=str(tier.cap), aria_label=f"{name}: {usage}"
        ),
    )


def _render_rule(rule: ListedRule) -> Html:
    enforcement = (
        render_badge("checked by code", "good") if rule.enforced else render_badge("not enforced")
    )
    waivers = [f"{waiver.path} by {waiver.by} ({waiver.reason})" for waiver in rule.overrides]
    return build_element(
        "li",
        render_row_header(build_element("b", rule.subject), trailing=enforcement),
        build_element("p.value", _redact_value(rule)),
        rule.enforced and render_note(rule.effect),
        bool(waivers) and build_element("p.note", f"Lifted for {format_list(waivers)}"),
        rule.id and _render_edit_command(rule.subject, rule.id),
        id=rule.id and f"rule-{rule.id}",
    )


def _render_issues(memory: MemoryOverview) -> HtmlContent:
    listing = render_rows("issues", memory.proposals, _render_issue, "mokata memory --json", 20)
    hint = render_note("To turn one down, end its command with `reject`.")
    return bool(memory.proposals) and render_section(
        "healing", "Self-healing proposals", listing, hint
    )


def _render_issue(issue: MemoryIssue) -> Html:
    old, new = issue.old, issue.new
    # Both kinds are displayed as stale.
    kind = IssueKind.EXPIRED if issue.kind is IssueKind.CODE_CHANGED else issue.kind
    return build_element(
        "li",
        render_row_header(render_badge(kind, "warn"), build_element("b", issue.subject)),
        render_note(issue.reason),
        old is not None
        and build_element(
            "p.value", build_element("span.note", "would retire: "), _redact_value(old)
        ),
        new is not None
        and build_element(
            "p.value", build_element("span.note", "would keep: "), _redact_value(new)
        ),
        render_command(f"mokata memory resolve {shlex.quote(issue.item.label)} approve"),
        id=f"{issue.kind}-{issue.item.id}-{old.id if old else ''}",
    )


def _render_memory(memory: MemoryOverview) -> Html:
    if not memory.items:
        return render_section(
            "memory", "Memory", render_note(render_overview(memory).partition("\n")[0])
        )
    groups = (
        _render_kind_group(memory, kind, items) for kind, items in memory.group_by_kind().items()
    )
    hint = render_metadata(
        render_inline_code('To change a value, add `--value "…"` to its command.')
    )
    return render_section("memory", "Memory", groups, trailing=hint)


def _render_kind_group(memory: MemoryOverview, kind: str, items: list[MemoryItem]) -> Html:
    count, latest = memory.counts[kind], items[::-1][:MAX_LISTED_COUNT]
    omitted_count = count - len(latest)
    return render_details(
        f"kind-{kind}",
        (build_element("b", kind), " ", build_element("span.count", f"{count:,}")),
        build_element("ul.rows", map(partial(_render_item, memory), latest), id=f"items-{kind}"),
        omitted_count > 0
        and render_note(f"{omitted_count:,} older, which `mokata memory search` finds."),
        # Rules are in view already, in their own section.
        is_open=count <= _MAX_EXPANDED_ITEMS and not any(item.is_rule for item in latest),
    )


def _render_item(memory: MemoryOverview, item: MemoryItem) -> Html:
    stale = memory.stale.get(item.id, "")
    is_turn = item.mtype is MemoryType.EPISODIC  # its subject names a whole conversation
    provenance = render_metadata(
        item.author and f"by {item.author}",
        (source := item.provenance.get("source")) and f"source: {source}",
        item.approved_by and f"approved by {item.approved_by}",
        bool(item.about_code) and f"about {format_list(item.about_code)}",
        render_time(item.provenance.get("created_at", "")),
    )
    subject = render_row_header(
        build_element("b", item.subject),
        stale and (render_badge("stale"), " ", build_element("span.note", stale)),
    )
    return build_element(
        "li.with-command",
        build_element("div", subject, build_element("p.value", _redact_value(item)), provenance),
        _render_edit_command("" if is_turn else item.subject, item.label),
        id=f"item-{item.id}",
    )


def _redact_value(item: MemoryItem | ListedRule) -> str:
    """A value may be recognizable as a secret only with its subject, such as `db.password`."""
    combined = redact_secrets(f"{item.subject}: {item.value}")
    subject = f"{redact_secrets(item.subject)}: "
    return combined.removeprefix(subject) if combined.startswith(subject) else REDACTION_MARKER


def _render_edit_command(subject: str, label: str) -> Html:
    """Use `subject` in the command only if every shell treats it as literal text."""
    is_plain = _SHELL_SAFE_SUBJECT_PATTERN.fullmatch(subject) and redact_secrets(subject) == subject
    name = f'"{subject}"' if is_plain else shlex.quote(label)
    return render_command(f"mokata memory edit {name}")
