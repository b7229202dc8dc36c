"""Reading and atomically replacing text files."""

import os
import time

from mokata.errors import InvalidInputError

_DAY_SECONDS = 24 * 60 * 60


def read_text(path: str) -> str | None:
    """Read a file, dropping a BOM and normalizing line endings. None if it does not exist."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().removeprefix("\ufeff")
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return None


def read_regular_file(path: str) -> str | None:
    """Like `read_text`, but return None for a pipe or a device, whose read could block."""
    return read_text(path) if os.path.isfile(path) else None


def read_small_file(path: str, max_bytes: int) -> str | None:
    """Like `read_regular_file`, but also return None for a file over `max_bytes`."""
    return read_text(path) if os.path.isfile(path) and os.path.getsize(path) <= max_bytes else None


def read_text_strict(path: str, name: str, max_bytes: int) -> str | None:
    """Like `read_text`, but raise for a special file, invalid UTF-8 or over `max_bytes`.

    Errors refer to the file as `name`.
    """
    if not os.path.isfile(path):
        if os.path.exists(path):
            raise InvalidInputError(f"{name} is not a file.", "Put a file in its place.")
        return None
    try:
        with open(path, encoding="utf-8") as file:
            if os.fstat(file.fileno()).st_size > max_bytes:
                raise InvalidInputError(f"{name} is over {max_bytes:,} bytes.", "Make it smaller.")
            text = file.read().removeprefix("\ufeff")
    except FileNotFoundError:  # another process has just removed it
        return None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidInputError(f"{name} is not UTF-8 text.", "Save it as UTF-8.")
    return text


def list_directory(path: str) -> list[str]:
    """List sorted names, except hidden ones such as staged files. Empty if `path` is absent."""
    try:
        return sorted(name for name in os.listdir(path) if not name.startswith("."))
    except FileNotFoundError, NotADirectoryError:
        return []


def stage_file(
    path: str, content: str | bytes, *, executable: bool = False, sync: bool = True
) -> str:
    """Write a hidden sibling of `path`, to be renamed over it, and return its path."""
    directory, name = os.path.split(path)
    staged_path = os.path.join(directory, f".{name[:40]}.{os.urandom(4).hex()}.tmp")
    write_staged_file(path, staged_path, content, executable=executable, sync=sync)
    return staged_path


def write_staged_file(
    path: str,
    staged_path: str,
    content: str | bytes,
    *,
    executable: bool = False,
    sync: bool = True,
) -> None:
    """Create `staged_path` with the mode of `path`, so that private content stays private."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        with open(staged_path, "xb") as file:
            mode = os.stat(path if os.path.exists(path) else staged_path).st_mode
            os.chmod(staged_path, mode | 0o111 if executable else mode)
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
    except BaseException:
        remove_file(staged_path)
        raise


def write_atomic(path: str, content: str | bytes, *, sync: bool = True) -> None:
    """Replace a file so that a reader sees either the old content or the new."""
    staged_path = stage_file(path, content, sync=sync)
    try:
        os.replace(staged_path, path)
    except BaseException:
        remove_file(staged_path)
        raise


def remove_file(path: str) -> None:
    """Remove `path` if it exists."""
    if os.path.lexists(path):
        os.remove(path)


def remove_stale_files(directory: str) -> None:
    """Remove the files in `directory` that were last modified over a day ago."""
    for name in list_directory(directory):
        file = os.path.join(directory, name)
        try:
            if os.path.getmtime(file) < time.time() - _DAY_SECONDS:
                os.remove(file)
        except OSError:
            continue  # another process may have removed it


def get_file_stamp(file: str) -> str:
    """Return a token that changes when `file` is written, but not when its mode changes."""
    try:
        status = os.lstat(file)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
