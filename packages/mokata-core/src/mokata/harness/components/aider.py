"""Settings in Aider's `.aider.conf.yml`, edited line by line."""

import json
import re

from mokata.errors import InvalidInputError
from mokata.harness.components.base import Component
from mokata.harness.install_target import CLI_PROGRAM, HOOK_PROGRAM, InstallScope, ScopedPath
from mokata.harness.launch_commands import build_hook_command
from mokata.harness.pending_files import WiringDraft

_MARKER_COMMENT = "  # mokata"


class AiderSetting(Component):
    key = ""

    def unwire(self, draft: WiringDraft, path: str) -> None:
        text = draft.read(path) or ""
        if generated_line := find_marked_line(self.key, text):
            draft.write(path, text.replace(generated_line, "") or None, self.label)

    def _set_value(self, draft: WiringDraft, path: str, value: str) -> bool:
        """Add or update the line for `key`. Return False if the user has set that key."""
        text = draft.read(path) or ""
        _require_plain_mapping(text, draft.target.format_path(path))
        line = f"{self.key}: {_quote_yaml(value)}{_MARKER_COMMENT}\n"
        if generated_line := find_marked_line(self.key, text):
            draft.write(path, text.replace(generated_line, line), self.label)
        elif re.search(rf"^[\"']?{self.key}[\"']?\s*:", text, re.MULTILINE):
            return False
        else:
            draft.write(path, (text and text.removesuffix("\n") + "\n") + line, self.label)
        return True


class AfterEditCheck(AiderSetting):
    key = "lint-cmd"
    label = "after-edit check"
    required_program = HOOK_PROGRAM
    is_guard = True

    def wire(self, draft: WiringDraft, path: str) -> None:
        # Aider runs one linter per file, so a second one would replace the user's.
        if not self._set_value(draft, path, build_hook_command(draft.target, "check-files")):
            draft.add_note(
                f"{draft.target.format_path(path)} has your own `{self.key}`, which stays, so no "
                f"edit is checked yet. Have your linter run `{HOOK_PROGRAM} check-files FILE...` "
                "too."
            )


class ReadPrompts(AiderSetting):
    directory: ScopedPath

    key = "read"
    label = "prompts"
    required_program = CLI_PROGRAM

    def wire(self, draft: WiringDraft, path: str) -> None:
        directory, text = self._get_directory(draft), draft.read(path) or ""
        item = _quote_yaml(directory)
        if self._set_value(draft, path, directory) or item in text:
            return
        block = re.search(r"^read:.*\n(?:\s*#.*\n)*([ ]*- )", text, re.MULTILINE)
        inline = re.search(
            r"^read:[ ]+(\[([^\]#]*[^\]#,\s])\]|[\w./\"'~-][^\n#,\[\]{}]*?)[ ]*(#.*)?$",
            text,
            re.MULTILINE,
        )
        if block:
            start = end = block.start(1)
            replacement = f"{block[1]}{item}{_MARKER_COMMENT}\n"
        elif inline:
            start, end, replacement = *inline.span(1), f"[{inline[2] or inline[1]}, {item}]"
        else:
            draft.add_note(
                f"Add {item} to `read` in {draft.target.format_path(path)} for mokata's prompts."
            )
            return
        draft.write(path, text[:start] + replacement + text[end:], self.label)

    def unwire(self, draft: WiringDraft, path: str) -> None:
        super().unwire(draft, path)
        if text := draft.read(path):
            item = re.escape(_quote_yaml(self._get_directory(draft)))
            stripped = re.sub(
                rf"^[ ]*- {item}{_MARKER_COMMENT}\n|, {item}(?=\])", "", text, flags=re.MULTILINE
            )
            draft.write(path, stripped, self.label)

    def _get_directory(self, draft: WiringDraft) -> str:
        target = draft.target
        if target.scope is InstallScope.PROJECT:
            return self.directory.project
        return target.resolve_path(self.directory)


def find_marked_line(key: str, text: str) -> str:
    """Return the line that mokata generated for `key`, or ""."""
    match = re.search(rf"^{key}: .*{_MARKER_COMMENT}$\n?", text, re.MULTILINE)
    return match[0] if match else ""


def _quote_yaml(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)  # a JSON string is also a YAML string


def _require_plain_mapping(text: str, name: str) -> None:
    """Raise unless `text` is one YAML document with unindented keys, so a line can be added."""
    first_line = re.search(r"^(?!---\s*$|\s*#|\s*$).*", text, re.MULTILINE)
    if (first_line and not re.match(r"[\"']?[\w-]+[\"']?\s*:", first_line[0])) or "\n..." in text:
        raise InvalidInputError(f"{name} is not a list of `key: value` lines.", "Correct it there.")
