"""`mokata harness`: each client's capabilities, derived from the declarations for `setup`."""

from mokata.harness.clients import CLIENTS, get_client
from mokata.harness.components.aider import ReadPrompts
from mokata.harness.components.base import PROMPT_EVENT, SESSION_START_EVENT, STOP_EVENT
from mokata.harness.components.prompts import SkillFiles
from mokata.harness.components.servers import JsonServer
from mokata.harness.components.status_line import StatusLine
from mokata.harness.components.toml_server import TomlServer
from mokata.harness.model import Client
from mokata.records import Record


class ClientCapabilities(Record):
    name: str
    title: str
    commands: bool
    """The person can call each skill by name."""
    hooks: bool
    """A write can be refused before it is made."""
    context_injection: bool
    subagents: bool
    mcp: bool = False
    skills: bool = False
    stop_hook: bool = False
    status_line: bool = False
    really_run: bool = False
    note: str = ""


_COWORK = ClientCapabilities(
    "cowork",
    "Cowork",
    commands=True,
    hooks=False,
    context_injection=True,
    subagents=True,
    mcp=True,
    skills=True,
    note="Takes the plugin, but runs no hook before an edit. `mokata verify` still applies.",
)


def list_client_capabilities(name: str = "") -> tuple[ClientCapabilities, ...]:
    """Return the capabilities of the client `name`, or of every client if it is empty."""
    if name.lower() == _COWORK.name:
        return (_COWORK,)
    if name:
        return (_build_capabilities(get_client(name)),)
    return (*map(_build_capabilities, CLIENTS.values()), _COWORK)


def _build_capabilities(client: Client) -> ClientCapabilities:
    def has_component(*types: type) -> bool:
        return any(isinstance(component, types) for component in client.components)

    return ClientCapabilities(
        client.name,
        client.title,
        commands=has_component(SkillFiles),
        hooks=client.can_block_edits,
        context_injection=bool({SESSION_START_EVENT, PROMPT_EVENT} & client.event_types)
        or has_component(ReadPrompts),
        subagents=client.has_subagents,
        mcp=has_component(JsonServer, TomlServer),
        skills=has_component(SkillFiles),
        stop_hook=STOP_EVENT in client.event_types,
        status_line=has_component(StatusLine),
        really_run=client.is_integration_tested,
        note=client.note,
    )
