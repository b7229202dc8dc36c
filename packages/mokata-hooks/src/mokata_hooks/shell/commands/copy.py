"""Programs that copy, move and link files."""

import os

from mokata_hooks.shell.commands.fileops import MAX_FILES, remove_tree
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN

VALUE_OPTIONS = "-t --target-directory -S --suffix"


def _list_source_targets(
    call: Call, options: Options, follow: bool = True
) -> list[tuple[str, str]]:
    """Return each source operand with its target path."""
    call.findings.write_attempts += 1
    sources, directory = options.operands, options.get("-t --target-directory")
    if not directory:
        if len(sources) < 2:
            return []
        *sources, directory = sources
        is_directory = directory.endswith("/") or call.files.is_directory(
            call.resolve_path(directory)
        )
        is_new = not call.files.exists(call.resolve_path(directory))
        is_rename = is_new and call.files.is_directory(call.resolve_path(sources[0]))
        if len(sources) == 1 and (not is_directory or is_rename or options.has("-T")):
            return [(sources[0], call.resolve_path(directory, follow))]
    get_target_name = (lambda name: name) if options.has("--parents") else _get_basename
    return [
        (source, call.resolve_path(f"{directory}/{get_target_name(source)}", follow))
        for source in sources
    ]


def _get_basename(name: str) -> str:
    return os.path.basename(name.rstrip("/"))


def copy_tree(call: Call, source: str, target: str, certain: bool = True) -> None:
    """Copy the file or directory `source` to `target`."""
    files = call.files
    if not files.is_directory(source):
        # Copying a missing file fails, but the attempt is still reported.
        fails = files.is_missing(source) and not source.startswith("/dev/")
        files.write(target, files.read(source), certain and not fails)
        return
    entries = list(files.walk(source, limit=MAX_FILES))
    files.make_directory(target)
    for name, is_directory in entries:
        if is_directory:
            files.make_directory(f"{target}/{name}")
        else:
            files.write(f"{target}/{name}", files.read(f"{source}/{name}"), certain)


def move_tree(call: Call, source: str, target: str) -> None:
    """Move the file or directory `source` to `target`."""
    if source != target and not target.startswith(source + "/"):
        copy_tree(call, source, target)
        remove_tree(call, source)


def _can_replace(call: Call, options: Options, target: str) -> bool:
    if not call.files.exists(target):
        return True
    if options.has("-b --backup") and not options.get("--backup"):
        copy_tree(call, target, target + options.get("-S --suffix", "~"))
    return not options.has("-n --no-clobber") or call.files.is_directory(target)


def simulate_cp(call: Call) -> None:
    """Simulate `cp`."""
    options = Options(call.args, VALUE_OPTIONS)
    for name, target in _list_source_targets(call, options):
        source = call.resolve_path(name)
        recursive = options.has("-r -R -a --recursive --archive")
        if (recursive or not call.files.is_directory(source)) and _can_replace(
            call, options, target
        ):
            copy_tree(call, source, target, certain=not options.has("-u --update -i"))


def simulate_install(call: Call) -> None:
    """Simulate `install`."""
    options = Options(call.args, VALUE_OPTIONS + " -m --mode -o --owner -g --group")
    if options.has("-d --directory"):
        for name in options.operands:
            call.files.make_directory(call.resolve_path(name))
        return
    for name, target in _list_source_targets(call, options):
        call.files.write(target, call.read(name))


def simulate_mv(call: Call) -> None:
    """Simulate `mv`."""
    options = Options(call.args, VALUE_OPTIONS)
    for name, target in _list_source_targets(call, options, follow=False):
        if _can_replace(call, options, target):
            move_tree(call, call.resolve_path(name, follow=False), target)


def simulate_ln(call: Call) -> None:
    """Simulate `ln`."""
    options = Options(call.args, VALUE_OPTIONS)
    if len(options.operands) == 1:
        options.operands.append(".")
    for name, path in _list_source_targets(call, options, follow=False):
        is_relative_to_link = options.has("-s --symbolic") and not options.has("-r --relative")
        target = call.files.resolve_path(
            os.path.dirname(path) if is_relative_to_link else call.cwd, name
        )
        if not options.has("-s --symbolic"):
            # A hard link to one of mokata's files would be indistinguishable from any other file.
            call.files.touch(target)
        if options.has("-f --force") or not call.files.exists(path):
            call.files.link(path, target)


def simulate_rsync(call: Call) -> None:
    """Simulate a local `rsync`."""
    options = Options(call.args, "-e --rsh --exclude --include --filter -f --exclude-from")
    call.findings.mark_opaque()
    if len(options.operands) < 2 or options.has("-n --dry-run --list-only"):
        return
    *sources, directory = options.operands
    if any(":" in name[2:] or UNKNOWN in name for name in options.operands):
        return
    certain = options.has_only("-a -r -v -z -h -q -c -P --archive --recursive --progress --delete")
    for name in sources:
        source, target = call.resolve_path(name), call.resolve_path(directory)
        is_into_directory = (
            call.files.is_directory(source)
            or call.files.is_directory(target)
            or directory[-1:] == "/"
        )
        if is_into_directory and not name.endswith("/"):
            target = f"{target}/{_get_basename(name)}"
        if options.has("--delete") and certain:
            remove_tree(call, target)
        copy_tree(call, source, target, certain)
