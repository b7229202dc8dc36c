"""Predict the write that an edit of one notebook cell makes."""

import json

from mokata.gates import FileWrite
from mokata.secrets import scan_added_text
from mokata_hooks.dialects.model import Payload
from mokata_hooks.dialects.payloads import get_text, get_value

_SOURCE_KEYS = ("new_source", "newCode")


def predict_cell_write(path: str, text: str, edit: Payload) -> FileWrite | None:
    """Apply `edit` to the notebook's current `text`. Return None if it edits no cell."""
    source = get_value(edit, _SOURCE_KEYS)
    source = "\n".join(source) if isinstance(source, list) else get_text(edit, _SOURCE_KEYS)
    if source is None:
        return None
    if scan_added_text(text, source, path):
        return FileWrite(path, fragments=(source,))  # JSON's escapes could hide it from the guard
    mode = get_text(edit, ("edit_mode", "editType"))
    lines = source.replace("\r\n", "\n").splitlines(keepends=True)
    try:
        notebook = json.loads(text)
        cells = notebook["cells"]
        if mode == "insert":
            cells.append({"source": lines})
        else:
            cell = _find_cell(cells, get_text(edit, ("cell_id", "cellId")))
            cell["source"] = [] if mode == "delete" else lines
    except ValueError, LookupError, TypeError, AttributeError:
        return FileWrite(path, fragments=(source,))
    return FileWrite(path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")


def _find_cell(cells: list[Payload], name: str | None) -> Payload:
    """Claude Code numbers the cells that have no id."""
    by_number = {f"cell-{number}": cell for number, cell in enumerate(cells)}
    return (by_number | {cell["id"]: cell for cell in cells if "id" in cell})[name or ""]
