"""Detecting added text that a rule forbids, for the hook, `verify` and CI."""

import time
from collections import Counter
from collections.abc import Iterable
lazy from difflib import SequenceMatcher

from mokata.errors import RefusedError
from mokata.gates.rule_matching import CPU_LIMIT_SECONDS, MatchTimeoutError, find_spans
from mokata.gates.rule_model import RULES_DIRECTORY, Enforcement, Rule
from mokata.globs import matches_globs
from mokata.records import Record
from mokata.text import collapse_whitespace, quote_argument

_MIN_SIMILARITY = 0.75
"""The similarity at which a new line counts as an edit of a removed line."""
_MAX_COMPARISON_COUNT = 50
_CONTEXT_LENGTH = 150
_MAX_DIFFED_LENGTH = 1000
"""`difflib` is quadratic, so longer lines are compared by their n-grams."""
_NGRAM_LENGTH = 4


class RuleViolation(Record):
    rule: Rule
    path: str
    line: int
    is_timeout: bool = False
    """Matching ran out of time, so the change may or may not break the rule."""

    @property
    def is_waived(self) -> bool:
        waivers = tuple(waiver.path for waiver in self.rule.waivers)
        return self.rule.enforcement is Enforcement.SOFT and matches_globs(self.path, waivers)

    @property
    def is_blocking(self) -> bool:
        return self.rule.enforcement is not Enforcement.ADVISORY and not self.is_waived

    def __str__(self) -> str:
        rule = self.rule
        level = "overridden soft" if self.is_waived else rule.enforcement
        description = collapse_whitespace(
            f"the {level} rule `{rule.subject}`: {rule.value}"
        ).rstrip(".")
        if self.is_timeout:
            limit = f"within {CPU_LIMIT_SECONDS} CPU seconds"
            return f"{self.path} could not be checked {limit} against {description}."
        return f"{self.path} line {self.line} breaks {description}."

    def to_refusal(self) -> RefusedError:
        """Build the error that blocks the change."""
        fix = f"Write it so that it does not match `{self.rule.pattern}`."
        if self.is_timeout:
            fix = (
                f"Shorten its lines, or have a person narrow the rule's paths or rewrite "
                f"`{self.rule.pattern}` without lookarounds and backreferences."
            )
        if self.rule.enforcement is Enforcement.HARD:
            return RefusedError("hard-rule", str(self), f"{fix} A hard rule has no override.")
        subject, path = quote_argument(self.rule.subject), quote_argument(self.path)
        override = f"mokata rules override {subject} --file {path}"
        fix += f' A person can lift the rule for this file: {override} --reason "<why>"'
        return RefusedError("soft-rule", str(self), fix)


def find_rule_violations(
    rules: Iterable[Rule], path: str, before: str, after: str
) -> list[RuleViolation]:
    """Return one violation per rule that the added text breaks, hard rules first."""
    if path.startswith(f"{RULES_DIRECTORY}/") or "\0" in after:
        return []
    applicable = (rule for rule in rules if rule.matches_path(path))
    violations = filter(None, (_find_violation(rule, path, before, after) for rule in applicable))
    return sorted(
        violations, key=lambda violation: violation.rule.enforcement is not Enforcement.HARD
    )


def _find_violation(rule: Rule, path: str, before: str, after: str) -> RuleViolation | None:
    try:
        line = find_added_match(rule.pattern, before, after)
    except MatchTimeoutError:
        return RuleViolation(rule, path, 1, is_timeout=True)
    return RuleViolation(rule, path, line) if line else None


def find_added_match(pattern: str, before: str, after: str) -> int:
    """Return the number of the first line with a new match, or 0. Raises MatchTimeoutError."""
    new_matches = _find_matching_lines(pattern, after) if after != before else []
    if not new_matches:
        return 0
    old = Counter(text for _, text in _find_matching_lines(pattern, before))
    added = []
    for start, text in new_matches:
        old[text] -= 1
        if old[text] < 0:
            added.append((start, text))
    removed = list((+old).elements())
    deadline = time.thread_time() + CPU_LIMIT_SECONDS
    for start, text in added:
        if time.thread_time() > deadline:
            raise MatchTimeoutError
        if not _consume_similar_line(text, removed):
            return after.count("\n", 0, start) + 1
    return 0


def _find_matching_lines(pattern: str, text: str) -> list[tuple[int, str]]:
    """Return the offset of each match, and its line without whitespace."""
    lines = []
    for start, end in find_spans(pattern, text):
        prefix = text[max(0, start - _CONTEXT_LENGTH) : start].rpartition("\n")[2]
        suffix = text[end : end + _CONTEXT_LENGTH].partition("\n")[0]
        lines.append((start, "".join(f"{prefix}{text[start:end]}{suffix}".split())))
    return lines


def _consume_similar_line(line: str, removed: list[str]) -> bool:
    """Remove a line similar to `line` from `removed`: editing an old violation adds none."""
    for old in removed[:_MAX_COMPARISON_COUNT]:
        if line in old or old in line or _measure_similarity(old, line) >= _MIN_SIMILARITY:
            removed.remove(old)
            return True
    return False


def _measure_similarity(old: str, new: str) -> float:
    if max(len(old), len(new)) <= _MAX_DIFFED_LENGTH:
        return SequenceMatcher(None, old, new).ratio()
    old_ngrams, new_ngrams = (
        Counter(text[index : index + _NGRAM_LENGTH] for index in range(len(text)))
        for text in (old, new)
    )
    return 2 * (old_ngrams & new_ngrams).total() / (len(old) + len(new))
