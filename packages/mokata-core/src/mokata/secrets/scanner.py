"""Find credentials in text.

A prefilter selects the words that could contain one, detectors yield candidates around those words,
and one filter drops false positives. Ordinary text stops at the prefilter, so the rest is imported
on demand.
"""

lazy import re

from mokata.digests import hash_text
from mokata.records import Record
from mokata.secrets.prefilter import find_added_suspect_words, find_suspect_words
lazy from mokata.secrets.candidates import SecretCandidate
lazy from mokata.secrets.detection import detect_credentials

REDACTION_MARKER = "[redacted]"
# A search of the whole text for each token stays linear only while the tokens are few.
_MAX_SEARCHED_TOKEN_COUNT = 100


class SecretFinding(Record):
    """The location of a credential. It never contains the credential itself."""

    kind: str
    line: int
    digest: str
    # True for a heuristic match, and false for a documented format.
    ignorable: bool


def scan_for_secrets(
    text: str, path: str = "", *, thorough: bool = False
) -> tuple[SecretFinding, ...]:
    """Find the credentials in a file's content or, without a path, in any other text.

    `thorough` adds detect-secrets' plugins, which take too long to import for the hook.
    """
    text = _unescape_notebook(text, path)
    return _build_findings(
        text, _detect_candidates(text, find_suspect_words(text), path, thorough=thorough)
    )


def scan_added_text(
    before: str, after: str, path: str = "", *, thorough: bool = False
) -> tuple[SecretFinding, ...]:
    """Find the credentials that an edit adds. Keeping, moving or removing one is allowed."""
    before, after = _unescape_notebook(before, path), _unescape_notebook(after, path)
    candidates = _detect_candidates(
        after, find_added_suspect_words(before, after), path, thorough=thorough
    )
    if not candidates:
        return ()
    old_tokens = {
        old.token
        for old in _detect_candidates(before, find_suspect_words(before), path, thorough=thorough)
    }
    new_tokens = {candidate.token for candidate in candidates} - old_tokens
    if len(new_tokens) <= _MAX_SEARCHED_TOKEN_COUNT:
        new_tokens = {token for token in new_tokens if token not in before}
    return _build_findings(
        after, [candidate for candidate in candidates if candidate.token in new_tokens]
    )


def redact_secrets(text: str) -> str:
    """Replace each credential with a marker, also where it recurs with no name beside it."""
    candidates = _detect_candidates(text, find_suspect_words(text), "", thorough=False)
    starts = [*(candidate.start for candidate in candidates), len(text)]
    ends = [0, *(candidate.end for candidate in candidates)]
    text = REDACTION_MARKER.join(text[end:start] for end, start in zip(ends, starts, strict=True))
    tokens = list(dict.fromkeys(candidate.token for candidate in candidates))
    for token in tokens[:_MAX_SEARCHED_TOKEN_COUNT]:
        text = text.replace(token, REDACTION_MARKER)
    return text


def find_known_format(token: str) -> str:
    """Return the kind of the non-ignorable credential in `token`, or else ""."""
    return next((finding.kind for finding in scan_for_secrets(token) if not finding.ignorable), "")


def _unescape_notebook(text: str, path: str) -> str:
    """A notebook stores each line of a cell as a JSON string. Line numbers are preserved."""
    if not path.lower().endswith(".ipynb"):
        return text
    return re.sub(r'\\n"(?:,\n[ \t]*+"|\n)', "\n", text).replace('\\"', '"')


def _detect_candidates(
    text: str, words: set[str], path: str, *, thorough: bool
) -> list[SecretCandidate]:
    if not words:
        return []
    return detect_credentials(text, words, path, thorough=thorough)


def _build_findings(text: str, candidates: list[SecretCandidate]) -> tuple[SecretFinding, ...]:
    findings = []
    line, position = 1, 0
    for candidate in candidates:
        line += text.count("\n", position, candidate.start)
        position = candidate.start
        findings.append(
            SecretFinding(candidate.kind, line, hash_text(candidate.token), candidate.is_heuristic)
        )
    return tuple(findings)
