"""Programs that turn text into other text."""

import itertools
lazy import binascii

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, drop_leading, parse_int
from mokata_hooks.shell.state import UNKNOWN, Outcome, split_lines
lazy from mokata_hooks.shell.escapes import decode_escapes


def _read_lines(call: Call, names: list[str]) -> list[str] | None:
    text = call.read((names or ["-"])[0])
    return None if UNKNOWN in text or len(names) > 1 else split_lines(text)


def _terminate_lines(lines: list[str]) -> list[str]:
    return [line.removesuffix("\n") + "\n" for line in lines]


def _parse_head_tail(call: Call) -> tuple[list[str], str, int] | None:
    """Return the lines that `head` or `tail` reads, and its count's prefix and magnitude."""
    args = call.args
    if args and args[0].startswith("-") and args[0][1:].isdigit():
        args = ["-n", args[0][1:], *args[1:]]
    options = Options(args, "-n --lines -c --bytes")
    count_text = options.get("-n --lines", "10")
    lines, count = _read_lines(call, options.operands), parse_int(count_text)
    if lines is None or count is None or not options.has_only("-n --lines"):
        return None
    return lines, count_text[0], abs(count)


def simulate_head(call: Call) -> str:
    """Return the output of `head`."""
    if (parsed := _parse_head_tail(call)) is None:
        return UNKNOWN
    lines, prefix, count = parsed
    return "".join(lines[: max(len(lines) - count, 0) if prefix == "-" else count])


def simulate_tail(call: Call) -> str:
    """Return the output of `tail`."""
    if (parsed := _parse_head_tail(call)) is None:
        return UNKNOWN
    lines, prefix, count = parsed
    return "".join(lines[max(count - 1 if prefix == "+" else len(lines) - count, 0) :])


def simulate_tac(call: Call) -> str:
    """Return the output of `tac`."""
    lines = _read_lines(call, call.args)
    return UNKNOWN if lines is None else "".join(reversed(lines))


def simulate_tr(call: Call) -> str:
    """Return the output of `tr` for single characters."""
    deletes = call.args[:1] == ["-d"]
    sets = [decode_escapes(arg) for arg in drop_leading(call.args, "-d")]
    if sets == ["\n", UNKNOWN]:
        return call.stdin.read()  # A list that is separated by NULs is modelled as lines.
    if len(sets) != (1 if deletes else 2) or not all(len(s) == 1 and s != UNKNOWN for s in sets):
        return UNKNOWN
    return call.stdin.read().replace(sets[0], "".join(sets[1:]))


def simulate_cut(call: Call) -> str:
    """Return the output of `cut -f1`."""
    options = Options(call.args, "-d -f")
    lines = split_lines(call.read((options.operands or ["-"])[0]))
    separator = options.get("-d", "\t")
    takes_first_field = options.has_only("-d -f") and options.get("-f") == "1" and separator
    if not takes_first_field or len(options.operands) > 1 or UNKNOWN in "".join(lines):
        return UNKNOWN
    return "".join(_terminate_lines([line.partition(separator)[0] for line in lines]))


def simulate_base64(call: Call) -> Outcome:
    """Simulate decoding with `base64`."""

    def decode_input() -> str:
        text = call.stdin.read() if call.args in (["-d"], ["-D"], ["--decode"]) else UNKNOWN
        try:
            return UNKNOWN if UNKNOWN in text else binascii.a2b_base64(text).decode()
        except ValueError:
            return UNKNOWN

    # On macOS, base64 can write a file.
    if name := Options(call.args, "-o --output").get("-o --output"):
        call.files.write(call.resolve_path(name), UNKNOWN)
    return Outcome(None, decode_input)


def simulate_sort(call: Call) -> Outcome:
    """Simulate `sort`, which writes a file with `-o`."""
    options = Options(call.args, "-o --output -k --key -t --field-separator -S -T")

    def sort_input() -> str:
        lines = split_lines("".join(map(call.read, options.operands or ["-"])))
        if not options.has_only("-u -z -o --output"):
            return UNKNOWN
        return "".join(
            sorted(set(_terminate_lines(lines)) if options.has("-u") else _terminate_lines(lines))
        )

    if options.has("--compress-program"):
        return call.findings.mark_opaque()
    if not options.has("-o --output"):
        # The order depends on the locale. It is good enough for a list of names, not for a file.
        return Outcome(None, lambda: sort_input() + UNKNOWN)
    call.files.write(call.resolve_path(options.get("-o --output")), sort_input() + UNKNOWN)
    return Outcome(None, "")


def simulate_uniq(call: Call) -> Outcome:
    """Simulate `uniq`, which writes its second operand."""
    options = Options(call.args, "-f -s -w")

    def deduplicate_input() -> str:
        text = call.read((options.operands or ["-"])[0])
        output = "".join(line for line, _ in itertools.groupby(_terminate_lines(split_lines(text))))
        return UNKNOWN if options.pairs else output

    if len(options.operands) < 2 or options.operands[1] == "-":
        return Outcome(None, deduplicate_input)
    call.files.write(call.resolve_path(options.operands[1]), deduplicate_input())
    return Outcome(None, "")
