"""The candidates that detectors pass to the false-positive filter."""

from enum import StrEnum

from mokata.records import Record

HEURISTIC_KIND = "high-entropy-token"


class SecretEvidence(StrEnum):
    """Why a detector selected a string, which decides how random the string must be."""

    FORMAT = "format"  # it has a documented credential format
    LOGIN = "login"  # it is the password in a URL or a connection string
    PASSWORD = "password"  # its name calls it a password, so it may be short
    NAME = "name"  # its name calls it a credential: `api_key`, `client_secret`
    VAGUE = "vague"  # its name calls it some key or token
    HINT = "hint"  # its surroundings suit a credential, and an id as well


class SecretCandidate(Record):
    kind: str
    evidence: SecretEvidence
    start: int
    end: int
    token: str
    # The generated part, where the token also has fixed parts such as a vendor's prefix.
    body: str = ""
    host: str = ""
    name: str = ""

    @property
    def is_heuristic(self) -> bool:
        return self.evidence not in (SecretEvidence.FORMAT, SecretEvidence.LOGIN)
