"""The secret guard: the scanner's findings, less those that a person has ignored."""

from mokata.errors import InvalidInputError, RefusedError
from mokata.project import STATE_DIRECTORY, Project
from mokata.secrets.scanner import SecretFinding, scan_added_text
from mokata.storage.documents import read_committed
from mokata.text import quote_argument
lazy from mokata.secrets.ignores import parse_ignores, remove_ignored_findings

SECRET_GUARD = "secret-guard"
SECRET_IGNORES_PATH = f"{STATE_DIRECTORY}/secret-ignores.json"


def find_secret(
    project: Project | None, path: str, before: str, after: str, *, thorough: bool = False
) -> RefusedError | None:
    """Refuse text that adds a secret to a file. `path` is empty for a command's own text."""
    findings = scan_added_text(before, after, path, thorough=thorough)
    if findings and project:
        findings = _remove_ignored(project, path, findings)
    if not findings:
        return None
    finding = findings[0]
    location = f"{path} line {finding.line}" if path else "The command"
    fix = "Take it out, and read it from an environment variable or a secret store instead."
    if finding.ignorable and project and path:
        fix += (
            f" If it is no secret, a person can run: mokata secret ignore --hash {finding.digest}"
            f' --file {quote_argument(path)} --reason "<why>"'
        )
    return RefusedError(
        SECRET_GUARD, f"{location} holds what looks like a secret ({finding.kind}).", fix
    )


def refuse_secrets(project: Project, path: str, text: str) -> None:
    """Raise if `text`, which is exported or stored outside the WriteGate, has a secret."""
    if refusal := find_secret(project, path, "", text, thorough=True):
        raise refusal


def _remove_ignored(
    project: Project, path: str, findings: tuple[SecretFinding, ...]
) -> tuple[SecretFinding, ...]:
    try:
        text = read_committed(project.get_path(SECRET_IGNORES_PATH), SECRET_IGNORES_PATH)
        return tuple(remove_ignored_findings(findings, path, parse_ignores(text) if text else ()))
    except InvalidInputError:
        return findings  # an invalid list ignores nothing, and `doctor` reports it
