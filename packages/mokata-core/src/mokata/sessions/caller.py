"""Identifying the caller as a person or a coding agent's session."""

import os
import time

from mokata.project import Project
from mokata.records import LightStrEnum, Record
from mokata.storage.files import list_directory, write_atomic
lazy from mokata.storage.documents import read_disposable, render_document

PIN_VARIABLE = "MOKATA_SESSION_ID"
NOTICES_DIRECTORY = "told"


class Interface(LightStrEnum):
    CLI = "cli"
    MCP = "mcp"
    API = "api"
    HOOK = "hook"


class ClientEnvironmentMarkers(Record):
    """The variables that a coding client sets for the commands that its agent runs."""

    client: str
    session_variable: str = ""
    marker_variable: str = ""


CLIENT_MARKERS = (
    # Not CLAUDECODE, which the editor extensions also set in a person's own terminal.
    ClientEnvironmentMarkers("claude", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION"),
    ClientEnvironmentMarkers("codex", "CODEX_THREAD_ID"),
    ClientEnvironmentMarkers("copilot", "COPILOT_AGENT_SESSION_ID"),
    ClientEnvironmentMarkers("gemini", "GEMINI_SESSION_ID", "GEMINI_CLI"),
    ClientEnvironmentMarkers("opencode", "OPENCODE_SESSION_ID"),
    ClientEnvironmentMarkers("cursor", "", "CURSOR_AGENT"),
    ClientEnvironmentMarkers("vscode", "", "COPILOT_AGENT"),
    ClientEnvironmentMarkers("cascade", "", "WINDSURF_CASCADE_TERMINAL"),
)


class Session(Record):
    id: str
    client: str = ""
    """Set once a hook has seen the session."""
    runs: tuple[str, ...] = ()
    """The runs that it opened or resumed, the latest last."""
    began_at: float = 0.0
    """When a hook first saw it."""


class Caller(Record):
    interface: Interface
    session: str = ""
    is_known_agent: bool = False
    """This project's hooks have seen the session, so it is certainly an agent's."""
    pinned_run_id: str = ""
    """The run named by MOKATA_SESSION_ID."""
    actor: str = "agent"

    @classmethod
    def detect(cls, project: Project, interface: Interface) -> Caller:
        """Identify the caller from this process's environment."""
        env = os.environ
        claimed = [
            name for markers in CLIENT_MARKERS if (name := _get_claimed_session(project, markers))
        ]
        confirmed = [name for name in claimed if read_session(project, name).client]
        names = ("MOKATA_ACTOR", "USER", "USERNAME", "LOGNAME")
        return cls(
            interface=interface,
            session=next(iter(confirmed + claimed), ""),
            is_known_agent=bool(confirmed),
            pinned_run_id=get_pinned_run_id(),
            actor=next(filter(None, map(env.get, names)), "human"),
        )

    @property
    def scope(self) -> str:
        """The session and pinned run that an approval is bound to."""
        return "/".join(filter(None, (self.session, self.pinned_run_id)))


def get_pinned_run_id() -> str:
    """Return the run id in MOKATA_SESSION_ID, or ""."""
    return sanitize_file_name(os.environ.get(PIN_VARIABLE, ""))


def sanitize_file_name(identifier: str) -> str:
    """Convert an untrusted id to a safe file name."""
    return "".join(c if c.isalnum() or c == "-" else "_" for c in identifier[:60])


def get_session_path(project: Project, session_id: str) -> str:
    """Return the path of a session's state file."""
    return project.get_local_path(f"sessions/{sanitize_file_name(session_id)}.json")


def get_notice_path(project: Project, session_id: str, topic: str) -> str:
    """Return the file that records a session's last notice on `topic`, to avoid repeating it."""
    return project.get_local_path(f"{NOTICES_DIRECTORY}/{topic}.{sanitize_file_name(session_id)}")


def read_session(project: Project, session_id: str) -> Session:
    """Return the stored session, or an empty one."""
    stored = read_disposable(Session, get_session_path(project, session_id)) if session_id else None
    return stored or Session(session_id)


def record_activity(project: Project, session_id: str, client: str) -> bool:
    """Record that a hook saw this session just now, and return whether that is the first time."""
    if not session_id:
        return False
    session, path = read_session(project, session_id), get_session_path(project, session_id)
    if session.client:
        os.utime(path)
    else:
        project.create_local_directory()
        updated = session.replace(client=client, began_at=time.time())
        write_atomic(path, render_document(updated), sync=False)
    return not session.client


def find_latest_session(project: Project, client: str) -> str:
    """Return the id of the session of `client` that a hook saw last, or ""."""
    paths = [
        project.get_local_path(f"sessions/{name}")
        for name in list_directory(project.get_local_path("sessions"))
    ]
    for path in sorted(paths, key=os.path.getmtime, reverse=True):
        session = read_disposable(Session, path)
        if session and session.client == client:
            return session.id
    return ""


def _get_claimed_session(project: Project, markers: ClientEnvironmentMarkers) -> str:
    if session := os.environ.get(markers.session_variable):
        return session
    has_marker = os.environ.get(markers.marker_variable)
    return find_latest_session(project, markers.client) if has_marker else ""
