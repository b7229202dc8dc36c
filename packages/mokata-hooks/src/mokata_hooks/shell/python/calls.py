"""Calls of the standard library that reach files or start programs."""

import os
import re

from mokata_hooks.shell import globs, quoting
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.python import patterns, pure
from mokata_hooks.shell.python.pure import Arguments, Keywords
from mokata_hooks.shell.python.values import (
    DottedName,
    FilePath,
    OpenFile,
    build_partial_text,
    convert_to_text,
    join_paths,
)
from mokata_hooks.shell.state import UNKNOWN, Stream, split_lines

FUNCTION_COMMANDS = {
    "os.remove": "rm",
    "os.unlink": "rm",
    "shutil.rmtree": "rm -r",
    "os.rename": "mv -T",
    "os.replace": "mv -T",
    "shutil.move": "mv",
    "shutil.copy": "cp",
    "shutil.copy2": "cp",
    "shutil.copyfile": "cp",
    "shutil.copytree": "cp -rT",
    "os.makedirs": "mkdir",
    "os.mkdir": "mkdir",
    "os.chmod": "chmod",
    "os.truncate": "truncate",
}
PATH_COMMANDS = {
    "unlink": "rm",
    "rename": "mv -T",
    "replace": "mv -T",
    "touch": "touch",
    "mkdir": "mkdir",
    "chmod": "chmod",
}
DUMP_FUNCTIONS = ("json.dump", "pickle.dump", "yaml.dump", "yaml.safe_dump")
SUBPROCESS_PREFIXES = ("os.system", "os.popen", "subprocess.")


def simulate_function_call(call: Call, name: str, args: Arguments, kwargs: Keywords) -> object:
    """Simulate a call of the function with the dotted `name`, and return its value."""
    first = args[0] if args else kwargs.get("file", kwargs.get("files", UNKNOWN))
    if name in ("print", "sys.stdout.write"):
        target = kwargs.get("file", call.findings.python_stdout)
        return simulate_method_call(call, target, "write", [build_partial_text(*args)], {})
    if name in DUMP_FUNCTIONS and len(args) > 1:
        return simulate_method_call(call, args[1], "write", [build_partial_text(*args)], {})
    _mark_passed_files(call, args, kwargs)
    if name in ("open", "io.open", "codecs.open"):
        return _open_file(
            call, convert_to_text(first), convert_to_text([*args[1:], kwargs.get("mode", "r")][0])
        )
    if name in FUNCTION_COMMANDS:
        return _run_as_command(call, FUNCTION_COMMANDS[name], args)
    if name.startswith(SUBPROCESS_PREFIXES):
        return _run_subprocess(call, first, kwargs)
    if name.startswith(("mokata_cli.", "mokata.")) and name.endswith((".main", ".app")):
        return _run_subprocess(
            call, ["mokata", *(first if isinstance(first, list) else [UNKNOWN])], {}
        )
    if name in ("fileinput.input", "fileinput.FileInput") and kwargs.get("inplace"):
        _redirect_print(call, first if isinstance(first, list) else [first])
    if name == "os.chdir":
        call.cwd = call.shell.cwd = call.resolve_path(convert_to_text(first))
    if name == "enumerate" and isinstance(first, OpenFile):
        args = [_call_file_method(call, first, "readlines", []), *args[1:]]
    return (
        call.stdin.read()
        if name == "sys.stdin.read"
        else pure.call_pure_function(call, name, args, kwargs)
    )


def _redirect_print(call: Call, names: list[object]) -> None:
    for name in names:
        call.files.edit(path := call.resolve_path(convert_to_text(name)))
        call.findings.python_stdout = OpenFile(path, appends=False)


def _mark_passed_files(call: Call, args: Arguments, kwargs: Keywords) -> None:
    """A function that receives a writable file, as `csv.writer` does, may write to it."""
    for value in (*args, *kwargs.values()):
        if isinstance(value, OpenFile) and value.appends:
            call.files.append(value.path, UNKNOWN)


