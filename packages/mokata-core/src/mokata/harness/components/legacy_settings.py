"""Settings and prompts written by `setup` of mokata 0.0.25, the package on the public index."""

import os
import re
from collections.abc import Iterable

from mokata.harness.components.base import Component, JsonComponent
from mokata.harness.components.generated_marker import FileAuthor, detect_author
from mokata.harness.components.hooks import iter_installed_hooks
from mokata.harness.components.prompts import PromptFiles, get_prompt_file
from mokata.harness.components.servers import SERVER_NAME
from mokata.harness.install_target import SERVER_PROGRAM
from mokata.harness.jsonc import JsoncDocument, coerce_list
from mokata.harness.pending_files import WiringDraft, list_child_paths

_ALLOW_KEYS = ("permissions", "allow")
_WILDCARD_GRANT = f"mcp__{SERVER_NAME}__*"
_WRAPPED_STATUS_LINE_KEYS = ("statusLine", "_mokataWrapped")
_DESCRIPTION_PREFIX = "mokata ·"
_DESCRIPTION_PATTERN = rf"""(?m)^description(:| =) ["']?{_DESCRIPTION_PREFIX}"""


class LegacySettings(JsonComponent):
    """Removes 0.0.25's status line wrapper and its wildcard grant, which covers running tests."""

    label = "what mokata 0.0.25 left"
    required_program = SERVER_PROGRAM

    def wire(self, draft: WiringDraft, path: str) -> None:
        self.unwire(draft, path)

    def unwire(self, draft: WiringDraft, path: str) -> None:
        # Only its hooks have `args`. Without them, the same grant is the user's own choice.
        original = JsoncDocument(
            draft.read_original(path), draft.target.format_path(path), allows_comments=False
        )
        if any("args" in hook.handler for hook in iter_installed_hooks(original.data)):
            super().unwire(draft, path)

    def remove_entries(self, document: JsoncDocument) -> None:
        allowed = coerce_list(document.get(_ALLOW_KEYS))
        if _WILDCARD_GRANT in allowed:
            document.remove([*_ALLOW_KEYS, allowed.index(_WILDCARD_GRANT)])
        if isinstance(user_status_line := document.get(_WRAPPED_STATUS_LINE_KEYS), dict):
            document.set(_WRAPPED_STATUS_LINE_KEYS[:1], user_status_line)


def describe_legacy_prompts(draft: WiringDraft, components: Iterable[tuple[Component, str]]) -> str:
    """Return a warning about 0.0.25's skills and commands, or "".

    They are not deleted, because they have no marker that would show an edit.
    """
    directories = dict.fromkeys(
        os.path.dirname(path) if os.path.basename(path) == SERVER_NAME else path
        for component, path in components
        if isinstance(component, PromptFiles)
    )
    names = [
        draft.target.format_path(directory)
        for directory in directories
        if _has_legacy_prompts(draft, directory)
    ]
    if not names:
        return ""
    return (
        f"mokata 0.0.25 left prompts in {' and '.join(names)} that name tools which this mokata "
        f"lacks. Delete those whose description begins with `{_DESCRIPTION_PREFIX}`."
    )


def _has_legacy_prompts(draft: WiringDraft, directory: str) -> bool:
    files = filter(os.path.isfile, map(get_prompt_file, list_child_paths(directory)))
    texts = (draft.read(file) or "" for file in files if os.access(file, os.R_OK))
    return any(
        re.search(_DESCRIPTION_PATTERN, text) and detect_author(text) is FileAuthor.USER
        for text in texts
    )
