"""Programs that name the file which they write."""

import os

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, drop_leading
from mokata_hooks.shell.state import UNKNOWN, Outcome
lazy from mokata_hooks.shell.commands import grep

OUTPUT_OPTIONS = {
    "pytest": "--junitxml --junit-xml",
    "curl": "-o --output",
    "wget": "-O --output-document",
    "tree": "-o",
    "iconv": "-o --output",
}
OTHERWISE_READ_ONLY = ("tree", "iconv")
COMPRESSED_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}
SQL_WRITE_KEYWORDS = ("insert", "update", "delete", "drop", "create", "alter", "replace", ".import")


def simulate_output_option(call: Call) -> Outcome:
    """Record a write to each file that an option such as `curl -o` names."""
    names = OUTPUT_OPTIONS[call.name]
    value_options = names + {"curl": " -H -d -X -u -A -w -F", "pytest": " -k"}.get(call.name, "")
    for name in Options(call.args, value_options).get_all(names):
        if name not in ("", "-"):
            call.files.write(call.resolve_path(name), UNKNOWN)
    return Outcome() if call.name in OTHERWISE_READ_ONLY else call.findings.mark_opaque()


def simulate_ripgrep(call: Call) -> Outcome:
    """Simulate `rg`, which is read-only unless it runs another program."""
    if any(arg.startswith(("--pre", "--hostname-bin")) for arg in call.args):
        return call.findings.mark_opaque()
    return Outcome(None, lambda: grep.simulate_grep(call))


def simulate_yq(call: Call) -> Outcome:
    """Simulate `yq -i`."""
    options = Options(call.args, "-o -p -I")
    operands = drop_leading(options.operands, "e", "eval")
    if options.has("-i --inplace --in-place") and len(operands) > 1:
        call.files.edit(call.resolve_path(operands[1]), (operands[0],))
    return call.findings.mark_opaque()


def simulate_tar(call: Call) -> Outcome:
    """Simulate the creation or extraction of an archive."""
    args = ["-" + arg if not i and arg[:1] != "-" else arg for i, arg in enumerate(call.args)]
    options = Options(args, "-f --file -C --directory --exclude")
    archive = options.get("-f --file", "-")
    if options.has("-c --create -r -u") and archive not in ("", "-"):
        call.files.write(call.resolve_path(archive), UNKNOWN)
    elif options.has("-x --extract") and not options.has("-O --to-stdout --strip-components"):
        call.files.mark_all_uncertain()
        for name in options.operands:
            path = call.resolve_path(os.path.join(options.get("-C --directory"), name))
            call.files.edit(path, certain=False)
    return call.findings.mark_opaque()


def simulate_compression(call: Call) -> Outcome:
    """Simulate gzip, bzip2 and xz."""
    options = Options(call.args, "-S")
    if not options.has("-c --stdout -d --decompress -l -t -r"):
        for path in filter(call.files.is_file, map(call.resolve_path, options.operands)):
            call.files.write(path + COMPRESSED_SUFFIXES[call.name], UNKNOWN)
            if not options.has("-k --keep"):
                call.files.remove(path)
    return call.findings.mark_opaque()


def simulate_sqlite(call: Call) -> Outcome:
    """Report a change to mokata's own databases. No gate can evaluate any other."""
    operands = [arg for arg in call.args if not arg.startswith("-")]
    words = (" ".join(operands[1:]) or call.stdin.read()).lower().replace(";", " ").split()
    if operands and any(word in SQL_WRITE_KEYWORDS for word in words):
        call.files.touch(call.resolve_path(operands[0]))
    return call.findings.mark_opaque()
