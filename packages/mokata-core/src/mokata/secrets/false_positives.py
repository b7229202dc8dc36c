"""The filter on values: every detector's candidates pass through `is_false_positive`."""

import re
lazy from binascii import a2b_base64
lazy from urllib.parse import unquote

from mokata.secrets.candidates import SecretCandidate, SecretEvidence
from mokata.secrets.entropy import score_randomness
from mokata.secrets.example_values import is_sample_path
from mokata.secrets.prefilter import SUSPICIOUS_BITS
from mokata.secrets.public_values import is_public_value

# The prefix of a long token is enough to classify it.
_SAMPLE_LENGTH = 256
# The minimum length of a heuristic match: in general, and in tests, docs and examples, where
# invented values are common.
_MIN_LENGTHS = {
    SecretEvidence.PASSWORD: (8, 12),
    SecretEvidence.NAME: (12, 24),
    SecretEvidence.VAGUE: (16, 32),
    SecretEvidence.HINT: (24, 32),
}
_LOCK_FILE_PATTERN = r"[.-]lock(?:\.\w+)?$"

_PLACEHOLDER_WORD_PATTERN = (
    r"changeme|dummy|example|placeholder|redacted|replace|sample|x{5}|\*{5}|\.{3}"
)
# These are short enough to occur randomly in mixed case, so they match only in one case, at the
# start of a word.
_PLACEHOLDER_PART_PATTERN = r"(?<![A-Za-z0-9])(?:fake|your|mock|FAKE|YOUR|MOCK)"
_KEYBOARD_SEQUENCE_PATTERN = r"(?i)(?:abc|xyz)123|123(?:abc|xyz)"
_COMMON_PASSWORD_PATTERN = r"admin|bar|foo|guest|key|pass|pwd|root|secret|test|token|user|xxx"
_LEET_TABLE = str.maketrans("@4310$5", "aaeioss")

_REFERENCE_PATTERN = r"""(?x)
    [$\#%]\{[\w .] | \{\{ | \{[\w.]*\} | <[\w-]+> | <%= | %\(\w+\)s | \$\([A-Z_]+\)
    | ^\$\( | ^<.*>$ | ^\$\w+$ | ^%\w+%$
"""
_NON_CREDENTIAL_PATTERN = r"""(?x)
    \$(?:\d\w?|argon2\w*|apr1|pbkdf2[\w-]*|scrypt|[PHSy])\$         # password hashes
    | (?:pbkdf2|argon2|bcrypt|scrypt|sha\d|md5|crypt)\w*[$:] | \{[A-Za-z0-9-]{3,16}\}
    | (?:sha\d+|md5|h1|blake\w+)[:=-]                               # digests
    | ENC[\[(] | \$ANSIBLE | vault: | encrypted: | Ag[A-D][\w+/]{200} | AQICAH  # ciphertext
    | [a-z][\w+.-]*:// | (?:arn|urn|data): | [\w.+-]+@[a-z\d.-]+\.[a-z]{2,}$    # addresses
    | (?:[\w.~-]*/)*[\w.-]+\.[a-z]{2,4}$ | (?:.*/)?[a-z_.-]{4,}/(?:.*/)?[a-z_.-]{3,}(?:/|$)  # paths
    | [~.]{0,2}/[a-z]{3,}/
    | (?:pk|pub|pubkey|phc|(?:[a-z]+_)?(?:public|publishable))[_.-] # public keys
    | (?:test|live)_[0-9a-f]{27}$                                   # Paddle's, for browsers
    | age1 | AAAA[BC]3Nza | AAAAE2VjZHNh | RW[Q-T][\w+/]{53}$
    | MII[BC]IjAN | MIGfMA0 | MFkwEw | MHYwEA | MCowBQ
    | LS0tLS1CRUdJTi | MII..[DTjz]CC | 0x[0-9a-fA-F]{40}$           # certificates and addresses
    | iVBORw0K | /9j/[24] | R0lGOD | UklGR.{6}XRUJQ | d09G[RM]g | JVBERi0   # pictures, fonts, PDF
    | [A-Za-z]{3,}\d?(?:[_-][a-z]+)*(?:-[a-z0-9]{5,10}){1,2}$        # names with a generated suffix
    | __[a-z0-9]+_[A-Za-z]{3,}_                                     # sentinels
    | \w+(?:\.\w+)+[(\[] | \w+\(.*\)$                              # code
    | eyJ[\w-]+\.[a-z]+(?:\.|$)                                     # the outline of a JWT
    | \d{4}-\d\d-\d\dT | v?\d+\.\d+\.\d                             # times and versions
"""
_HEX_ID_PATTERN = r"(?:[\w-]*[_:-])?[0-9a-fA-F-]+_?(?::[a-z]+)*"
_NAMESPACED_ID_PATTERN = r"(?:[a-z_-]{3,}:)+[0-9a-f-]+(?::[a-z]+)*"
_UUID_PATTERN = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_WORD_PATTERN = r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])"
_NAME_PART_PATTERN = r"[A-Z][a-z]{2,}|(?<![A-Za-z0-9])[a-z]{3,}"
_EXAMPLE_HOSTS = ("example", "test", "invalid", "localhost", "local", "host", "domain", "foo")


