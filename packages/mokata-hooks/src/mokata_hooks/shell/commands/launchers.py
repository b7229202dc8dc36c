"""Interpreters and package managers, which start a tool or may remove mokata itself."""

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, drop_leading
from mokata_hooks.shell.programs import FORMATTERS, normalize_program_name
from mokata_hooks.shell.state import UNKNOWN, Outcome
lazy from mokata_hooks.shell.commands.wrappers import run_in_child
lazy from mokata_hooks.shell.python.statements import simulate_python_source

VALUE_OPTIONS = (
    "--with -w --from --python -p --project --directory --package --extra --group --env-file "
    "--index --index-url --with-requirements --with-editable --spec -n --name --prefix -C --dir "
    "--cwd --filter -e --environment"
)
DIRECT_LAUNCHERS = ("uvx", "npx", "bunx", "pnpx")
RUN_SUBCOMMANDS = ("run", "exec", "x", "dlx")
NODE_MANAGERS = ("npm", "pnpm", "yarn")
REMOVE_SUBCOMMANDS = ("uninstall", "remove", "uninject")
MOKATA_MODULES = ("mokata", "mokata.__main__", "mokata_cli", "mokata_cli.main")


def simulate_python(call: Call) -> Outcome:
    """Simulate a Python module, script or inline program."""
    # Everything after a module or a program belongs to it.
    end = next((i + 2 for i, arg in enumerate(call.args) if _is_last_option(arg)), len(call.args))
    options = Options(call.args[:end], "-m -c -W -X", stop=True)
    rest = options.operands + call.args[end:]
    if options.has("-V --version") and not rest:
        return Outcome()
    if options.get("-m") in MOKATA_MODULES:
        return call.invoke_mokata(rest)
    if options.has("-m"):
        call.shell.call_program([options.get("-m"), *rest], call.stdin)
        return call.findings.mark_opaque()
    if rest and normalize_program_name(rest[0]) == "mokata" and not options.has("-c"):
        return call.invoke_mokata(rest[1:])
    argv = ["-c", *rest] if options.has("-c") else rest or ["-"]
    source = options.get("-c") if options.has("-c") else call.read_supplied_script(argv[0])
    if source == UNKNOWN:
        return call.findings.mark_opaque()
    output = simulate_python_source(call, source, argv)
    call.findings.mark_opaque()
    return Outcome(None, output)


def _is_last_option(arg: str) -> bool:
    return arg.startswith("-") and arg[1:].isalpha() and arg[-1] in "mc" and len(arg) < 5


def simulate_pip(call: Call) -> Outcome:
    """Report a command that removes or replaces mokata as `mokata uninstall`."""
    options = Options(call.args, VALUE_OPTIONS)
    subcommand, *packages = options.operands or [""]
    # Reinstalling the package from an index replaces this code.
    is_reinstall = subcommand in ("install", "add") and options.has(
        "-U --upgrade --force-reinstall --force"
    )
    if subcommand == "uninstall-all" or (
        (subcommand in REMOVE_SUBCOMMANDS or is_reinstall) and any(map(_is_mokata, packages))
    ):
        return call.invoke_mokata(["uninstall"])
    return call.findings.mark_opaque()


def simulate_venv(call: Call) -> Outcome:
    """Simulate `venv --clear`, which removes the environment."""
    options = Options(call.args, "-p --python --prompt")
    if options.has("--clear"):
        call.shell.call_program(["rm", "-r", "--", *(options.operands or [".venv"])], call.stdin)
    return call.findings.mark_opaque()


def _is_mokata(requirement: str) -> bool:
    name = _strip_version(requirement).lower().replace("_", "-")
    return name in ("mokata", "mokata-core", "mokata-hooks", "mokata-cli", "mokata-mcp")


def _strip_version(requirement: str) -> str:
    end = next(
        (i for i, char in enumerate(requirement) if i and char in "@=<>~["), len(requirement)
    )
    return requirement[:end]


def simulate_launcher(call: Call) -> Outcome:
    """Simulate `uv run TOOL`, `npx TOOL` and similar commands."""
    call.findings.has_unmodeled_effects = True
    options = Options(call.args, VALUE_OPTIONS, stop=True)
    args = options.operands
    if call.name == "uv":
        args = drop_leading(args, "tool", "pip")
    subcommand = args[0] if args else ""
    if (
        call.name in DIRECT_LAUNCHERS
        or subcommand == "venv"
        or _is_bare_formatter(call.name, subcommand)
    ):
        return _start_tool(call, options, args)
    # `npm run` starts one of the project's scripts, and no tool.
    if subcommand in RUN_SUBCOMMANDS and (subcommand != "run" or call.name not in NODE_MANAGERS):
        inner = Options(args[1:], VALUE_OPTIONS, stop=True)
        options.pairs += inner.pairs
        return _start_tool(call, options, inner.operands)
    call.args = args
    return simulate_pip(call)


def _is_bare_formatter(manager: str, subcommand: str) -> bool:
    """As in `yarn prettier`."""
    return manager in ("pnpm", "yarn") and subcommand in FORMATTERS


def _start_tool(call: Call, options: Options, args: list[str]) -> Outcome:
    if not args:
        return call.findings.mark_opaque()
    if options.has("-m --module"):
        args = ["python", "-m", *args]
    elif args[0] == "-" or args[0].endswith(".py"):
        args = ["python", *args]
    argv = [_strip_version(args[0]), *drop_leading(args[1:], "--")]
    return run_in_child(call, argv, options.get("--directory -C --dir --cwd"))
