"""JSON documents: users' input, and the versioned files that mokata stores."""

lazy import json
lazy from typing import Any

from mokata import fast_json
from mokata.codec import dump, load
from mokata.errors import InvalidInputError, MokataError, NewerVersionError
from mokata.records import Record
from mokata.storage.files import read_text_strict

MAX_DEPTH = 64
"""The limit on nested lists and objects in any JSON document."""
MAX_COMMITTED_BYTES = 20_000_000
"""The size limit of a committed file, which is untrusted input from any branch."""
_MAX_LOCAL_BYTES = 1_000_000_000
NEWER_VERSION_FIX = "Upgrade mokata, or else run `mokata repair`."


class CorruptFileError(MokataError):
    """A file that mokata stores cannot be read."""

    is_newer = False


def parse_json_object(text: str, name: str) -> dict[str, Any]:
    """Parse a JSON object. Errors refer to `text` as `name`."""
    try:
        data = fast_json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except RecursionError:
        raise _build_depth_error(name) from None
    except ValueError as error:
        raise _build_syntax_error(text, name, error) from None
    if not isinstance(data, dict):
        raise InvalidInputError(
            f"{name} does not hold a JSON object.", "Make its top level `{...}`."
        )
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(data):
        raise _build_depth_error(name)
    return data


def has_conflict(text: str) -> bool:
    """Return whether `text` contains a merge conflict marker."""
    return "\n<<<<<<< " in f"\n{text}"


def render_json(value: object) -> str:
    """Serialize `value` as indented JSON with a final newline."""
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def get_schema_version(record_class: type[Record]) -> int:
    """Return the version in which documents of `record_class` are written."""
    return len(record_class._migrations) + 1


def render_document(record: Record, *, is_indented: bool = False) -> str:
    """Serialize `record` with its schema version. Indenting takes several times as long."""
    document = {"schema_version": get_schema_version(type(record)), **dump(record, defaults=False)}
    return render_json(document) if is_indented else fast_json.dumps(document) + "\n"


def load_document[R: Record](cls: type[R], data: dict[str, Any]) -> R:
    """Build a record from a document, migrating an older version and rejecting a newer one."""
    fields, current_version = dict(data), get_schema_version(cls)
    version = fields.pop("schema_version", None)
    if isinstance(version, int) and version > current_version:
        raise NewerVersionError("A newer mokata wrote it.", "Upgrade mokata.")
    if version not in range(1, current_version + 1):
        raise InvalidInputError(f"`schema_version` is not {current_version}.")
    for migrate in cls._migrations[int(version) - 1 :]:
        fields = migrate(fields)
    return load(cls, fields)


def read_committed(path: str, name: str) -> str | None:
    """Read a committed file under `.mokata/`, or return None if it does not exist."""
    return read_text_strict(path, name, MAX_COMMITTED_BYTES)


def read_document[R: Record](cls: type[R], path: str) -> R | None:
    """Read one of mokata's own files, or return None if it does not exist."""
    try:
        text = read_text_strict(path, "It", _MAX_LOCAL_BYTES)
        return None if text is None else load_document(cls, parse_json_object(text, "It"))
    except (InvalidInputError, OSError) as error:
        cause = error.cause if isinstance(error, InvalidInputError) else f"{error.strerror}."
        is_newer = isinstance(error, NewerVersionError)
        fix = NEWER_VERSION_FIX if is_newer else "Run `mokata repair`."
        corrupt_error = CorruptFileError(f"{path} cannot be read. {cause}", fix)
        corrupt_error.is_newer = is_newer
        raise corrupt_error from None


def read_disposable[R: Record](cls: type[R], path: str) -> R | None:
    """Like `read_document`, but treat a corrupt file as absent.

    Only for a file that is regenerated later, and whose loss bypasses no gate.
    """
    try:
        return read_document(cls, path)
    except CorruptFileError:
        return None


def _build_syntax_error(text: str, name: str, error: ValueError) -> InvalidInputError:
    if not text.strip():
        return InvalidInputError(f"{name} is empty.", "Put its content back.")
    if "\0" in text:
        return InvalidInputError(f"{name} is not UTF-8 text.", "Save it as UTF-8.")
    if has_conflict(text):
        return InvalidInputError(f"{name} holds a merge conflict.", "Resolve it.")
    return InvalidInputError(f"{name} is not valid JSON: {error}.", "Correct it there.")


def _build_depth_error(name: str) -> InvalidInputError:
    return InvalidInputError(f"{name} is nested over {MAX_DEPTH} levels deep.", "Flatten it.")


def _is_too_deep(data: object) -> bool:
    level: list[Any] = [data]
    for _ in range(MAX_DEPTH):
        members = (
            container.values() if type(container) is dict else container for container in level
        )
        level = [item for items in members for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key `{key}` appears twice")
        data[key] = value
    return data
