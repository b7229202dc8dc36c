"""Extract the facts that attribute an exception to test code or project code."""

from __future__ import annotations

import os
import re
import sys
from difflib import get_close_matches
from traceback import walk_tb
from types import FrameType, ModuleType
from typing import Any

from .source import UNKNOWN, RaiseSite, list_star_imports, list_used_attributes

FIXTURE_FUNCTIONS = {"_callSetUp", "_callTearDown", "_callCleanup", "_pre_setup", "_post_teardown"}
ASSERTION_TYPES = {"AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures"}
WRONG_ARGUMENTS_PATTERN = re.compile(
    r"([\w.<>]+)\(\) (?:got (?:an unexpected|multiple|some positional)|takes |missing \d+ required)"
)
NO_ATTRIBUTE_PATTERN = re.compile(
    r"(?:module|type object|) ?'([\w.]+)'(?: object)? has no attribute '(\w+)'"
)


def describe_exception(
    error: BaseException, root: str, is_in_fixture: bool = False
) -> dict[str, Any]:
    """Return the kind, message and frames of `error`, as the `fault` field of an event."""
    while type(error).__name__.endswith("ExceptionGroup"):
        error = getattr(error, "exceptions", [None])[0] or Exception(str(error))
    if isinstance(error, ImportError) and isinstance(error.__cause__, ModuleNotFoundError):
        error = error.__cause__
    stack = list(walk_tb(error.__traceback__))
    frames = [[make_absolute(frame.f_code.co_filename), line or 0] for frame, line in stack]
    text = get_exception_text(error)
    failure = {
        "kind": "error",
        "message": f"{type(error).__name__}: {text}" if text else type(error).__name__,
        "frames": frames,
        "in_fixture": is_in_fixture or any(f.f_code.co_name in FIXTURE_FUNCTIONS for f, _ in stack),
    }
    try:
        failure.update(classify_exception(error, text, stack, root))
    except Exception:
        # Looking at the test's objects runs their code. The traceback alone is still a report.
        return failure
    if failure["kind"] == "syntax":
        frames.append(
            [make_absolute(getattr(error, "filename", "")), getattr(error, "lineno", 0) or 0]
        )
    return failure


def classify_exception(
    error: BaseException, text: str, stack: list[tuple[FrameType, int]], root: str
) -> dict[str, Any]:
    """Return the facts that are specific to the type of `error`."""
    if any(base.__name__ in ASSERTION_TYPES for base in type(error).__mro__):
        return {"kind": "assertion"}
    if type(error).__name__ == "FixtureLookupError":
        return {"kind": "fixture", "message": f"no fixture is named {vars(error)['argname']}"}
    if isinstance(error, SyntaxError) and (error.filename or "").endswith(".py"):
        return {"kind": "syntax"}
    if isinstance(error, NameError):
        return describe_name_error(text, stack[-1][0])
    project_frames = [
        (frame, line) for frame, line in stack if is_project_file(frame.f_code.co_filename, root)
    ]
    site = RaiseSite(*project_frames[-1]) if project_frames else None
    if isinstance(error, ImportError):
        return describe_import_error(error, text, site.file if site else "")
    if isinstance(error, AttributeError):
        # A patch that decorates a test fails before any line of the test runs.
        return describe_attribute_error(error, text, stack[-1][0], site or RaiseSite(*stack[0]))
    if site is None:
        return {}
    match = WRONG_ARGUMENTS_PATTERN.match(text) if isinstance(error, TypeError) else None
    if match:
        return describe_argument_error(match[1], site, root)
    return {"self_made": site.is_independent_failure()}


def describe_name_error(text: str, frame: FrameType) -> dict[str, Any]:
    """After `from cart import *`, a name that resembles no other may be missing from `cart`."""
    match = re.match(r"name '(\w+)' is not defined", text)
    star_modules = [sys.modules.get(name) for name in list_star_imports(frame.f_code.co_filename)]
    known_names = [*frame.f_globals, *frame.f_locals, *frame.f_builtins]
    if not match or not star_modules or get_close_matches(match[1], known_names, cutoff=0.8):
        return {"kind": "name"}
    owner_files = [file for module in star_modules for file in list_defining_files(module)]
    return {"kind": "member", "owners": owner_files, "self_made": True}


def describe_import_error(error: ImportError, text: str, importer: str) -> dict[str, Any]:
    """Return the facts of an import that failed in the file `importer`."""
    name = error.name or ""
    match = re.match(r"cannot import name '(\w+)'", text)
    if match:
        owner_files = list_defining_files(sys.modules.get(name))
        message = "ImportError: " + text.partition(" (")[0]
        return {"kind": "member", "message": message, "owners": owner_files, "self_made": True}
    if type(error) is not ModuleNotFoundError or not name:
        return {"kind": "setup"}
    return {
        "kind": "import",
        "name": name,
        "owners": list_defining_files(sys.modules.get(name.rpartition(".")[0])),
        "attributes": list_used_attributes(importer, name),
        "search": [os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)],
    }


