"""Search skills by the words of a query."""

import re
from collections.abc import Iterable

from mokata.skills.model import Skill

_STOP_WORDS = """
    a about after an and any are as at be before but by can do does for from has have how i in is
    it its me mokata my need no not of on one or our out please should so that the this to up use
    want we what when whether which why with you your
"""


def search_skills(skills: Iterable[Skill], query: str, *, min_score: int = 1) -> tuple[Skill, ...]:
    """Return matches, best first. A word scores 3 in name, 2 in keywords, 1 in description."""
    query_stems = _extract_stems(query)
    scores = [(_score_skill(skill, query_stems), skill) for skill in skills]
    scores.sort(key=lambda pair: -pair[0])
    return tuple(skill for score, skill in scores if score >= min_score)


def _score_skill(skill: Skill, query_stems: set[str]) -> int:
    fields = (
        (3, _extract_stems(skill.name)),
        (2, _extract_stems(skill.keywords)),
        (1, _extract_stems(skill.description)),
    )
    return sum(max(weight * (word in stems) for weight, stems in fields) for word in query_stems)


def _extract_stems(text: str) -> set[str]:
    """Approximate stems, equal for `profile`, `profiled`, `profiles` and `profiling`."""
    words = set(re.findall(r"[^\W_]+", text.lower())).difference(_STOP_WORDS.split())
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)[:7] for word in words}
