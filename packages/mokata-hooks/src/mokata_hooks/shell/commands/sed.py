"""sed, in place or as a filter."""

from mokata_hooks.shell.commands.sed_script import (
    ScriptSyntaxError,
    SedInstruction,
    parse_sed_script,
)
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN, Outcome
lazy from mokata_hooks.shell.commands import sed_run
lazy from mokata_hooks.shell.commands.editors import edit_in_place

SCRIPT_OPTIONS = "-e --expression -f --file"
MODELED_OPTIONS = (
    SCRIPT_OPTIONS + " -n --quiet --silent -E -r --regexp-extended -i --in-place -s -u"
)


def simulate_sed(call: Call) -> Outcome:
    """Simulate `sed`."""
    options = Options(_merge_bsd_suffix(call.args), SCRIPT_OPTIONS + " -l", attached="-i")
    script_options = [
        (name, value) for name, value in options.pairs if name in SCRIPT_OPTIONS.split()
    ]
    sources = [
        call.read(value) if name in ("-f", "--file") else value for name, value in script_options
    ]
    names = options.operands if sources else options.operands[1:]
    try:
        script = parse_sed_script("\n".join(sources or options.operands[:1]))
    except ScriptSyntaxError:
        call.findings.mark_opaque()
        script = None
    _simulate_side_effects(call, script or [])

    def transform_text(text: str) -> str:
        if script is None:
            return UNKNOWN
        return sed_run.apply_sed_script(
            call, script, options, text, is_exact=options.has_only(MODELED_OPTIONS)
        )

    if not options.has("-i --in-place"):
        return Outcome(None, lambda: transform_text("".join(map(call.read, names or ["-"]))))
    edit_in_place(call, names, transform_text, options.get("-i --in-place"))
    return Outcome(None, "")


def _merge_bsd_suffix(args: list[str]) -> list[str]:
    """On macOS the suffix of `-i` is an argument of its own, most often an empty one."""
    for index, arg in enumerate(args[:-1]):
        suffix = args[index + 1]
        if arg in ("-i", "-Ei") and (not suffix or (suffix[0] == "." and suffix[1:].isalpha())):
            return [*args[:index], arg + suffix, *args[index + 2 :]]
    return args


def _simulate_side_effects(call: Call, script: list[SedInstruction]) -> None:
    for instruction in script:
        flags, writes, name = instruction.flags.partition("w")
        if instruction.letter == "e" or "e" in flags:
            call.findings.mark_opaque()
        if writes or instruction.letter in "wW":
            call.files.write(call.resolve_path(name.strip() or instruction.text), UNKNOWN)