def describe_attribute_error(
    error: Any, text: str, last_frame: FrameType, site: RaiseSite
) -> dict[str, Any]:
    """Return the files that define the object that lacks the attribute."""
    quoted = re.findall(r"['\"](\w+)['\"]", text)
    name = getattr(error, "name", None) or (quoted[-1] if quoted else text)
    owner = find_attribute_owner(error, name, last_frame, site)
    if owner is None:
        return {}
    if owner is UNKNOWN:
        match = NO_ATTRIBUTE_PATTERN.search(text)
        owner = sys.modules.get(match[1]) or find_class(match[1]) if match else None
    owner = getattr(owner, "__dict__", {}).get("_spec_class") or owner
    bases = (owner if isinstance(owner, type) else type(owner)).__mro__
    if any(base.__module__ == "unittest.case" for base in bases):
        return {"kind": "typo"}
    is_static = isinstance(owner, (ModuleType, type)) or "mock" in type(owner).__module__
    is_misspelled = bool(
        owner is not None and get_close_matches(name, dir(type(owner)), cutoff=0.8)
    )
    is_caused_by_test = is_static or is_misspelled or site.is_owner_independent(name)
    return {"kind": "member", "owners": list_defining_files(owner), "self_made": is_caused_by_test}


def find_attribute_owner(error: Any, name: str, last_frame: FrameType, site: RaiseSite) -> Any:
    """Return the object that lacks `name`. Exceptions have `obj` only since Python 3.10."""
    if getattr(error, "obj", None) is not None:
        return error.obj
    if "'NoneType' object" in str(error):
        return None
    if last_frame is not site.frame:
        # mock.patch and monkeypatch raise on behalf of their target.
        for variable in ("target", "obj", "thing", "self", "cls"):
            if variable in last_frame.f_locals:
                return last_frame.f_locals[variable]
    return site.find_owner(name)


def describe_argument_error(qualified_name: str, site: RaiseSite, root: str) -> dict[str, Any]:
    """Return the files that define the function that rejected its arguments."""
    name = qualified_name.rpartition(".")[2]
    callees = [
        callee
        for callee in site.list_callees()
        if getattr(callee, "__name__", "") == name
        or (isinstance(callee, type) and name in ("__init__", "__new__", "object"))
    ]
    owner_files = [file for callee in callees for file in list_defining_files(callee)]
    if not callees:
        owner_files = [
            file
            for module in list(sys.modules.values())
            for file in list_defining_files(module)
            if is_project_file(file, root)
            and has_definition(module, qualified_name.partition(".")[0])
        ]
    return {"kind": "member", "owners": owner_files, "self_made": bool(callees)}


def has_definition(module: ModuleType, name: str) -> bool:
    """Before Python 3.10, the message names a method without its class."""
    definitions = [
        value
        for value in vars(module).values()
        if type(value).__name__ in ("function", "type") and value.__module__ == module.__name__
    ]
    return any(value.__name__ == name or name in vars(value) for value in definitions)


def find_class(name: str) -> Any:
    """Return the class `name` from the most recently imported module that has it, or None."""
    modules = [module for module in sys.modules.values() if isinstance(module, ModuleType)]
    candidates = (vars(module).get(name) for module in reversed(modules))
    return next((value for value in candidates if isinstance(value, type)), None)


def list_defining_files(owner: Any) -> list[str]:
    """Return the files that define a module, function, class or object, and its base classes."""
    if isinstance(owner, ModuleType):
        file = vars(owner).get("__file__")
        directories = [] if file else vars(owner).get("__path__", [])
        return (
            [make_absolute(file)] if file else [os.path.join(f, "__init__.py") for f in directories]
        )
    if type(owner).__name__ in ("function", "method"):
        return list_defining_files(sys.modules.get(owner.__module__, sys))
    bases = (owner if isinstance(owner, type) else type(owner)).__mro__
    return [
        file
        for base in bases
        for file in list_defining_files(sys.modules.get(base.__module__, sys))
    ]


def is_project_file(file: str, root: str) -> bool:
    """Return whether `file` is under `root` and is not an installed package."""
    if file.startswith("<") or "site-packages" in file:
        return False
    return os.path.realpath(file).startswith(root + os.sep)


def make_absolute(file: str) -> str:
    """Return the absolute path of `file`, unless it is a pseudo-file such as `<string>`."""
    return file if file.startswith("<") else os.path.abspath(file)


def get_exception_text(error: BaseException) -> str:
    """Return the truncated `str(error)`, or "" if that raises."""
    try:
        return str(error)[:2000]
    except Exception:
        return ""
