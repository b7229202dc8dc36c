"""Predict the writes of a file tool from its arguments."""

import os

from mokata.gates import FileWrite, resolve_path
from mokata.storage import read_text
from mokata_hooks.dialects.model import Payload
from mokata_hooks.dialects.payloads import get_text, get_value
lazy from mokata_hooks.dialects.notebooks import predict_cell_write
lazy from mokata_hooks.patches import predict_patch_writes

_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file", "filePath", "target_notebook")
_CONTENT_KEYS = ("content", "contents", "file_text")
_OLD_KEYS = ("old_string", "old_str", "oldString")
_NEW_KEYS = ("new_string", "new_str", "newString", "insert_text", "code", "code_edit")
_REPLACE_ALL_KEYS = ("replace_all", "replaceAll", "allow_multiple", "expected_replacements")
_PATCH_KEYS = ("patch", "patchText", "input", "command")


def _get_target_path(fields: Payload) -> str:
    if path := get_text(fields, _PATH_KEYS):
        return path
    raise ValueError("the call names no file")


def build_deletion(fields: Payload) -> FileWrite:
    """Return the write that deletes the file named in `fields`."""
    return FileWrite(_get_target_path(fields), is_deletion=True)


def predict_file_writes(fields: Payload, cwd: str) -> tuple[FileWrite, ...]:
    """Return the write to each file that a write, edit or patch tool will make."""
    if fields.get("command") == "view":  # `str_replace_editor` reads files too
        return ()
    patch = get_text(fields, _PATCH_KEYS) or ""
    if "*** " in patch and (writes := predict_patch_writes(patch, cwd)):
        return writes
    if "files" in fields:
        return tuple(
            FileWrite(_get_target_path({"path": path})) for path in _get_list(fields, "files")
        )
    by_file: dict[str, list[Payload]] = {}
    for edit in _get_list(fields, "edits", "replacements") or [{}]:
        merged = {**fields, **edit}
        by_file.setdefault(resolve_path(_get_target_path(merged), cwd), []).append(merged)
    return tuple(_predict_write(path, edits) for path, edits in by_file.items())


def _get_list(fields: Payload, *names: str) -> list[Payload]:
    items = get_value(fields, names) or []
    if not isinstance(items, list):
        raise TypeError(f"`{names[0]}` is not a list")
    return items


def _predict_write(path: str, edits: list[Payload]) -> FileWrite:
    content = get_text(edits[0], _CONTENT_KEYS)
    if content is not None:
        return FileWrite(path, content)
    text = (read_text(path) if os.path.isfile(path) else None) or ""
    is_notebook = path.lower().endswith(".ipynb") or "new_source" in edits[0]
    if is_notebook and (write := predict_cell_write(path, text, edits[0])):
        return write
    for edit in edits:
        old, new = (_get_normalized_text(edit, names) for names in (_OLD_KEYS, _NEW_KEYS))
        if old is None or new is None or old not in text or (text and not old):
            # The client may match more loosely, so only the new text is evaluated.
            added = (_get_normalized_text(item, (*_NEW_KEYS, "patch")) for item in edits)
            return FileWrite(path, fragments=tuple(filter(None, added)))
        text = text.replace(old, new, -1 if get_value(edit, _REPLACE_ALL_KEYS) else 1)
    return FileWrite(path, text)


def _get_normalized_text(edit: Payload, names: tuple[str, ...]) -> str | None:
    text = get_text(edit, names)
    return text and text.replace("\r\n", "\n")
