"""Findings as workflow commands, which GitHub shows beside the lines of a pull request."""

from collections.abc import Iterator

from mokata.text import collapse_whitespace, escape_control_characters
from mokata.verification.ci import CiReport, CiVerdict
from mokata.verification.proof import FindingLevel

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def iter_annotations(report: CiReport, *, fail_on_block: bool) -> Iterator[str]:
    """Yield one workflow command for each finding in `report`, and one for a check error."""
    block_level = "error" if fail_on_block else "warning"
    if report.verdict is CiVerdict.ERROR:
        yield format_workflow_command(block_level, report.summary, title="mokata could not check")
    for finding in report.findings:
        yield format_workflow_command(
            block_level if finding.level is FindingLevel.BLOCK else "notice",
            f"{finding.message} {finding.step}",
            title=f"mokata: {finding.check}",
            file=finding.path and report.directory + finding.path,
            line=str(finding.line or ""),
        )


def format_workflow_command(name: str, message: str, **properties: str) -> str:
    """Format a GitHub workflow command, escaping `message` and omitting empty `properties`."""
    pairs = (
        f"{key}={text.translate(_PROPERTY_ESCAPES)}" for key, text in properties.items() if text
    )
    return escape_control_characters(
        f"::{name} {','.join(pairs)}::{collapse_whitespace(message).translate(_MESSAGE_ESCAPES)}"
    )
