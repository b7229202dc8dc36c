"""Detectors for credentials of no known format, which only their context identifies."""

import re
from collections.abc import Iterator

from mokata.secrets.candidates import HEURISTIC_KIND, SecretCandidate, SecretEvidence
from mokata.secrets.names import classify_secret_name, contains_credential_stem

_MAX_NAME_LENGTH = 80
_NAME_PATTERN = r"[\w.-]++"
# What may stand between a name and its value. Every repeat is bounded, so that time stays linear.
_SEPARATOR_PATTERN = r"""(?x)
    (?P<closed>\\?["'`])? [\])*]{0,2}
    (?:
        # A name and a value in neighbouring fields: Kubernetes, XML, Terraform, plists, commands.
        (?: ,?\s{1,40} | \s?\{ (?:\s{1,16}(?:type|description|sensitive)\b.{0,100}){0,3} \s{1,16} )
            ["']?(?:[Vv]alue|default)["']? [ ]{0,16}[:=]
        | (?P<element> > | </key>\s{0,40}<string> )
        | [ ]--(?:body|value)[ =]
        # A declaration with a type.
        | (?: :?[ ](?:&'static[ ])?[\w&.\[\]<>?]{1,32}[ ] | :[ ]?str(?:ing)? | \[\d{0,4}\][ ]? ) =
        # An assignment, a comparison, a fallback or a sentence.
        | [ \t]{0,40} (?: :[=-]? | => | [?!]?={1,3} | \|\|=? | \?\?=? | <- | (?:or|is|to):?[ ] )
        | (?P<argument>[,(])
        | (?P<space>(?=[ \t]))
    )
    (?: [ ]?[|>][+-]?(?=\r?\n) | [ ]?[(\[\\](?=\s) )? \s{0,60}
    (?: (?:new[ ])?[\w.:\[\]]{1,32}[(\[]\s{0,40}(?=b?["']) | \[(?=["']) | <!\[CDATA\[ )?
    (?: [bru@]? (?P<quote>\\?["'`]{1,3}) )?
    (?: (?:[Bb]earer|Basic|[Tt]oken|Bot|Api-?Key|SSWS)[ ] )?
"""
_WORD_PATTERN = r"""[^\s"'`\\]++"""
_ELEMENT_TEXT_PATTERN = r"[^\s<\]]++"
# In source code and in query strings, punctuation ends a value that has no quotes.
_UNQUOTED_VALUE_PATTERN = r"[\w+/~%.-]++=*+(?![(\[])"
_SOURCE_FILE_PATTERN = (
    r"\.(?:[ch]|cc|cpp|cs|css|go|html?|java|[cm]?[jt]sx?|kt|map|php|py|r[bs]|swift|vue)$"
)

# A prefix that says what the token is, in the manner of many vendors: acme_live_..., acme_sk_...
_SECRET_LABELS = ("live", "sk", "secret", "pat")
_LABELS = (*_SECRET_LABELS, "prod", "api", "key", "token", "tkn")
_LABELED_TOKEN_PATTERN = rf"""(?x)
    (?<![\w-]) (?:[a-z]{{1,12}}[_-])? ({"|".join(_LABELS)}) [_-] ([A-Za-z0-9]{{24,}}+) (?![\w.-])
"""
# Inside a resource's name, or in the settings of a widget that every visitor's browser is sent.
_PUBLIC_CONTEXT_PATTERN = r"\b[au]rn:[\w:.-]*$|docsearch\(\{[^})]*$|data-cf-beacon=[^}>]*$"
_LOOKUP_VERBS = ("get", "has", "find", "fetch", "load", "read", "delete", "remove", "describe")
_CLIENT_ARGUMENT_PATTERN = r"""Client\(\s{0,40}["']([^\s"'\\:,;]{24,}+)["']"""


def iter_named_values(text: str, path: str) -> Iterator[SecretCandidate]:
    """Yield the values that follow a name such as `api_key`, in any syntax."""
    if not contains_credential_stem(text):
        return
    in_source = bool(re.search(_SOURCE_FILE_PATTERN, path.lower()))
    consumed_end = 0
    for name in re.finditer(_NAME_PATTERN, text, re.ASCII):
        if name.start() >= consumed_end and (candidate := _match_value(name, in_source)):
            yield candidate
            # A value may hold another name, but reading a long one twice would not be linear.
            if len(candidate.token) > _MAX_NAME_LENGTH:
                consumed_end = candidate.end


