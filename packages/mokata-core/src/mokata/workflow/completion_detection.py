"""Detecting whether an agent's last message claims that its work is complete.

Most messages do not, so the runs and `re` are loaded only after a completion phrase matches.
"""

lazy import re

from mokata.project import Project
from mokata.sessions.caller import Caller
lazy from mokata.runs.model import Run
lazy from mokata.runs.selection import find_governing_runs

_COMPLETION_PHRASES = (
    "done, complete, completed, finished, implemented, fixed, resolved, ready, added, pass, "
    "passes, passed, passing, green, works, is working, now working, are working, success, "
    "successful, successfully, all set"
)
_WAITING_PATTERN = r"""(?ix) \b( mokata\ (approve|accept|gate|secret)
    | (need|needs|await|awaiting)\ your
    | waiting\ (for|on)\ (you|your|approval|an?\ (answer|approval|decision|person))
    | let\ me\ know\ (which|how|whether) | please\ (run|approve|confirm|choose|decide)
    | please\ review\ (and|the\ (spec|plan|proposal|approach)) )\b"""
_UNFINISHED_PATTERN = r"""(?ix) \b( stuck | still\ (fails?|failing|red|broken)
    | (not|cannot|\w+n['\u2019]t)\ (yet\ |been\ |all\ |fully\ )*
      ( done | finished | complete | fixed | implemented | proved | proven | ready | green
      | pass(ing)? | work(ing)? ) )\b"""
_QUESTION_PATTERN = r"[^.!?\n]*\?\W*$"
_FOLLOW_UP_OFFER_PATTERN = r"(?i)\b(commit|push|merge|ship|pull request|PR|anything else)\b"
_TAIL_LENGTH = 2000


def find_run_claimed_complete(project: Project, caller: Caller, message: str | None) -> Run | None:
    """Return the run that the agent's last `message` claims is complete, if any.

    `message` is None if the client does not provide it, which counts as a possible claim.
    """
    if message is not None and not _has_completion_phrase(message):
        return None
    runs = [
        run
        for run in find_governing_runs(project, caller)
        if run.spec and run.amendment_reason is None
    ]
    return runs[-1] if runs and not _is_claim_qualified(message or "") else None


def _has_completion_phrase(message: str) -> bool:
    punctuation = {ord(char): " " for char in set(message) if not (char.isalnum() or char == "_")}
    normalized = f" {message.translate(punctuation).lower()} "
    return any(f" {phrase} " in normalized for phrase in _COMPLETION_PHRASES.split(", "))


def _is_claim_qualified(message: str) -> bool:
    """Return whether `message` waits for a person, admits open work or asks how to proceed."""
    tail = message.strip()[-_TAIL_LENGTH:]
    if re.search(_WAITING_PATTERN, tail) or re.search(_UNFINISHED_PATTERN, tail):
        return True
    question = "?" in tail and re.search(_QUESTION_PATTERN, tail)
    return bool(question and not re.search(_FOLLOW_UP_OFFER_PATTERN, question[0]))
