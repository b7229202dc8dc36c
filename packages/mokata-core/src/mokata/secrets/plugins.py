"""The plugins of detect-secrets as one more detector.

Only their patterns are used. Their scan would obey inline allow-list comments, and can send a
finding to its vendor for verification. mokata's filter replaces theirs.
"""

import re
from collections.abc import Iterator
from functools import cache
lazy import logging
lazy import warnings

from mokata.errors import MokataError
from mokata.secrets.candidates import SecretCandidate, SecretEvidence
from mokata.secrets.formats import is_standalone_token

# These report what is no credential: an address, an account id, a key's header, an unsigned token.
# The built-in detectors find the credentials among their matches.
_EXCLUDED_PLUGINS = (
    "IPPublicDetector",
    "TwilioKeyDetector",
    "PrivateKeyDetector",
    "JwtTokenDetector",
)
# Some patterns take quadratic time, so they see long lines in overlapping chunks.
_CHUNK_LENGTH, _CHUNK_STEP = 512, 256
_MAX_PREFIX_LENGTH = 6
_PLUGIN_MODULE_PREFIX = "detect_secrets.plugins."
# Importing the plugins takes longer than a whole command, and most suspect words are only hashes
# and ids. Every match of every plugin contains one of these, which a test verifies.
PLUGIN_TRIGGER_PATTERN = r"""(?ix)
    (?: key | pwd? | pass | password | token ) \W+ [\w-]{24} | aws | accountkey= | _authtoken=
    | (?: a3t | abia | acca | akia | asia | akc | ap[\da-f] ) [a-z0-9]{8}
    | :// [^/\s]* @ | hooks\.slack | api.softlayer
    | gh[pousr]_ | gl[a-z]{2,5}- [\w-]{20} | gr1348941 | -us\d | t3blbkfj | pypi-ag | sg\. | xox.-
    | sq0csp- | k_live_ | \d{8}: [\w-]{35} | \. [\w-]{6} \. [\w-]{27}
"""


def iter_plugin_matches(text: str, words: set[str]) -> Iterator[SecretCandidate]:
    """Yield the plugins' matches, as heuristic candidates, in lines with one of `words`."""
    for offset, chunk in _iter_chunks(text, words):
        is_triggered = re.search(PLUGIN_TRIGGER_PATTERN, chunk)
        for kind, pattern in load_plugin_patterns() if is_triggered else ():
            for match in pattern.finditer(chunk):
                start, end = (offset + index for index in _find_token_span(match))
                if is_standalone_token(text, start, end):
                    yield SecretCandidate(kind, SecretEvidence.NAME, start, end, text[start:end])


def _iter_chunks(text: str, words: set[str]) -> Iterator[tuple[int, str]]:
    for line in re.finditer(r"[^\r\n]+", text):
        if not words.isdisjoint(line[0].split()):
            for start in range(0, max(1, len(line[0]) - _CHUNK_STEP), _CHUNK_STEP):
                yield line.start() + start, line[0][start : start + _CHUNK_LENGTH]


def _find_token_span(match: re.Match[str]) -> tuple[int, int]:
    """Some patterns capture the token, some a prefix, and some take in the quotes around it."""
    groups = [match.span(group) for group in range(1, match.re.groups + 1)]
    start, end = max(groups, key=lambda span: span[1] - span[0], default=(0, 0))
    # Much of the match follows a prefix. Only an `@` follows the password of a URL, however short.
    if end - start > _MAX_PREFIX_LENGTH or end == match.end() - 1:
        return start, end
    token = match[0].strip(' \t"=:')
    start = match.start() + match[0].index(token)
    return start, start + len(token)


@cache
def load_plugin_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Return (kind, pattern) pairs. The built-in heuristics replace keyword and entropy plugins."""
    return [
        (kind.lower().replace(" ", "-"), pattern)
        for kind, plugin in sorted(_load_plugins().items())
        if plugin.__name__ not in _EXCLUDED_PLUGINS
        for pattern in getattr(plugin, "denylist", ())
    ]


def _load_plugins() -> dict[str, type]:
    original_handler = warnings.showwarning
    try:
        from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    except ImportError:
        raise MokataError(
            "A thorough secret scan needs detect-secrets, which is not installed.",
            "Install it beside mokata: `pip install detect-secrets`.",
        ) from None
    # Importing it sends the whole program's warnings to a log that nobody has set up.
    if warnings.showwarning is not original_handler:
        logging.captureWarnings(False)
    # It also lists the custom plugins of whatever else in this process has configured it.
    plugins: dict[str, type] = get_mapping_from_secret_type_to_class()
    return {
        kind: plugin
        for kind, plugin in plugins.items()
        if plugin.__module__.startswith(_PLUGIN_MODULE_PREFIX)
    }