def iter_unnamed_values(text: str) -> Iterator[SecretCandidate]:
    """Yield the tokens of vendors that the format tables do not list."""
    if any(f"{label}_" in text or f"{label}-" in text for label in _LABELS):
        for match in re.finditer(_LABELED_TOKEN_PATTERN, text):
            evidence = SecretEvidence.VAGUE if match[1] in _SECRET_LABELS else SecretEvidence.HINT
            yield SecretCandidate(HEURISTIC_KIND, evidence, *match.span(), match[0], match[2])
    if "Client(" in text:
        for match in re.finditer(_CLIENT_ARGUMENT_PATTERN, text):
            yield SecretCandidate(HEURISTIC_KIND, SecretEvidence.HINT, *match.span(1), match[1])


def _match_value(name: re.Match[str], in_source: bool) -> SecretCandidate | None:
    evidence = classify_secret_name(name[0]) if len(name[0]) <= _MAX_NAME_LENGTH else None
    separator = evidence and re.compile(_SEPARATOR_PATTERN).match(name.string, name.end())
    if not (evidence and separator and _is_assignment(name, separator)):
        return None
    pattern = re.compile(_choose_value_pattern(name, separator, in_source))
    value = pattern.match(name.string, separator.end())
    if not value:
        return None
    token = value[0] if separator["quote"] or value[0].endswith("...") else value[0].rstrip(".,;}")
    if _is_prose(name, separator):
        evidence = SecretEvidence.HINT
    span = value.start(), value.start() + len(token)
    return SecretCandidate(HEURISTIC_KIND, evidence, *span, token, name=name[0])


def _is_assignment(name: re.Match[str], separator: re.Match[str]) -> bool:
    if separator["argument"] == ",":
        # In `setenv("API_KEY", "...")` the name is quoted. A variable names no other argument.
        return bool(separator["closed"] and separator["quote"])
    if separator["argument"]:
        # The argument of a lookup is the name of a credential, not its value.
        is_lookup = name[0].rpartition(".")[2].lower().startswith(_LOOKUP_VERBS)
        return bool(separator["quote"]) and not is_lookup
    if ")" in separator[0] and "=>" in separator[0]:
        return False  # What a call returns is not its last argument.
    if name[0] == "pwd" and "zoom." in _get_preceding_text(name, _MAX_NAME_LENGTH):
        return False  # A meeting link is made to be shared.
    if re.search(_PUBLIC_CONTEXT_PATTERN, _get_preceding_text(name, _MAX_NAME_LENGTH)):
        return False
    # The end of a path or of a test id is no name: `registry/auth:TAG`, `"a.py::test_key": HASH`.
    before = _get_preceding_text(name, 2)
    ends_path = before == "::" or (before.endswith("/") and before[0].isalnum())
    return not ends_path or "=" in separator[0] or bool(separator["argument"])


def _choose_value_pattern(name: re.Match[str], separator: re.Match[str], in_source: bool) -> str:
    if separator["quote"]:
        return rf"[^\s\\{separator['quote'][-1]}]++"
    if separator["element"]:
        return _ELEMENT_TEXT_PATTERN
    in_list = _get_preceding_text(name, 1) in ("?", "&", ";", "(", ",")
    return _UNQUOTED_VALUE_PATTERN if in_source or in_list else _WORD_PATTERN


def _is_prose(name: re.Match[str], separator: re.Match[str]) -> bool:
    """Return whether only a space joins a plain word and the value: `git diff auth 3f2a9c1d`."""
    if separator["space"] is None or separator["quote"]:
        return False
    word = name[0]
    is_setting = word.startswith("-") or "_" in word or word.isupper() or word.lower() == "bearer"
    in_netrc = word == "password" and "login " in _get_preceding_text(name, _MAX_NAME_LENGTH)
    return not (is_setting or in_netrc or word == "requirepass")


def _get_preceding_text(name: re.Match[str], length: int) -> str:
    return name.string[max(0, name.start() - length) : name.start()]
