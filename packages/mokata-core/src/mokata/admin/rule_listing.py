"""`mokata rules`: every rule that applies to the agent, and each tier's line limit."""

from collections.abc import Iterator

from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.gates.rule_model import Waiver, read_rules
from mokata.memory.anchors import AnchorResolver
from mokata.memory.backend import ItemFilter
from mokata.memory.change_plan import NOT_ENFORCED, render_enforcement
from mokata.memory.item import RULE_KINDS
from mokata.memory.local import LocalMemory
from mokata.project import Project
from mokata.records import Record
from mokata.storage.files import read_text
from mokata.text import collapse_whitespace, format_count, join_lines
from mokata.workflow.briefing import (
    AGENT_MEMORY_PATH,
    CONSTITUTION_PATH,
    GROUND_RULES,
    STEERING_PATH,
)


class RuleTier(Record, keys={"line_count": "lines"}):
    name: str
    source: str
    line_count: int
    cap: int | None = None

    @property
    def is_over_cap(self) -> bool:
        return self.cap is not None and self.line_count > self.cap


class ListedRule(Record):
    id: str
    subject: str
    value: str
    enforced: bool
    effect: str
    overrides: tuple[Waiver, ...] = ()
    stale: str = ""


class RuleListing(Record):
    ok: bool
    tiers: tuple[RuleTier, ...]
    rules: tuple[ListedRule, ...]


def build_rule_listing(project: Project) -> RuleListing:
    """Collect the project's rules and the line count of each tier."""
    code = AnchorResolver(project)
    waivers = {rule.subject: rule.waivers for rule in read_rules(project).values()}
    with LocalMemory(project) as memory:
        stored_rules = memory.select(ItemFilter(kinds=RULE_KINDS, briefing_only=True))
        guardrails = memory.manifest.get_stack_guardrails()
        stack_rules = [ListedRule("", "stack", text, False, NOT_ENFORCED) for text in guardrails]
    rules = [
        ListedRule(
            r.label,
            r.subject,
            r.value,
            bool(r.pattern),
            render_enforcement(r),
            waivers.get(r.subject, ()),
            code.find_stale_reason(r),
        )
        for r in stored_rules
        if not r.has_expired()
    ] + stack_rules

    def build_file_tier(name: str, path: str, cap: int | None = None) -> RuleTier:
        return RuleTier(
            name, path, len((read_text(project.get_path(path)) or "").splitlines()), cap
        )

    always_on_count = len(GROUND_RULES.splitlines()) + len(rules)
    tiers = (
        RuleTier("always_on", "built in, and remembered rules", always_on_count, cap=60),
        build_file_tier("agent_memory", AGENT_MEMORY_PATH, cap=200),
        build_file_tier("steering", STEERING_PATH),
        build_file_tier("articles", CONSTITUTION_PATH),
    )
    return RuleListing(not any(tier.is_over_cap for tier in tiers), tiers, tuple(rules))


def render_rule_listing(listing: RuleListing) -> str:
    """Render `listing` as the output of `mokata rules`."""
    lines = []
    for tier in listing.tiers:
        cap = "no cap" if tier.cap is None else f"cap {tier.cap}"
        size, verdict = format_count(tier.line_count, "line"), "OVER" if tier.is_over_cap else "ok"
        lines.append(f"{tier.name:<13} {size:>9}  {cap:<8} {verdict:<5} {tier.source}")
    for rule in listing.rules:
        lines += (
            "",
            collapse_whitespace(f"{rule.id} {rule.subject}: {rule.value}"),
            f"  {rule.effect}",
        )
        if rule.stale:
            lines.append(f"  STALE: {rule.stale}")
        lines += (
            f"  lifted for {w.path} by {w.by}: {collapse_whitespace(w.reason)}"
            for w in rule.overrides
        )
    return join_lines(lines)


def diagnose_rule_tiers(project: Project) -> Iterator[Diagnostic]:
    """Yield an error for each tier that exceeds its line cap."""
    for tier in build_rule_listing(project).tiers:
        if tier.is_over_cap:
            message = f"{tier.name} has {tier.line_count} lines, over its cap of {tier.cap}."
            yield Diagnostic(
                DiagnosticLevel.ERROR, "rules", message, f"Shorten it ({tier.source})."
            )
