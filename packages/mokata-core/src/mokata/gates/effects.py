"""The predicted effects of a tool call on files, for any tool."""

from mokata.records import Record


class FileWrite(Record):
    path: str
    """Absolute. Links and `..` are resolved later."""

    content: str | None = None
    """The complete resulting text, if it can be predicted."""

    fragments: tuple[str, ...] = ()
    """Text that will be inserted, when the complete text cannot be predicted."""

    is_deletion: bool = False

    is_certain: bool = True
    """False when the call only may change this file, as a formatter or a conditional write may."""


class Invocation(Record):
    """One call of mokata's own command line, however it was spelled."""

    argv: tuple[str, ...]
    """Without the program. An argument that cannot be known is "?"."""

    cwd: str

    assigned_variables: tuple[str, ...] = ()
    """Environment variables that the command line sets or unsets for it; "*" clears them all."""


class CommandEffects(Record):
    """The predicted effects of a shell command line."""

    writes: tuple[FileWrite, ...] = ()
    """One per file: the net effect of the whole command line."""

    invocations: tuple[Invocation, ...] = ()

    is_read_only: bool = False
    """True only when every part is known to change no file."""

    is_complete: bool = False
    """True only when `writes` is all that it can do to files, and each is known in full."""

    analysis_failure: str = ""
    """Why a command that may write could not be analyzed. Such a command is refused."""

    starts_interpreter: bool = False
    """It starts a shell or a REPL that takes its program from the command line's own input."""

    runs_git: bool = False
    """It may run a git command that does more than read, and so may move committed files."""
