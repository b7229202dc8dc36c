"""The declaration of one coding client."""

from mokata.harness.components.base import BEFORE_TOOL_EVENT, Component
from mokata.harness.install_target import ScopedPath
from mokata.records import Record


class Client(Record):
    name: str
    title: str
    programs: tuple[str, ...]
    """Its executables. It counts as installed if any is on PATH."""
    components: tuple[Component, ...]
    overrides: tuple[ScopedPath, ...] = ()
    """Files that `setup` does not write, and in which wiring can be disabled."""
    aliases: tuple[str, ...] = ()
    """Other names under which the hook records it."""
    first_start_hint: str = ""
    """What the person must do before the hooks run."""
    note: str = ""
    has_subagents: bool = False
    is_integration_tested: bool = False
    """The project's tests drive the client itself, not only its documented formats."""

    @property
    def event_types(self) -> set[str]:
        return {
            event_type
            for component in self.components
            for event_type in component.list_event_types()
        }

    @property
    def can_block_edits(self) -> bool:
        return BEFORE_TOOL_EVENT in self.event_types
