"""awk, which only reads unless it edits in place, redirects its output or runs a command."""

import re

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN, Outcome, join_fragments
lazy from mokata_hooks.shell.commands.editors import build_partial_transform, edit_in_place
lazy from mokata_hooks.shell.escapes import decode_escapes

STRING_PATTERN = r'"(?>(?:\\.|[^"\\])*)"'
PRINT_PATTERN = (
    rf'\bprintf?\b((?>(?:{STRING_PATTERN}|\([^()]*\)|[^;}}>|"\n])*))'
    rf"(?:(>>?|\|)\s*({STRING_PATTERN}|\w*))?"
)


def simulate_awk(call: Call) -> Outcome:
    """Simulate awk's redirects and in-place edits."""
    options = Options(call.args, "-F -v -f --file -i --include -e --source", stop=True)
    sources = [call.read(name) for name in options.get_all("-f --file")]
    sources += options.get_all("-e --source")
    program = "\n".join(sources or options.operands[:1])
    operands = options.operands if sources else options.operands[1:]
    names = [name for name in operands if "=" not in name]
    if UNKNOWN in program or "system" in program or "getline" in program:
        call.findings.mark_opaque()
    if ">" in program or "|" in program:
        _simulate_redirects(
            call,
            program,
            dict(assignment.partition("=")[::2] for assignment in options.get_all("-v")),
        )
    if "inplace" in options.get_all("-i --include"):
        edit_in_place(call, names, build_partial_transform([_estimate_output(program)]))
    if not options.pairs and not names:
        return Outcome(None, lambda: _print_column(call, program))
    return Outcome(None, lambda: _estimate_output(program))


def _print_column(call: Call, program: str) -> str:
    """Model `{print $2}`, the usual way to extract file names from a program's output."""
    match = re.fullmatch(r"\{ ?print \$([1-9]|NF) ?\}", program)
    if not match or UNKNOWN in (text := call.stdin.read()):
        return _estimate_output(program)
    index = -1 if match[1] == "NF" else int(match[1]) - 1
    return "".join("".join(line.split()[index:][:1]) + "\n" for line in text.splitlines())


def _extract_literals(source: str) -> list[str]:
    return [decode_escapes(text[1:-1]) for text in re.findall(STRING_PATTERN, source)]


def _estimate_output(program: str) -> str:
    sources = [match[0] for match in re.findall(PRINT_PATTERN, program)]
    sources += re.findall(rf"sub\([^,]{{0,200}},\s*({STRING_PATTERN})", program)
    return UNKNOWN + join_fragments(*_extract_literals(" ".join(sources)))


def _simulate_redirects(call: Call, program: str, variables: dict[str, str]) -> None:
    for arguments, operator, target in re.findall(PRINT_PATTERN, program):
        if not operator:
            continue
        name = (_extract_literals(target) or [variables.get(target, UNKNOWN)])[0]
        if operator == "|":
            call.findings.mark_opaque()
        else:
            call.files.edit(call.resolve_path(name), tuple(_extract_literals(arguments)))
