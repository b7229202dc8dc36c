"""Predict the output of simple programs. These simulators run only if the output is read."""

import os
import re

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.escapes import decode_escapes
from mokata_hooks.shell.options import Options, drop_leading, parse_int
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN


def _join_lines(names: list[str]) -> str:
    return "".join(name + "\n" for name in names)


def simulate_silent_program(call: Call) -> str:
    """Return the output of a program that prints only when it has no arguments."""
    return "" if call.args else UNKNOWN


def simulate_echo(call: Call) -> str:
    """Return the output of `echo`."""
    args, flags = list(call.args), ""
    while args and args[0].startswith("-") and args[0][1:] and not args[0][1:].strip("neE"):
        flags += args.pop(0)
    text = " ".join(args)
    if "\\" in text and "e" not in flags and not call.shell.is_bash:
        # Other shells may read escapes without being asked.
        return decode_escapes(text, echo=True) + UNKNOWN
    return (decode_escapes(text, echo=True) if "e" in flags else text) + (
        "" if "n" in flags else "\n"
    )


def simulate_printf(call: Call) -> str:
    """Return the output of `printf`."""
    args = drop_leading(call.args, "--")
    if not args:
        return UNKNOWN
    # A NUL between items is modelled as a line break.
    parts = re.split(r"(%[-+ #0-9.*]*[a-zA-Z%])", re.sub(r"(?<=%s)\\0$", r"\\n", args[0]))
    values, outputs, size = args[:0:-1], [], 0
    while True:
        count = len(values)
        for index, part in enumerate(parts):
            if index % 2 and part != "%%":
                outputs.append(_format_directive(part, values.pop() if values else ""))
            else:
                outputs.append("%" if index % 2 else decode_escapes(part))
            size += len(outputs[-1]) + 1
        if size > MAX_TEXT_LENGTH:
            return UNKNOWN
        if len(values) in (0, count):
            return "".join(outputs)


def simulate_printf_assignment(call: Call) -> None:
    """Simulate `printf -v NAME`."""
    name, call.args = call.args[1], call.args[2:]
    call.shell.variables[name] = [simulate_printf(call)]


def _format_directive(directive: str, value: str) -> str:
    if directive in ("%s", "%b"):
        return value if directive == "%s" else decode_escapes(value, echo=True)
    if re.fullmatch(r"%-?\d{1,3}s", directive) and value.isascii():
        return directive % value
    if re.fullmatch(r"%\d{0,3}d", directive) and parse_int(value) is not None:
        return directive % int(value)
    return UNKNOWN + value + UNKNOWN


def simulate_cat(call: Call) -> str:
    """Return the output of `cat`."""
    options = Options(call.args)
    text = "".join(call.read(name) for name in options.operands or ["-"])
    return text + UNKNOWN if options.pairs else text


def simulate_pwd(call: Call) -> str:
    """Return the output of `pwd`."""
    return call.cwd + "\n"


def simulate_basename(call: Call) -> str:
    """Return the output of `basename`."""
    if len(call.args) not in (1, 2) or call.args[0].startswith("-"):
        return UNKNOWN
    return os.path.basename(call.args[0].rstrip("/")).removesuffix("".join(call.args[1:])) + "\n"


def simulate_dirname(call: Call) -> str:
    """Return the output of `dirname`."""
    names = Options(call.args).operands
    return _join_lines(
        [os.path.dirname(name.rstrip("/")) or (name if UNKNOWN in name else ".") for name in names]
    )


def simulate_realpath(call: Call) -> str:
    """Return the output of `realpath` or `readlink -f`."""
    options = Options(call.args)
    if not options.has_only("-f -e -m") or (call.name == "readlink" and not options.pairs):
        return UNKNOWN
    return _join_lines([call.resolve_path(name) for name in options.operands])


def simulate_ls(call: Call) -> str:
    """Return the output of `ls` in its one-column format."""
    options = Options(call.args)
    names = options.operands or ["."]
    if not options.has_only("-1 -d -A") or not all(
        call.files.exists(call.resolve_path(name)) for name in names
    ):
        return UNKNOWN
    if options.has("-d") or not any(
        call.files.is_directory(call.resolve_path(name)) for name in names
    ):
        return _join_lines(sorted(names))
    if len(names) > 1:
        return UNKNOWN
    entries = call.files.list_names(call.resolve_path(names[0]))
    return _join_lines([name for name in entries if options.has("-A") or not name.startswith(".")])


def simulate_seq(call: Call) -> str:
    """Return the output of `seq`."""
    bounds = [parse_int(arg) for arg in ["1", *call.args][-2:]]
    first, last = bounds[0], bounds[-1]
    if len(call.args) not in (1, 2) or first is None or last is None or last - first > 10_000:
        return UNKNOWN
    return _join_lines([str(value) for value in range(first, last + 1)])


def simulate_which(call: Call) -> str:
    """Return each program's path. If it is not found, its directory is UNKNOWN."""
    directories = (call.shell.get_variable("PATH") or [""])[0].split(os.pathsep)
    locations = []
    for name in Options(call.args).operands:
        paths = (f"{directory}/{name}" for directory in directories if directory)
        locations.append(next(filter(os.path.isfile, paths), f"{UNKNOWN}/{name}"))
    return _join_lines(locations)
