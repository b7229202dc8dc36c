"""Classifies connection errors, with messages that contain no part of the DSN."""

import re

import psycopg
from psycopg import errors

from mokata.records import Record
from mokata.team import ConnectionErrorKind

_ADDRESS_HINT = "Check its host and port, your network, and that the server runs."
# libpq gives no error code for a failed connection. Its messages quote the DSN, so none is shown.
_NO_DATABASE = (
    ConnectionErrorKind.DSN,
    "there is no such database",
    "Create it, or correct its name.",
)
_LOGIN_REFUSED = (
    ConnectionErrorKind.AUTH,
    "the server refused the login",
    "Check its user and password.",
)
_CONNECT_ERROR_RULES = (
    (r"database .*does not exist|no such database", *_NO_DATABASE),
    (r"password|authentication|role |pg_hba|denied for database|user not found", *_LOGIN_REFUSED),
    (r"too many|connection slots|max_client_conn", ConnectionErrorKind.SERVER,
     "it has no free connection", "Try again later."),
    (r"starting up|shutting down|recovery|not yet accepting", ConnectionErrorKind.NETWORK,
     "the server is starting or stopping", "Try again in a moment."),
    (r"invalid .*(value|option|port)", ConnectionErrorKind.DSN,
     "an option has an invalid value", "Correct it."),
    (r"SSL|certificate", ConnectionErrorKind.NETWORK, "TLS could not be set up",
     "Check its `sslmode` and certificates."),
    (r"resolve|translate host", ConnectionErrorKind.NETWORK,
     "its host name is unknown", _ADDRESS_HINT),
)  # fmt: skip
# libpq puts two spaces after the severity of a server's message, in any language.
_SERVER_MESSAGE_PATTERN = r"[^\s:]: {2}(.+)"
_QUOTE_PATTERN = '["«»“”]|<<|>>'


class ErrorDiagnosis(Record):
    kind: ConnectionErrorKind
    cause: str
    fix: str


def diagnose_connect_timeout(seconds: float) -> ErrorDiagnosis:
    """Describe a connection attempt that timed out after `seconds`."""
    fix = f"{_ADDRESS_HINT} For a slow server, add `connect_timeout=10` to the DSN."
    return ErrorDiagnosis(ConnectionErrorKind.NETWORK, f"there was no answer in {seconds:g} s", fix)


def diagnose_connect_error(error: Exception) -> ErrorDiagnosis:
    """Classify a failed connection attempt by libpq's message."""
    # quoted names must not match a pattern
    message = re.sub(r'"[^"]*"|\'[^\']*\'', "", str(error))
    for pattern, kind, cause, fix in _CONNECT_ERROR_RULES:
        if re.search(pattern, message):
            return ErrorDiagnosis(kind, cause, fix)
    return _diagnose_localized_error(error)


def _diagnose_localized_error(error: Exception) -> ErrorDiagnosis:
    """Classify a translated message by whether it quotes the user or the database name."""
    match, pgconn = re.search(_SERVER_MESSAGE_PATTERN, str(error)), getattr(error, "pgconn", None)
    if not (match and pgconn):
        return ErrorDiagnosis(
            ConnectionErrorKind.NETWORK, "the connection was refused or dropped", _ADDRESS_HINT
        )
    quoted = {name.strip() for name in re.split(_QUOTE_PATTERN, match[1])}
    if pgconn.user.decode(errors="replace") in quoted:
        return ErrorDiagnosis(*_LOGIN_REFUSED)
    if pgconn.db.decode(errors="replace") in quoted:
        return ErrorDiagnosis(*_NO_DATABASE)
    return ErrorDiagnosis(
        ConnectionErrorKind.SERVER, "the server rejected the connection", "Its log says why."
    )


def diagnose_statement_error(error: psycopg.Error) -> ErrorDiagnosis:
    """Classify a failed statement by its error class."""
    match error:
        case errors.InsufficientPrivilege():
            kind = ConnectionErrorKind.AUTH
            cause = "its role lacks a privilege, or the grants exclude it"
            fix = "`team init` needs the tables' owner; `mokata doctor` lists what others need."
        case errors.UndefinedTable() | errors.UndefinedColumn():
            kind, cause = ConnectionErrorKind.SCHEMA, "a table or column is missing"
            fix = "The database's owner runs `mokata team init`."
        case errors.LockNotAvailable():
            kind = ConnectionErrorKind.SERVER
            cause = "another client holds a lock"
            fix = "Try again."
        case errors.ConnectionTimeout():
            kind = ConnectionErrorKind.NETWORK
            cause = "the server stopped answering"
            fix = "Try again."
        case psycopg.OperationalError() if (error.sqlstate or "08").startswith(("08", "57P")):
            kind, cause, fix = ConnectionErrorKind.NETWORK, "the connection was lost", "Try again."
        case _:
            kind, cause = ConnectionErrorKind.SERVER, f"the server answered {type(error).__name__}"
            fix = "Its log says more."
    return ErrorDiagnosis(kind, cause, fix)
