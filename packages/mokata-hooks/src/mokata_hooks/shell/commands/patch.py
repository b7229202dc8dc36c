"""Programs that apply patches."""

from collections.abc import Callable

from mokata_hooks import patches
from mokata_hooks.shell import diffs
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, parse_int
from mokata_hooks.shell.state import UNKNOWN, Outcome

VALUE_OPTIONS = "-p --strip -i --input -d --directory -o --output -r -F --fuzz -z --suffix -B -V"


def apply_diffs(call: Call, text: str, resolve_name: Callable[[str], str], reverse: bool) -> None:
    """Apply a unified diff. `resolve_name` maps each name to a path, or to "" to skip it."""
    files = call.files
    call.findings.write_attempts += 1
    file_diffs = diffs.parse_diffs(text)
    if UNKNOWN in text and not file_diffs:
        files.mark_all_uncertain()
    for diff in [file_diff.reverse() for file_diff in file_diffs] if reverse else file_diffs:
        old, new = (
            resolve_name(name) if name != diffs.NO_FILE else "" for name in (diff.old, diff.new)
        )
        if old and new and diff.kind not in (diffs.FileDiffKind.RENAME, diffs.FileDiffKind.COPY):
            # As in `--- a.py.orig`, `+++ a.py`: one file is meant, and it is the one that is there.
            old = new = new if files.exists(new) or not files.exists(old) else old
        if new:
            before = files.read(old) if old else ""
            fails = bool(old) and (files.is_missing(old) or not diff.can_apply(before))
            files.write(new, diff.apply(before), certain=not fails)
        if old and old != new and diff.kind is not diffs.FileDiffKind.COPY:
            files.remove(old)


def strip_components(name: str, count: int) -> str:
    """Remove `count` leading components from `name`, as `patch -p` does."""
    return name.split("/", count)[-1]


def simulate_patch(call: Call) -> Outcome:
    """Simulate `patch`."""
    options = Options(call.args, VALUE_OPTIONS)
    if options.has("--dry-run --check -C -v --version --help"):
        return Outcome()
    call.cwd = call.resolve_path(options.get("-d --directory", "."))
    text = call.read(options.get("-i --input") or [*options.operands, "-", "-"][1])
    strip_count = parse_int(options.get("-p --strip"))
    if options.has("-o --output"):
        if options.get("-o --output") != "-":
            call.files.write(call.resolve_path(options.get("-o --output")), UNKNOWN)
        return Outcome()

    def resolve_name(name: str) -> str:
        # Without -p, only the last part of a name counts.
        stripped_name = strip_components(name, -1 if strip_count is None else strip_count)
        path = call.resolve_path([*options.operands, stripped_name][0])
        if options.has("-b --backup") and call.files.is_file(path):
            call.files.write(path + options.get("-z --suffix", ".orig"), UNKNOWN)
        return path

    apply_diffs(call, text, resolve_name, options.has("-R --reverse"))
    if options.operands and "@@" not in text:
        # A patch in another format, or one that is not known.
        call.files.edit(resolve_name(""))
    return Outcome()


def simulate_apply_patch(call: Call) -> Outcome:
    """Simulate `simulate_apply_patch`, which reads the `*** Begin Patch` format."""
    files = call.files

    def read(path: str) -> str | None:
        return None if UNKNOWN in (text := files.read(path)) else text

    call.findings.write_attempts += 1
    text = call.args[0] if call.args else call.stdin.read()
    for write in patches.compute_patch_writes(text, call.resolve_path, read):
        if write.is_deletion:
            files.remove(write.path)
        elif write.content is None:
            files.edit(write.path, write.fragments)
        else:
            files.write(write.path, write.content)
    return Outcome()
