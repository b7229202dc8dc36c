"""The base classes of wiring components, including those that are entries in a JSON file."""

import json
import os

from mokata.harness.install_target import ScopedPath
from mokata.harness.jsonc import JsoncDocument
from mokata.harness.launch_commands import BEFORE_TOOL
from mokata.harness.pending_files import WiringDraft
from mokata.records import Record

# The event types, as the hook names them.
BEFORE_TOOL_EVENT = BEFORE_TOOL
AFTER_TOOL_EVENT = "after-tool"
SESSION_START_EVENT = "session-start"
PROMPT_EVENT = "prompt"
STOP_EVENT = "stop"


class Component(Record):
    """One piece of a client's wiring, stored at `location`."""

    location: ScopedPath

    label = ""
    """Its name in a preview."""
    required_program = ""
    """The mokata executable that the component depends on."""
    is_guard = False
    """Whether the component enforces the gates."""

    def list_event_types(self) -> tuple[str, ...]:
        """Return the event types for which the component makes the client run the hook."""
        return ()

    def list_project_files(self) -> list[str]:
        """Return the relative paths that the component may have in a project."""
        return [
            location.project for location in (self.location, self.location.preferred) if location
        ]

    def wire(self, draft: WiringDraft, path: str) -> None:
        """Install or update the component at `path`. Change nothing if it is current."""
        raise NotImplementedError

    def unwire(self, draft: WiringDraft, path: str) -> None:
        """Remove the component from `path`."""
        raise NotImplementedError

    def is_present(self, draft: WiringDraft, path: str) -> bool:
        """Whether any version of mokata has wired this part."""
        forked = draft.fork()
        self.unwire(forked, path)
        return bool(forked.list_edits())


class JsonComponent(Component):
    allows_comments: bool = False
    """Whether the client accepts comments in this file."""
    preamble: tuple[tuple[str, object], ...] = ()
    """The members that the client requires in a new file. A file with only these is deleted."""

    def add_entries(self, document: JsoncDocument, draft: WiringDraft) -> None:
        raise NotImplementedError

    def remove_entries(self, document: JsoncDocument) -> None:
        raise NotImplementedError

    def read_document(self, draft: WiringDraft, path: str) -> JsoncDocument:
        return JsoncDocument(
            draft.read(path), draft.target.format_path(path), allows_comments=self.allows_comments
        )

    def wire(self, draft: WiringDraft, path: str) -> None:
        document = self.read_document(draft, path)
        before = document.text
        if not document.data:
            for key, value in self.preamble:
                document.set([key], value)
        self.add_entries(document, draft)
        if document.text != before:
            draft.write(path, document.text, self.label)

    def unwire(self, draft: WiringDraft, path: str) -> None:
        document = self.read_document(draft, path)
        before = document.text
        self.remove_entries(document)
        if document.text != before:
            preamble_only = json.dumps(dict(self.preamble), separators=(",", ":"))
            is_empty = "".join(document.text.split()) in ("{}", preamble_only)
            can_delete = is_empty and not os.path.islink(path)
            draft.write(path, None if can_delete else document.text, self.label)
