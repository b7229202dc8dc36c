"""Programs that create, empty or remove files."""

import os
import re

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, parse_int
from mokata_hooks.shell.state import UNKNOWN, Outcome

MAX_FILES = 2000
"""The limit on reported files per directory. The tree comparison afterwards finds the rest."""


def simulate_tee(call: Call) -> Outcome:
    """Simulate `tee` and `sponge`."""
    options = Options(call.args)
    text = call.stdin.read() if options.operands else UNKNOWN
    write = call.files.append if options.has("-a --append") else call.files.write
    for name in options.operands:
        write(call.resolve_path(name), text)
    return Outcome(None, text if call.name == "tee" else "")


def simulate_rm(call: Call) -> None:
    """Simulate `rm`, `shred` and similar programs."""
    call.findings.write_attempts += 1
    options = Options(call.args, "-n -s" if call.name == "shred" else "")
    recursive = options.has("-r -R --recursive") or call.name in ("trash", "rimraf")
    for name in filter(None, options.operands):
        path = call.resolve_path(name, follow=False)
        if call.name == "shred" and not options.has("-u --remove"):
            call.files.write(path, UNKNOWN)
        elif recursive or not call.files.is_directory(path) or call.files.is_link(path):
            remove_tree(call, path, certain=not options.has("-i") or options.has("-f"))


def remove_tree(call: Call, path: str, certain: bool = True) -> None:
    """Remove the file or directory `path`, with its content."""
    files = call.files
    if files.is_directory(path) and not files.is_link(path):
        for name, is_directory in list(files.walk(path, limit=MAX_FILES))[::-1]:
            # Only the top-level subdirectories are reported, in case the walk is truncated.
            is_reported = "/" not in name if is_directory else not files.is_link(f"{path}/{name}")
            if is_reported:
                files.remove(f"{path}/{name}", certain)
    files.remove(path, certain)


def simulate_rmdir(call: Call) -> None:
    """Simulate `rmdir`."""
    call.findings.write_attempts += 1
    for name in Options(call.args).operands:
        path = call.resolve_path(name, follow=False)
        if call.files.is_directory(path) and not call.files.list_names(path):
            call.files.remove(path)


def simulate_mkdir(call: Call) -> Outcome:
    """Simulate `mkdir`."""
    options = Options(call.args, "-m --mode")
    for name in options.operands:
        call.files.make_directory(call.resolve_path(name))
    return Outcome(options.has("-p --parents") or None, "")


def simulate_mktemp(call: Call) -> Outcome:
    """Generate a name, so that text can be tracked through a temporary file."""
    options = Options(call.args, "-p --suffix")
    directory = options.get("-p --tmpdir") or (call.shell.get_variable("TMPDIR") or ["/tmp"])[0]
    template = options.operands[0] if options.operands else "tmp.XXX"
    if not options.operands or options.has("-t -p --tmpdir"):
        template = f"{directory}/{template}"
    unique = f"XXX{len(call.files.texts)}-{len(call.files.directories)}"
    name = template.replace("XXX", unique, 1) + options.get("--suffix")
    if options.has("-d --directory"):
        call.files.make_directory(call.resolve_path(name))
    else:
        call.files.write(call.resolve_path(name), "")
    return Outcome(True, name + "\n")


def simulate_touch(call: Call) -> None:
    """Simulate `touch`."""
    options = Options(call.args, "-d -t -r --date --reference")
    for name in options.operands:
        path = call.resolve_path(name)
        call.files.touch(path, certain=False)
        if not call.files.exists(path) and not options.has("-c --no-create"):
            call.files.append(path, "")


def simulate_chmod(call: Call) -> None:
    """Simulate `chmod`, `chown` and other changes of metadata."""
    call.findings.write_attempts += 1
    mode = next((arg for arg in call.args if arg not in ("-R", "--recursive", "-v", "-f")), "")
    recursive = {"-R", "--recursive"} & set(call.args)
    # Those mostly restore the user's ownership.
    certain = call.name not in ("chown", "chgrp")
    for path in map(call.resolve_path, call.args):
        if call.name == "chmod" and UNKNOWN not in path and _keeps_owner_permissions(mode, path):
            continue
        call.files.touch(path, certain)
        if recursive and call.files.is_directory(f"{path}/.mokata"):
            call.files.touch(f"{path}/.mokata", certain)


def _keeps_owner_permissions(mode: str, path: str) -> bool:
    """Return whether the owner, and so mokata, keeps every permission on `path`."""
    if mode.isascii() and mode.isdigit():
        owner = mode[-3:-2]
        return owner == "7" or (owner == "6" and not os.access(path, os.X_OK))
    return all(re.fullmatch(r"[ugoa]*\+\w+|[go]+[-=]\w*", clause) for clause in mode.split(","))


def simulate_truncate(call: Call) -> None:
    """Simulate `truncate`."""
    options = Options(call.args, "-s --size -r --reference")
    for name in options.operands:
        is_emptied = options.get("-s --size") == "0"
        call.files.write(call.resolve_path(name), "" if is_emptied else UNKNOWN)


def simulate_dd(call: Call) -> Outcome:
    """Simulate `dd` with an output file."""
    settings = {name: value for name, _, value in (arg.partition("=") for arg in call.args)}
    if "of" not in settings:
        return Outcome()
    text, path = call.read(settings.get("if", "-")), call.resolve_path(settings["of"])
    if settings.keys() <= {"if", "of", "bs", "status"}:
        call.files.write(path, text)
    elif parse_int(settings.get("count", "")) == 0:
        call.files.edit(path)
    else:
        call.files.edit(path, (text,))
    return Outcome(None, "")