def _open_file(call: Call, name: str, mode: str) -> OpenFile:
    path = call.resolve_path(name)
    if "w" in mode or "x" in mode:
        call.files.write(path, "")
    elif "a" in mode:
        call.files.append(path, "")
    return OpenFile(path, appends=not mode.startswith(("r", UNKNOWN)))


def _run_as_command(call: Call, command: str, args: Arguments) -> object:
    count = 2 if command.startswith(("mv", "cp")) else 1
    call.shell.call_program(
        [*command.split(), "--", *map(convert_to_text, args[:count])], Stream("")
    )
    return UNKNOWN


def _run_subprocess(call: Call, command: object, kwargs: Keywords) -> object:
    child = call.shell.fork()
    child.cwd = call.resolve_path(convert_to_text(kwargs.get("cwd", ".")))
    if "env" in kwargs:
        child.export_variable("*")
    if isinstance(command, list):
        python = DottedName("sys.executable")
        child.variables["@"] = [
            "python" if item == python else convert_to_text(item) for item in command
        ]
    child.run_script(
        '"$@"' if isinstance(command, list) else convert_to_text(command), Stream(UNKNOWN)
    )
    return UNKNOWN


def simulate_method_call(
    call: Call, owner: object, name: str, args: Arguments, kwargs: Keywords
) -> object:
    """Simulate a call of the method `name` on `owner`, and return its value."""
    if isinstance(owner, FilePath):
        return _call_path_method(call, owner, name, args, kwargs)
    if isinstance(owner, OpenFile):
        return _call_file_method(call, owner, name, args)
    _mark_passed_files(call, args, kwargs)
    if isinstance(owner, patterns.RegexValue):
        return patterns.call_pattern_method(owner, name, args, kwargs)
    if isinstance(owner, re.Match):
        return patterns.call_match_method(owner, name, args)
    return pure.call_pure_method(owner, name, args, kwargs)


def _call_path_method(
    call: Call, owner: FilePath, name: str, args: Arguments, kwargs: Keywords
) -> object:
    first = convert_to_text(args[0]) if args else UNKNOWN
    if name == "open":
        return _open_file(
            call, owner.text, first if args else convert_to_text(kwargs.get("mode", "r"))
        )
    if name in ("read_text", "read_bytes"):
        return _call_file_method(call, _open_file(call, owner.text, "r"), "read", [])
    if name in ("write_text", "write_bytes"):
        data = args or [kwargs.get("data", UNKNOWN)]
        return _call_file_method(call, _open_file(call, owner.text, "w"), "write", data)
    if name in PATH_COMMANDS:
        return _run_as_command(call, PATH_COMMANDS[name], [owner, *args])
    if name == "iterdir":
        name, first = "glob", "*"
    if name in ("glob", "rglob") and UNKNOWN not in owner.text + first:
        pattern = join_paths(
            quoting.escape_wildcards(owner.text), *["**"] * (name == "rglob"), first
        )
        return [FilePath(item) for item in globs.expand_glob(call.shell, pattern)]
    if name in ("exists", "is_file"):
        return pure.call_pure_function(call, "os.path.exists", [owner], {})
    derived = {
        "resolve": owner.text,
        "absolute": owner.text,
        "joinpath": join_paths(owner, *args),
        "with_name": join_paths(os.path.dirname(owner.text), first),
        "with_suffix": os.path.splitext(owner.text)[0] + first,
    }
    return FilePath(derived[name]) if name in derived else UNKNOWN


def _call_file_method(call: Call, file: OpenFile, name: str, args: Arguments) -> object:
    if name in ("read", "readlines") and not args:
        text = call.files.read(file.path)
        # Whether line ends are translated depends on how the file was opened.
        text = build_partial_text(text) if "\r" in text else text
        return text if name == "read" else split_lines(text)
    if name in ("write", "writelines") and args:
        parts = args[0] if isinstance(args[0], list) else [args[0]]
        text = "".join(map(convert_to_text, parts))
        call.files.append(file.path, text if file.appends else build_partial_text(text))
    elif name == "truncate" or (name == "seek" and file.appends):
        call.files.edit(file.path)
    return UNKNOWN
