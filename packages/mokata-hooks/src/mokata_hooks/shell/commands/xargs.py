"""xargs, and the batches of commands that it and `find -exec` run."""

from itertools import repeat
lazy import shlex

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, parse_int
from mokata_hooks.shell.programs import READ_ONLY_PROGRAMS
from mokata_hooks.shell.state import BULK_FILE_COUNT, UNKNOWN, JumpSignal, Outcome, Stream


def simulate_xargs(call: Call) -> Outcome:
    """Simulate `xargs`. A read-only command runs only if its output is read."""
    value_options = "-I -n -L -P -d -a -s -E -J --max-args --max-procs --delimiter --arg-file"
    options = Options(call.args, value_options, attached="-i", stop=True)
    template = options.operands or ["echo"]
    placeholder = options.get("-I -J -i --replace") or ("{}" if options.has("-i --replace") else "")

    def run_batches() -> str:
        text = call.read(options.get("-a --arg-file", "-"))
        splits_lines = bool(placeholder) or options.has("-0 --null -d --delimiter -L")
        items = list(filter(None, text.split("\n"))) if splits_lines else _split_items(text)
        if placeholder:
            return run_commands(
                call, [[arg.replace(placeholder, item) for arg in template] for item in items]
            )
        if not items:
            return "" if options.has("-r --no-run-if-empty") else run_commands(call, [template])
        size = max(parse_int(options.get("-n --max-args -L")) or len(items), 1)
        batches = (items[index : index + size] for index in range(0, len(items), size))
        return run_commands(call, [template + batch for batch in batches])

    if template[0] in READ_ONLY_PROGRAMS:
        return Outcome(None, run_batches)
    call.findings.has_unmodeled_effects = True
    return Outcome(None, run_batches())


def _split_items(text: str) -> list[str]:
    try:
        return shlex.split(text) if "'" in text or '"' in text else text.split()
    except ValueError:
        return [UNKNOWN]


def run_commands(
    call: Call, commands: list[list[str]], directories: list[str] | None = None
) -> str:
    """Run `commands` in sequence, and return their output."""
    findings = call.findings
    was_bulk_operation = findings.is_bulk_operation
    findings.is_bulk_operation |= len(commands) > BULK_FILE_COUNT
    outputs = []
    runs = [
        [cwd, *argv] for cwd, argv in zip(directories or repeat(call.cwd), commands, strict=False)
    ]
    for cwd, *argv in findings.budget.sample(runs, [call.cwd, UNKNOWN]):
        child = call.shell.fork()
        child.cwd = cwd
        try:
            outputs.append(child.call_program(argv, Stream("")).output.read())
        except JumpSignal:
            continue
    findings.is_bulk_operation = was_bulk_operation
    return "".join(outputs)