def is_false_positive(candidate: SecretCandidate, path: str) -> bool:
    """Return whether `candidate` is a placeholder, a reference, a hash or an identifier."""
    value = (candidate.body or candidate.token)[:_SAMPLE_LENGTH]
    if candidate.is_heuristic and score_randomness(value) < SUSPICIOUS_BITS:
        return True
    if _is_placeholder(value) or is_public_value(candidate.token):
        return True
    if candidate.evidence is SecretEvidence.FORMAT:
        # Random uppercase text resembles words far more often than random mixed-case text does.
        return _is_mostly_words(value) and score_randomness(value) < (
            -4 if value.isupper() else len(value) / 2
        )
    if re.search(_REFERENCE_PATTERN, value):
        return True
    if candidate.evidence is SecretEvidence.LOGIN:
        return not _is_real_login(value, candidate.host)
    if re.match(_NON_CREDENTIAL_PATTERN, candidate.token[:_SAMPLE_LENGTH]):
        return True
    if decoded := _decode_base64(value):
        # Basic authentication and Kubernetes encode what they hold, placeholders included.
        inner = max(decoded.split(":"), key=score_randomness)
        return _is_placeholder(inner) or not _is_generated(inner)
    return not (_is_plausible(value, candidate.evidence, path) and _is_generated(value))


def _is_plausible(value: str, evidence: SecretEvidence, path: str) -> bool:
    """The weaker the `evidence`, the stricter the requirements on `value`."""
    if (evidence is SecretEvidence.HINT or re.search(_LOCK_FILE_PATTERN, path)) and re.fullmatch(
        _HEX_ID_PATTERN, value
    ):
        return False
    if evidence is SecretEvidence.VAGUE and re.fullmatch(_NAMESPACED_ID_PATTERN, value):
        return False
    min_length, min_sample_length = _MIN_LENGTHS[evidence]
    if not is_sample_path(path):
        return len(value) >= min_length
    if re.fullmatch(_UUID_PATTERN, value):
        return False
    mixed_case = not (value.isupper() or value.islower())
    return len(value) >= min_sample_length and (mixed_case or evidence is SecretEvidence.NAME)


def _is_placeholder(value: str) -> bool:
    lowered = value.lower()
    if re.search(_PLACEHOLDER_WORD_PATTERN, lowered) or re.search(_PLACEHOLDER_PART_PATTERN, value):
        return True
    return _is_repetitive(lowered)


def _is_repetitive(value: str) -> bool:
    """Return whether `value` is mostly a sequence or a repetition: abcd, a1b2c3, beefbeef."""
    codes = [ord(char) for char in value if char.isalnum()]
    for stride, min_ratio in ((1, 0.6), (2, 0.7)):
        steps = [abs(second - first) for first, second in zip(codes, codes[stride:], strict=False)]
        if sum(step <= 1 for step in steps) > min_ratio * len(steps):
            return True
    ngrams = [value[start : start + 4] for start in range(len(value) - 3)]
    return len(set(ngrams)) < 0.6 * len(ngrams)


def _is_generated(value: str) -> bool:
    return (
        len(value) >= 8
        and value.isascii()
        and score_randomness(value) >= max(SUSPICIOUS_BITS, len(value) / 3)
        and not re.search(_KEYBOARD_SEQUENCE_PATTERN, value)
        and not _is_mostly_words(value)
        and not _is_identifier(value)
        and not _contains_password_word(value)
    )


def _decode_leet(value: str) -> str:
    return value.lower().translate(_LEET_TABLE)


def _contains_password_word(value: str) -> bool:
    plain = _decode_leet(value)
    return "password" in plain or ("secret" in plain and len(value) <= 20)


def _is_mostly_words(value: str) -> bool:
    words = [word for word in re.findall(_WORD_PATTERN, value) if score_randomness(word) <= 0]
    return sum(map(len, words)) > 0.6 * sum(char.isalnum() for char in value)


def _is_identifier(value: str) -> bool:
    """Return whether `value` is a camel-case name, whose acronyms and digits appear random."""
    words = [word for word in re.findall(_NAME_PART_PATTERN, value) if score_randomness(word) <= 0]
    return value.isidentifier() and len(words) >= 3 and sum(map(len, words)) > len(value) / 2


def _is_real_login(escaped: str, host: str) -> bool:
    """For a `host` that may exist, a human-chosen password counts too."""
    password = unquote(escaped)
    labels = host.lower().split(".")
    if len(labels) < 2 or host.startswith(("127.", "0.")) or set(labels) & set(_EXAMPLE_HOSTS):
        return len(password) >= 12 and _is_generated(password)
    is_mixed = any(map(str.isdigit, password)) and any(map(str.isalpha, password))
    has_common_prefix = re.match(_COMMON_PASSWORD_PATTERN, password.lower())
    is_common = has_common_prefix or "password" in _decode_leet(password)
    return _is_generated(password) or (is_mixed and len(password) >= 6 and not is_common)


def _decode_base64(value: str) -> str:
    """Return the printable text that `value` encodes, or else ""."""
    try:
        plain = a2b_base64(value + "=" * (-len(value) % 4), strict_mode=True).decode()
    except ValueError:
        return ""
    plain = plain.removesuffix("\n")
    return plain if plain.isprintable() else ""
