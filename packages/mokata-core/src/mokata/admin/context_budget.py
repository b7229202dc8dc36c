"""What mokata puts into an agent's context, and what the ledger shows that it saved.

Characters are counted. Tokens depend on the model, so they are only ever an estimate.
"""

import json
from collections import Counter

from mokata.ledger.chain import iter_newest_entries
from mokata.project import Project
from mokata.providers import load_provider
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.skills import list_bundled_skills
from mokata.tokens import estimate_tokens
from mokata.workflow.briefing import build_briefing

_ESTIMATION_METHOD = "Characters are counted. Tokens are an estimate, at four bytes each."


class ContextSize(Record, keys={"label": "what"}):
    label: str
    characters: int
    estimated_tokens: int

    @classmethod
    def from_text(cls, label: str, text: str) -> ContextSize:
        """Measure `text` in characters and estimated tokens."""
        return cls(label, len(text), estimate_tokens(text))


class ContextBudget(Record, keys={"per_session": "each_session", "event_count": "events"}):
    per_session: tuple[ContextSize, ...]
    on_use: tuple[ContextSize, ...]
    """Each skill's text, which is loaded only when the agent invokes it."""
    savings: tuple[ContextSize, ...]
    event_count: int
    """How many ledger entries the savings come from."""
    statusline: str
    method: str = _ESTIMATION_METHOD


def measure_context_budget(project: Project, caller: Caller) -> ContextBudget:
    """Measure what mokata adds to an agent's context, and total the recorded savings."""
    tools = load_provider("tools")()
    skills = list_bundled_skills()
    per_session = (
        ContextSize.from_text("MCP tool list", json.dumps(tools, separators=(",", ":"))),
        ContextSize.from_text(
            "skill descriptions", "".join(s.name + s.description for s in skills)
        ),
        ContextSize.from_text("briefing", build_briefing(project, caller)),
    )
    on_use = tuple(ContextSize.from_text(skill.name, skill.body) for skill in skills)
    events = _read_savings(project)
    totals: Counter[str] = Counter()
    for label, saved in events:
        totals[label] += saved
    # The ledger keeps the lengths and not the texts.
    savings = tuple(ContextSize(label, saved, saved // 4) for label, saved in totals.most_common())
    statusline = f"mokata: ~{sum(s.estimated_tokens for s in per_session):,} tokens a session"
    if savings:
        statusline += f", ~{sum(s.estimated_tokens for s in savings):,} saved"
    return ContextBudget(per_session, on_use, savings, len(events), statusline)


def _read_savings(project: Project) -> list[tuple[str, int]]:
    """An entry counts only if it holds both lengths of a text that was really shortened."""
    savings = []
    for entry in iter_newest_entries(project, substring=b"savings"):
        match entry.fields:
            case {"kind": "savings", "before": int(before), "after": int(after)}:
                savings.append((entry.get_text("label") or "other", before - after))
    return savings
