"""Builtins that change the state of the shell."""

import os

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN, JumpSignal, Outcome
from mokata_hooks.shell.syntax import Command

DIRECTORY_STACK = "DIRSTACK"


def simulate_cd(call: Call) -> Outcome:
    """Simulate `cd`, `pushd` and `popd`."""
    shell = call.shell
    stack = shell.variables.get(DIRECTORY_STACK, [])
    operands = [arg for arg in call.args if arg == "-" or not arg.startswith("-")]
    if call.name == "popd":
        operands, stack = stack[-1:] or [UNKNOWN], stack[:-1]
    elif call.name == "pushd":
        stack = [*stack, shell.cwd]
    if operands[:1] == ["-"]:
        operands = shell.variables.get("OLDPWD") or [UNKNOWN]
    target = (operands or shell.get_variable("HOME") or [UNKNOWN])[0]
    path = os.path.normpath(os.path.join(shell.cwd, target)) if UNKNOWN not in target else target
    succeeds: bool | None = True
    if call.findings.has_files or not os.path.isdir(path):
        path = call.resolve_path(target)
        if call.files.is_missing(path) or call.files.is_file(path):
            return Outcome(False, "")
        succeeds = call.files.is_directory(path) or None
        call.findings.depends_on_success |= not os.path.isdir(path)
    shell.variables |= {"OLDPWD": [shell.cwd], DIRECTORY_STACK: stack}
    shell.cwd = path
    return Outcome(succeeds, "" if call.name == "cd" else UNKNOWN)


def simulate_true_false(call: Call) -> Outcome:
    """Simulate `true`, `false` and `:`."""
    return Outcome(call.name != "false", "")


def simulate_jump(call: Call) -> None:
    """Simulate `exit`, `break` and so on only if certainly reached, to miss no later write."""
    if not call.findings.conditional_depth and not call.findings.has_assumed_success:
        call.findings.has_skipped = True
        raise JumpSignal(call.name)


def simulate_unset(call: Call) -> None:
    """Simulate `unset`, which counts as a change of the environment."""
    for name in call.args:
        if not name.startswith("-"):
            call.shell.variables[name] = [""]
            call.shell.export_variable("*" if UNKNOWN in name else name)


def simulate_shift(call: Call) -> None:
    """Simulate `shift`. With a count, the positional parameters become UNKNOWN."""
    arguments = call.shell.variables.get("@", [])
    call.shell.variables["@"] = [UNKNOWN] if call.args else arguments[1:]


def simulate_set(call: Call) -> Outcome:
    """Simulate `set --`, which replaces the positional parameters."""
    if "--" in call.args:
        call.shell.variables["@"] = call.args[call.args.index("--") + 1 :]
    return Outcome(True, "" if call.args else UNKNOWN)


def simulate_shopt(call: Call) -> None:
    """Record the options that `shopt -s` enables."""
    if "-s" in call.args:
        call.shell.variables["BASHOPTS"] = call.shell.variables.get("BASHOPTS", []) + call.args


def simulate_alias(call: Call) -> None:
    """Define each alias as a shell function."""
    for name, _, value in (arg.partition("=") for arg in call.args):
        if value:
            call.shell.functions[name] = Command(("eval", *value.split(), '"$@"'))


def simulate_read(call: Call) -> Outcome:
    """Assign the fields of one line of standard input to variables."""
    options = Options(call.args, "-d -p -a -n -N -t -u")
    names = options.operands or ["REPLY"]
    # A list that is separated by NULs is modelled as lines.
    line = call.stdin.read("\n") if options.has_only("-r -d") and not options.get("-d") else UNKNOWN
    if UNKNOWN in line:
        call.shell.variables.update({name: [UNKNOWN] for name in names + options.get_all("-a")})
        return Outcome(None, "")
    separators = (call.shell.variables.get("IFS") or [" "])[0]
    text = line.removesuffix("\n")
    if separators.strip():
        values = text.split(separators[0], len(names) - 1)
    else:
        values = text.strip().split(None, len(names) - 1) if separators else [text]
    for name, value in zip(names, values + [""] * len(names), strict=False):
        call.shell.variables[name] = [value]
    return Outcome(line.endswith("\n"), "")


def simulate_mapfile(call: Call) -> None:
    """Assign the lines of standard input to an array."""
    lines = call.stdin.read().splitlines() if call.args[:-1] == ["-t"] else [UNKNOWN]
    call.shell.variables[["MAPFILE", *call.args][-1]] = lines
