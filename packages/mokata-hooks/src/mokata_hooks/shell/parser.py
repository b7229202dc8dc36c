"""Parse a command line that is more than plain words."""

lazy from collections.abc import Callable

from mokata_hooks.shell import simple_parser
from mokata_hooks.shell.budget import LimitExceededError
from mokata_hooks.shell.context import Findings
from mokata_hooks.shell.state import MAX_TEXT_LENGTH
from mokata_hooks.shell.syntax import Command, Pipeline, Script
lazy from mokata_hooks.shell import bash, fallback_parser
lazy from mokata_hooks.shell.heredocs import extract_heredocs

type Parser = Callable[[str, list[str], Findings], tuple[Script | None, list[str]]]
"""Returns the script, or None and the names of the heredocs that are not redirects."""

MAX_ATTEMPTS = 12
MAX_SOURCE_LENGTH = 30_000
"""Without heredocs. The grammar's error recovery is slow on long input, and has no timeout."""


def parse_script(text: str, findings: Findings) -> Script:
    """Parse `text` with the bash grammar, or with the fallback parser if that fails."""
    if len(text) > MAX_TEXT_LENGTH:
        raise LimitExceededError(f"it is longer than {MAX_TEXT_LENGTH} characters")
    if "<<" not in text:
        return _parse_strictly(text, [], findings)[0] or _parse_leniently(text, [], findings)[0]
    # First only the heredocs that are closed, then all.
    script = (
        _parse_with_heredocs(text, findings, _parse_strictly, allows_unclosed=False)
        or _parse_with_heredocs(text, findings, _parse_strictly, allows_unclosed=True)
        or _parse_with_heredocs(text, findings, _parse_leniently, allows_unclosed=False)
    )
    if script is None:
        raise LimitExceededError(f"more than {MAX_ATTEMPTS} quoted `<<` look like heredocs")
    return script


def _parse_with_heredocs(
    text: str, findings: Findings, parser: Parser, allows_unclosed: bool
) -> Script | None:
    ignored: set[int] = set()
    for _ in range(MAX_ATTEMPTS):
        stripped_text, heredocs = extract_heredocs(
            text, findings.budget, len(findings.heredocs), ignored, allows_unclosed
        )
        script, non_redirects = parser(
            stripped_text, [heredoc.name for heredoc in heredocs], findings
        )
        if not non_redirects:
            findings.heredocs.update({heredoc.name: heredoc for heredoc in heredocs if script})
            return script
        ignored.add(
            next(heredoc.position for heredoc in heredocs if heredoc.name == non_redirects[0])
        )
    return None


def _parse_strictly(
    text: str, heredocs: list[str], _findings: Findings
) -> tuple[Script | None, list[str]]:
    script = simple_parser.parse_simple_script(text) if heredocs else None
    if script is not None and _collect_redirect_targets(script).issuperset(heredocs):
        return script, []
    if len(text) > MAX_SOURCE_LENGTH:
        return None, []
    return bash.parse_with_grammar(text, heredocs)


def _parse_leniently(
    text: str, heredocs: list[str], findings: Findings
) -> tuple[Script, list[str]]:
    def parse_statement(source: str) -> Script | None:
        return simple_parser.parse_simple_script(source) or _parse_strictly(source, [], findings)[0]

    tokens = fallback_parser.tokenize_script(text, findings)
    # A heredoc may also be inside a command substitution, which is one token.
    substitutions = " ".join(token for token in tokens if "$(" in token or "`" in token)
    token_set = set(tokens)
    non_redirects = [
        name for name in heredocs if name not in token_set and name not in substitutions
    ]
    return fallback_parser.parse_tokens_leniently(
        [] if non_redirects else tokens, parse_statement, findings
    ), non_redirects


def _collect_redirect_targets(script: Script) -> set[str]:
    """The targets of redirects, those of `git commit -m "$(cat <<EOF ...)"` included."""
    targets = set()
    for command in _list_commands(script):
        targets |= {redirect.target for redirect in command.redirects}
        for word in command.words:
            if (
                word.startswith('"$(')
                and word.endswith(')"')
                and (inner := simple_parser.parse_simple_script(word[3:-2]))
            ):
                targets |= _collect_redirect_targets(inner)
    return targets


def _list_commands(script: Script) -> list[Command]:
    return [
        stage
        for _, step in script.steps
        for stage in (step.stages if isinstance(step, Pipeline) else (step,))
        if isinstance(stage, Command)
    ]
