"""Which committed rules a set of changes breaks."""

from collections.abc import Sequence
from functools import cache

from mokata.gates.decision import FileChange
from mokata.gates.rule_check import RuleViolation, find_added_match, find_rule_violations
from mokata.gates.rule_matching import MatchTimeoutError
from mokata.gates.rule_model import Rule


def find_added_violations(
    rules: Sequence[Rule], changes: Sequence[FileChange]
) -> list[RuleViolation]:
    """Find violations, except text that only moves between files that the rule applies to."""

    @cache
    def is_only_moved(rule: Rule) -> bool:
        texts = (c for c in changes if c.is_known and "\0" not in (c.after or ""))
        applicable = [change for change in texts if rule.matches_path(change.path)]
        return len(applicable) > 1 and not _has_new_match(rule, applicable)

    return [
        violation
        for change in changes
        for violation in find_rule_violations(
            rules, change.path, change.before or "", _get_new_text(change)
        )
        if not (change.is_known and is_only_moved(violation.rule))
    ]


def _get_new_text(change: FileChange) -> str:
    if change.is_known:
        return change.after or ""
    return "\n".join((change.before or "", *change.fragments))


def _has_new_match(rule: Rule, changes: list[FileChange]) -> bool:
    before = "\n".join(change.before or "" for change in changes)
    after = "\n".join(change.after or "" for change in changes)
    try:
        return bool(find_added_match(rule.pattern, before, after))
    except MatchTimeoutError:
        return True
