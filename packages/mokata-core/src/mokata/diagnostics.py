"""The result of one check of `mokata doctor`."""

from enum import StrEnum

from mokata.records import Record


class DiagnosticLevel(StrEnum):
    OK = "ok"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class Diagnostic(Record):
    level: DiagnosticLevel
    subject: str
    message: str
    fix: str = ""
