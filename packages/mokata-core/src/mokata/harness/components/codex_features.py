"""The feature flag in Codex's `config.toml` that keeps the agent's commands visible to the hook.

Codex calls no hook for `write_stdin`, which types into a command that was started with a TTY.
Without the TTY feature, every command's standard input is closed.
"""

import re

from mokata.errors import InvalidInputError
from mokata.harness.components.base import Component
from mokata.harness.components.toml_server import import_tomlkit, parse_toml
from mokata.harness.install_target import HOOK_PROGRAM
from mokata.harness.pending_files import WiringDraft

TTY_FEATURE = "unified_exec_tty"
_TABLE = "features"
_COMMENT = "mokata: no hook sees what is typed into a TTY"
_GENERATED_LINE_PATTERN = rf"^.*{TTY_FEATURE} = false # {_COMMENT}\n?"


class CodexFeatures(Component):
    label = "no interactive commands"
    required_program = HOOK_PROGRAM

    def wire(self, draft: WiringDraft, path: str) -> None:
        text, name = draft.read(path) or "", draft.target.format_path(path)
        features = parse_toml(text, name).get(_TABLE, {})
        if not isinstance(features, dict):
            raise InvalidInputError(f"{name}: `{_TABLE}` is not a table.", "Correct it there.")
        if TTY_FEATURE not in features:
            draft.write(path, _add_flag(text), self.label)
        elif features[TTY_FEATURE]:
            draft.add_note(f"{name} enables {TTY_FEATURE}, so no hook sees what the agent types.")

    def unwire(self, draft: WiringDraft, path: str) -> None:
        text = draft.read(path) or ""
        if _COMMENT not in text:
            return
        if parse_toml(text, draft.target.format_path(path)).get(_TABLE) == {TTY_FEATURE: False}:
            text = re.sub(rf"(?m)\n?^\[{_TABLE}\]\n(?={_GENERATED_LINE_PATTERN})", "", text)
        draft.write(path, re.sub(f"(?m){_GENERATED_LINE_PATTERN}", "", text) or None, self.label)


def _add_flag(text: str) -> str:
    if _TABLE not in parse_toml(text, ""):  # An installation of the hooks alone has no tomlkit.
        return (text and f"{text}\n") + f"[{_TABLE}]\n{TTY_FEATURE} = false # {_COMMENT}\n"
    tomlkit = import_tomlkit()
    document = tomlkit.parse(text)
    flag = tomlkit.item(False)
    if not isinstance(document[_TABLE], tomlkit.items.InlineTable):  # It cannot hold a comment.
        flag.comment(_COMMENT)
    document[_TABLE][TTY_FEATURE] = flag
    return str(document.as_string())
