"""The hook's input and output, independent of any client's dialect."""

from mokata.records import LightStrEnum, Record
lazy from mokata.gates import FileWrite


class HookEventType(LightStrEnum):
    BEFORE_TOOL = "before-tool"
    AFTER_TOOL = "after-tool"
    """Whether the tool succeeded or failed."""
    SESSION_START = "session-start"
    PROMPT = "prompt"
    STOP = "stop"
    OTHER = "other"


class HookEvent(Record):
    event_type: HookEventType
    client: str
    session: str
    cwd: str
    """For a shell tool, the directory that its command starts in."""
    root: str = ""
    """The directory that the client was opened on, if the payload names it."""
    call_id: str = ""
    """The same when two hooks deliver one event, and new for a second attempt. May be empty."""
    command_id: str = ""
    """The same before and after one command."""
    writes: "tuple[FileWrite, ...]" = ()  # noqa: UP037
    """What a file tool or a patch is about to do."""
    command: str | None = None
    """The command line of a shell tool."""
    has_unseen_input: bool = False
    """The agent can type into the running command, and no hook is called for that."""
    mokata_tool: str = ""
    """The tool of mokata's MCP server that is being called."""
    can_reply: bool = True
    """False if no output of the hook would reach the agent."""
    source: str = ""
    """Why a session starts."""
    prompt: str = ""
    stop_hook_active: bool | None = None
    """Whether a hook has already refused this stop. None if the client does not report it."""
    last_message: str | None = None
    """The agent's final message, if the client provides it."""


class Verdict(Record):
    block_reason: str = ""
    """Refuses a tool call, reports on one that has run, or refuses to let the agent stop."""
    context: str = ""
    """Added to the agent's context without blocking anything."""
    warning: str = ""
    """Shown to the user when the hook itself fails."""


class HookResponse(Record):
    """The exit code and output of the hook's process."""

    exit_code: int = 0
    stdout: str = ""
    stderr: str = ""
