"""Detectors for passwords in URLs, connection strings and command lines."""

import re
from collections.abc import Iterator

from mokata.secrets.candidates import HEURISTIC_KIND, SecretCandidate, SecretEvidence

# People paste passwords into URLs unescaped, so the password runs to the last "@" before the host.
_URL_PATTERN = r"""(?x)
    :// [^\s:/?#"'`]{0,128}+
    : (?! \d{1,5} [,?\#] )  # a port
    ( [^\s/"'`@]{0,256}+ (?: @[^\s/"'`@;,]{0,64}+ ){0,4} )
    @ ( [\w.${<\[-]{1,128} )
"""
_BARE_USER_PATTERN = r"://([\w-]{20,128}+)(?::(?:x-oauth-basic)?)?@([\w.-]{1,128})"
# These hosts put a public project key where the user belongs.
_PUBLIC_KEY_HOSTS = ("sentry", "glitchtip")

_PASSWORD_SETTING_PATTERN = r"""(?i)\b(?:password|pwd)=([^\s;"'`]{4,256}+)"""
_SERVER_PATTERN = (
    r"(?i)\b(?:server|host|data source)=(?:tcp:)?([\w.(\\-]+)|jdbc:[\w:]{1,24}//([\w.-]+)"
)
_MAX_SERVER_DISTANCE = 200

_AZURE_KEY_PATTERN = r"(?:AccountKey|SharedAccessKey|;AccessKey|;Secret)=([A-Za-z0-9+/]{40,}=*)"
_AZURE_SIGNATURE_PATTERN = r"[?&;]sig=([A-Za-z0-9%+/]{42,}=?)"

_ARGUMENT = r"""["']?([^\s"'`]{8,})"""
_STRING = r"""["']([^\s"']{8,})"""
_SKIP_ARG = r"[^,()\n]{1,160},\s{0,24}"
_SAME_COMMAND = r"(?:[^\n|;]|\\\n){0,160}?"
# A literal that the text must hold, and a pattern whose group is a password with no name beside it.
_POSITIONAL_PATTERNS = (
    ("mysql", rf"mysql{_SAME_COMMAND}\s-p{_ARGUMENT}"),
    ("mariadb", rf"mariadb{_SAME_COMMAND}\s-p{_ARGUMENT}"),
    ("mongo", rf"mongo{_SAME_COMMAND}\s-p ?{_ARGUMENT}"),
    ("sshpass", rf"sshpass -p ?{_ARGUMENT}"),
    ("login ", rf"login(?= ){_SAME_COMMAND}\s-p[ =]{_ARGUMENT}"),
    ("redis-cli", rf"redis-cli{_SAME_COMMAND}\s-a {_ARGUMENT}"),
    ("sqlcmd", rf"sqlcmd{_SAME_COMMAND}\s-P ?{_ARGUMENT}"),
    ("ldap", rf"ldap{_SAME_COMMAND}\s-w {_ARGUMENT}"),
    ("curl", rf"""\s(?:-u ?|--user[ =])["']?[^\s:"']{{0,64}}:{_ARGUMENT}"""),
    ("--password-stdin", rf"""echo (?:-n )?{_ARGUMENT}(?=["']? ?\|.{{0,160}}--password-stdin)"""),
    ("IDENTIFIED ", rf"IDENTIFIED (?:WITH \w{{1,32}} )?BY {_ARGUMENT}"),
    (".login(", rf"\.login\({_SKIP_ARG}{_STRING}"),
    ("getConnection(", rf"getConnection\({_SKIP_ARG}{_SKIP_ARG}{_STRING}"),
    ("@tcp(", r"\w:([^\s:\"'`]{8,128})@tcp\("),
    ("@", r"://[\w.-]{0,64}:(?!\d{1,5}/)([A-Za-z0-9+/]{16,128}={0,2})@"),
    ("jwt.", rf"jwt\.(?:encode|decode|sign|verify)\({_SKIP_ARG}{_STRING}"),
    (":5432:", r"(?m)^[\w.*-]{1,128}:5432:[\w*-]{1,64}:[\w*-]{1,64}:(\S{8,})"),
    ("auth=", rf"auth=\({_SKIP_ARG}{_STRING}"),
    ("Auth(", rf"Auth\({_SKIP_ARG}{_STRING}"),
)


def iter_url_passwords(text: str) -> Iterator[SecretCandidate]:
    """Yield the passwords and tokens in the userinfo part of URLs."""
    if "://" not in text or "@" not in text:
        return
    for match in re.finditer(_URL_PATTERN, text):
        yield SecretCandidate(
            "url-password", SecretEvidence.LOGIN, *match.span(1), match[1], host=match[2]
        )
    for match in re.finditer(_BARE_USER_PATTERN, text):
        if not any(name in match[2] for name in _PUBLIC_KEY_HOSTS):
            yield SecretCandidate(HEURISTIC_KIND, SecretEvidence.VAGUE, *match.span(1), match[1])


def iter_connection_string_secrets(text: str) -> Iterator[SecretCandidate]:
    """Yield database passwords, and Azure keys and signatures."""
    lowered = text.lower()
    if "password=" in lowered or "pwd=" in lowered:
        yield from _iter_database_passwords(text)
    if "Key=" in text or ";Secret=" in text:
        for match in re.finditer(_AZURE_KEY_PATTERN, text):
            yield SecretCandidate("azure-key", SecretEvidence.FORMAT, *match.span(1), match[1])
    if "sig=" in text and "sv=20" in text:
        for match in re.finditer(_AZURE_SIGNATURE_PATTERN, text):
            yield SecretCandidate(
                "azure-signature", SecretEvidence.FORMAT, *match.span(1), match[1]
            )


def iter_command_passwords(text: str) -> Iterator[SecretCandidate]:
    """Yield the passwords that are passed as arguments to known commands and functions."""
    for literal, pattern in _POSITIONAL_PATTERNS:
        if literal in text:
            for match in re.finditer(pattern, text):
                yield SecretCandidate(
                    HEURISTIC_KIND, SecretEvidence.PASSWORD, *match.span(1), match[1]
                )


def _iter_database_passwords(text: str) -> Iterator[SecretCandidate]:
    for match in re.finditer(_PASSWORD_SETTING_PATTERN, text):
        start, end = match.span()
        before = text[max(0, start - _MAX_SERVER_DISTANCE) : start].rpartition("\n")[2]
        after = text[end : end + _MAX_SERVER_DISTANCE].partition("\n")[0]
        # Keyword arguments look the same, but commas separate them.
        in_list = before.rstrip().endswith((";", "&", "?")) or after.startswith(";")
        if in_list and (server := re.search(_SERVER_PATTERN, f"{before} {after}")):
            token = match[1].partition("&")[0] if before.endswith(("&", "?")) else match[1]
            span = match.start(1), match.start(1) + len(token)
            yield SecretCandidate(
                "connection-string", SecretEvidence.LOGIN, *span, token, host=server[1] or server[2]
            )
