"""Normalizing the paths that clients and shells supply."""

import os


def resolve_path(path: str, cwd: str) -> str:
    """Return an absolute path with `~`, `..` and symbolic links resolved."""
    return os.path.realpath(
        os.path.join(to_native_path(cwd), os.path.expanduser(to_native_path(path)))
    )


def is_within(path: str, directory: str) -> bool:
    """Return whether the resolved `path` is `directory` or is under it."""
    return os.path.join(path, "").startswith(os.path.join(directory, ""))


def to_native_path(path: str, *, windows: bool = os.name == "nt") -> str:
    """Convert Windows drive paths, including Git Bash's `/d/x`, to this system's form.

    A backslash is a separator on every system: a Windows client may call a hook that runs under
    WSL.
    """
    path = path.replace("\\", "/").removeprefix("//?/")
    if path[:1].isalpha() and path[1:3] == ":/":
        drive, rest = path[0], path[2:]
    elif windows and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("/", ""):
        drive, rest = path[1], path[2:] or "/"
    else:
        return path
    return f"{drive.upper()}:{rest}" if windows else f"/mnt/{drive.lower()}{rest}"
