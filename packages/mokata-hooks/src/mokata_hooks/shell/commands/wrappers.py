"""Programs whose job is to run another command."""

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.programs import normalize_program_name
from mokata_hooks.shell.state import UNKNOWN, JumpSignal, Outcome

VALUE_OPTIONS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "time": "-f -o --format --output",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "caffeinate": "-t -w",
}


def run_in_child(call: Call, argv: list[str], directory: str = "") -> Outcome:
    """Run a program that may be preceded by `NAME=value`, as `env` and `sudo` allow."""
    child = call.shell.fork()
    child.cwd = call.resolve_path(directory) if directory else call.cwd
    while argv and "=" in argv[0] and argv[0].partition("=")[0].isidentifier():
        name, _, value = argv[0].partition("=")
        child.variables[name] = [value]
        child.export_variable(name)
        argv = argv[1:]
    try:
        return child.call_program(argv, call.stdin) if argv else Outcome()
    except JumpSignal:
        return Outcome()


def simulate_wrapper(call: Call) -> Outcome:
    """Simulate a program such as `sudo` or `timeout`, whose operands are a command."""
    options = Options(call.args, VALUE_OPTIONS.get(call.name, ""), stop=True)
    argv = options.operands[1:] if call.name.endswith("timeout") else options.operands
    if call.name == "command" and options.has("-v -V"):
        return call.shell.call_program(["which", *argv], call.stdin)
    if call.name in ("command", "builtin", "time") and argv and "=" not in argv[0]:
        if options.has("-o --output"):
            call.files.write(call.resolve_path(options.get("-o --output")), UNKNOWN)
        return call.shell.call_program(argv, call.stdin)
    if call.name in ("sudo", "doas") or (call.name == "exec" and options.has("-c")):
        call.shell = call.shell.fork()
        if not options.has("-E --preserve-env"):
            call.shell.export_variable("*")
    return run_in_child(call, argv, options.get("-D --chdir"))


def simulate_env(call: Call) -> Outcome:
    """Simulate `env`."""
    args = ["-i" if arg == "-" and not index else arg for index, arg in enumerate(call.args)]
    options = Options(args, "-u --unset -C --chdir -S --split-string", stop=True)
    call.shell = call.shell.fork()
    for name in options.get_all("-u --unset"):
        call.shell.variables[name] = [""]
        call.shell.export_variable("*" if UNKNOWN in name else name)
    if options.has("-i --ignore-environment"):
        call.shell.export_variable("*")
    if options.has("-S --split-string"):
        call.shell.variables["@"] = options.operands
        return call.shell.run_script(f'env {options.get("-S --split-string")} "$@"', call.stdin)
    return run_in_child(call, options.operands, options.get("-C --chdir"))


def _run_text(call: Call, text: str, arguments: list[str]) -> Outcome:
    child = call.shell.fork()
    child.variables |= {"0": arguments[:1], "@": arguments[1:], "SHELL": [call.name]}
    return child.run_script(text, call.stdin)


def simulate_shell(call: Call) -> Outcome:
    """Simulate a child shell that runs `-c` text, a script or standard input."""
    options = Options(call.args, "-o -O --rcfile", stop=True)
    if options.has("-n --version --help"):
        return Outcome()
    if options.has("-c"):
        return _run_text(call, "".join(options.operands[:1]), options.operands[1:])
    arguments = ["-", *options.operands] if options.has("-s") else options.operands or ["-"]
    text = call.read_supplied_script(arguments[0])
    return call.findings.mark_opaque() if text == UNKNOWN else _run_text(call, text, arguments)


def simulate_source(call: Call) -> Outcome:
    """Simulate `source`, which runs a script in the current shell."""
    text = call.read_supplied_script(call.args[0]) if call.args else UNKNOWN
    return call.findings.mark_opaque() if text == UNKNOWN else call.shell.run_text(text, call.stdin)


def simulate_executable(call: Call) -> Outcome:
    """Simulate a program that the command line created: a script, or a link to mokata."""
    if normalize_program_name(call.resolve_path(call.name)) == "mokata":
        return call.invoke_mokata(call.args)
    text = call.read_supplied_script(call.name)
    interpreter = text[2:].partition("\n")[0].split() if text.startswith("#!") else ["sh"]
    if text == UNKNOWN or not interpreter:
        return call.findings.mark_opaque()
    return run_in_child(call, [*interpreter, call.name, *call.args])


def simulate_eval(call: Call) -> Outcome:
    """Simulate `eval`, `watch` and `trap`."""
    if call.name == "eval":
        return call.shell.run_text(" ".join(call.args), call.stdin)
    operands = Options(call.args, "-n --interval", stop=True).operands
    if call.name == "watch":
        return _run_text(call, " ".join(operands), [])
    if len(operands) > 1 and operands[0] != "-":
        call.findings.exit_traps.append((call.shell, operands[0]))
    return Outcome(True, "")


def simulate_session_wrapper(call: Call) -> Outcome:
    """Simulate `script`, `su` and `flock`: one operand, then a command as text or arguments."""
    call.findings.mark_opaque()
    value_options = "-c --command -w -s"
    has_command_text = any(
        arg.startswith("-") and arg.endswith(("c", "command")) for arg in call.args[:3]
    )
    options = Options(call.args, value_options, stop=not has_command_text)
    if options.has("-c --command"):
        return _run_text(call, options.get("-c --command"), [])
    if len(options.operands) > 1:
        return run_in_child(call, options.operands[1:])
    return _run_text(call, call.stdin.read(), [])
