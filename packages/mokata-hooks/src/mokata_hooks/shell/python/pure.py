"""Calls that only compute a value: text, lists and the names of files."""

from collections.abc import Sized
lazy import textwrap

from mokata_hooks.shell import globs
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.python import patterns
from mokata_hooks.shell.python.values import (
    DottedName,
    FilePath,
    build_partial_text,
    convert_to_text,
    format_template,
    is_known,
    join_paths,
)
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN

PURE_METHODS = {
    *("replace", "strip", "lstrip", "rstrip", "split", "rsplit", "splitlines", "join", "partition"),
    *("index", "rindex", "find", "rfind", "count", "startswith", "endswith", "lower", "upper"),
    *("removeprefix", "removesuffix", "insert", "extend", "pop", "remove"),
}

Arguments = list[object]
Keywords = dict[str, object]


def call_pure_function(call: Call, name: str, args: Arguments, kwargs: Keywords) -> object:
    """Return the value of a function that writes nothing."""
    first = convert_to_text(args[0]) if args else UNKNOWN
    if name.startswith("re."):
        return patterns.call_regex_function(name.removeprefix("re."), args, kwargs)
    if name in ("glob.glob", "glob.iglob"):
        return [UNKNOWN] if UNKNOWN in first else globs.expand_glob(call.shell, first)
    if name in ("os.path.exists", "os.path.isfile"):
        path = call.resolve_path(first)
        return call.files.exists(path) or (False if call.files.is_missing(path) else UNKNOWN)
    if name in ("os.listdir", "os.walk") and call.files.is_directory(call.resolve_path(first)):
        if name == "os.listdir":
            return call.files.list_names(call.resolve_path(first))
        return _simulate_os_walk(call, first)
    if name == "textwrap.dedent":
        return textwrap.dedent(first)
    if (
        len(args) == 1
        and not kwargs
        and (result := _call_sequence_builtin(name, args[0])) is not None
    ):
        return result
    results: dict[str, object] = {
        "pathlib.Path": FilePath(join_paths(*args)),
        "pathlib.Path.cwd": FilePath(call.cwd),
        "os.path.join": join_paths(*args),
        "os.path.abspath": first,
        "os.getcwd": call.cwd,
        "__import__": DottedName(first),
        "str": first,
    }
    return results.get(name) or build_partial_text(*args)


def _simulate_os_walk(call: Call, root: str) -> list[object]:
    """Hidden and installed files are omitted, as in a program that prunes the walk."""
    names: dict[str, list[str]] = {}
    skipped = ("node_modules", "venv", "__pycache__")
    entries = call.files.walk(
        call.resolve_path(root), lambda name: name[0] == "." or name in skipped
    )
    for name, is_directory in entries:
        directory, _, basename = f"{root}/{name}".rpartition("/")
        names.setdefault(directory, []).extend([] if is_directory else [basename])
    return [[directory, [UNKNOWN], files] for directory, files in names.items()]


def _call_sequence_builtin(name: str, value: object) -> object:
    if name == "len" and isinstance(value, str | list) and is_known(value):
        return len(value)
    if not isinstance(value, list):
        return None
    if name == "enumerate":
        return [[i, item] for i, item in enumerate(value)] if UNKNOWN not in value else None
    return {"list": list(value), "sorted": [*value, UNKNOWN]}.get(name)


def call_pure_method(owner: object, name: str, args: Arguments, kwargs: Keywords) -> object:
    """Return the value of a method of a string, list or dict."""
    if isinstance(owner, dict) and name == "items":
        return [list(item) for item in owner.items()]
    if isinstance(owner, str) and name in ("encode", "decode"):
        return owner if not args or owner.isascii() else build_partial_text(owner)
    if isinstance(owner, str) and name == "format" and not kwargs:
        return format_template(owner, "{}", args)
    if isinstance(owner, list) and name == "append" and args:
        owner.append(args[0])
        return None
    if isinstance(owner, str | list) and name in PURE_METHODS and is_known([owner, *args]):
        try:
            if not kwargs and _estimate_result_length(owner, name, args) < MAX_TEXT_LENGTH * 2:
                return getattr(owner, name)(*args)
        except AttributeError, TypeError, ValueError, LookupError, OverflowError:
            pass
    if isinstance(owner, list):
        owner += [build_partial_text(*args) if name in ("insert", "extend") else UNKNOWN, UNKNOWN]
    added = {"replace": args[1:], "join": args, "format": args, "sub": args}.get(name, [])
    return build_partial_text(owner, *added)


def _estimate_result_length(owner: Sized, name: str, args: Arguments) -> int:
    if name == "replace" and isinstance(owner, str):
        return owner.count(convert_to_text(args[0])) * len(convert_to_text(args[1]))
    if name == "join" and isinstance(args[0], str | list):
        return sum(len(owner) + len(convert_to_text(item)) for item in args[0])
    return 0
