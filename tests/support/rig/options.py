"""The keyword arguments of `run_client`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    prompt: str = "go"
    model: str | None = None
    """A gpt-5 name makes Copilot and OpenCode change files by patch."""
    timeout: float = 180
    check: bool = True
    """Fail unless the client exited with 0 and every step ran."""
    trust: bool = True
    """Trust the project directory in advance."""
    hook_trust: bool = True
    """Trust each hook in advance too, which Codex asks for separately."""
    allowed_servers: Sequence[str] = ("mokata",)
    """MCP servers whose tools Claude Code may call without a grant in the project's settings."""
    home: Path | None = None
    """A directory to copy in as the client's HOME, for user-scope configuration."""
    before: str | None = None
    """A shell command to run first in the sandbox, where $CLIENT starts the client."""
    tui: Sequence[Sequence[str]] = ()
    """Drive the interactive client: each entry is a pattern to wait for, then tmux keys to send."""
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    path: Sequence[Path] = ()
    """Directories to mount in the sandbox and to put first on PATH."""
    read_only: Sequence[Path] = ()
    """Other paths to mount read-only in the sandbox."""
