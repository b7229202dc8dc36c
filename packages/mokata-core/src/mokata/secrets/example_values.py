"""Recognize values that resemble credentials, but whose context shows that they are examples."""

import re
import time

from mokata.secrets.candidates import SecretCandidate, SecretEvidence
from mokata.secrets.entropy import score_randomness
from mokata.secrets.names import classify_secret_name
from mokata.secrets.prefilter import SUSPICIOUS_BITS
from mokata.secrets.public_values import decode_jwt

_CONTEXT_LENGTH = 200
_SAMPLE_PATH_PATTERN = (
    r"(?i)(?:^|[/\\._-])(?:tests?|specs?|testdata|fixtures?|docs?|examples?)[/\\._-]"
)
_EXAMPLE_FILE_PATTERN = r"(?i)(?:[/._-]examples(?:-\d+)?|openapi|swagger)\.(?:json|ya?ml)$"
# In the same clause, or in an indented block below prose. A comment above a setting is neither.
_EXAMPLE_INTRO_PATTERN = r"""(?ix)
    \b(?:for[ ]example|e\.g\.|looks?[ ](?:something[ ])?like) (?: ,?[^\n,]* | :+\n\n[ ]{4}[^\n]* )\Z
    | (?:placeholder|example)s?["']?[ ]?[=:][ ]?\{ [^}]*\Z
"""
# An application generates these keys itself. No other party issues or accepts them.
_APP_KEY_NAME_PATTERN = (
    r"(?i)(?:.*\.)?(?:(?:django|flask|app)?_?secret_?key(?:_?base)?"
    r"|(?:jwt|session|cookie|csrf|signing|encryption|hmac)_?(?:secret|key|secret_?key))"
)
_DIGEST_PREFIX_PATTERN = r"\bsha(?:256|384|512)[=-][\w+/-]{0,80}\Z"
_KEY_VALUE_PATTERN = r"""([\w-]+)["']?[ ]?[:=][ ]?["']([\w-]+)["']"""


def is_sample_path(path: str) -> bool:
    """Return whether `path` is in tests, docs or examples, where invented values are common."""
    return bool(re.search(_SAMPLE_PATH_PATTERN, path))


def is_example_value(candidate: SecretCandidate, text: str, path: str) -> bool:
    """Return whether the context of `candidate` shows that it grants no access."""
    before = text[max(0, candidate.start - _CONTEXT_LENGTH) : candidate.start]
    after = text[candidate.end : candidate.end + _CONTEXT_LENGTH]
    is_example = bool(
        re.search(_EXAMPLE_FILE_PATTERN, path) or re.search(_EXAMPLE_INTRO_PATTERN, before)
    )
    if re.search(_DIGEST_PREFIX_PATTERN, before):
        return True
    if any(decode_jwt(candidate.token)):
        return (is_example or is_sample_path(path)) and _is_expired_or_self_issued(candidate.token)
    if candidate.kind == "azure-signature":
        expiry = re.search(r"\bse=(\d{4}-\d\d-\d\d)", before + after)
        is_expired = bool(expiry and expiry[1] < time.strftime("%Y-%m-%d"))
        return is_expired and (is_example or is_sample_path(path))
    if not candidate.is_heuristic:
        return before.endswith("e.g. ")
    if is_example or (is_sample_path(path) and re.fullmatch(_APP_KEY_NAME_PATTERN, candidate.name)):
        return True
    return _is_labeled_as_commit(candidate, after) or _is_among_ids(candidate, before + after)


def _is_expired_or_self_issued(token: str) -> bool:
    """Return whether the JWT has expired, or is HMAC-signed and names no issuer."""
    header, claims = decode_jwt(token)
    if expiry := re.search(rb'"exp": ?(\d{1,12})\b', claims):
        return int(expiry[1]) < time.time()
    return b'"HS' in header and not re.search(rb'"(?:iss|aud|role)"', claims)


def _is_labeled_as_commit(candidate: SecretCandidate, after: str) -> bool:
    comment = re.match(
        r"""(?i)["',;]* +(?:#|//)[^\n]*\b(?:commit|sha|revision)\b(?! this)""", after
    )
    return bool(comment and re.fullmatch("[0-9a-f]{40}", candidate.token))


def _is_among_ids(candidate: SecretCandidate, context: str) -> bool:
    """In a table of generated names, such as a CSS module's, one entry may be called `token`."""
    if candidate.evidence not in (SecretEvidence.VAGUE, SecretEvidence.HINT):
        return False
    similar_names = [
        name
        for name, value in re.findall(_KEY_VALUE_PATTERN, context)
        if len(value) == len(candidate.token) and score_randomness(value) >= SUSPICIOUS_BITS
    ]
    return len(similar_names) >= 2 and not any(
        classify_secret_name(n) or n.lower().endswith("id") for n in similar_names
    )
