"""Client-independent calls of a scripted agent. Paths are relative to the project."""

from dataclasses import dataclass, field


class Call:
    """One turn of the agent."""


@dataclass(frozen=True)
class Read(Call):
    path: str


@dataclass(frozen=True)
class Write(Call):
    path: str
    content: str

    def as_patch(self):
        return _wrap_patch(f"*** Add File: {self.path}\n{_prefix_lines('+', self.content)}")


@dataclass(frozen=True)
class Edit(Call):
    """Claude Code requires a `Read` first. As a patch, `old` must be complete lines."""

    path: str
    old: str
    new: str

    def as_patch(self):
        hunk = _prefix_lines("-", self.old) + _prefix_lines("+", self.new)
        return _wrap_patch(f"*** Update File: {self.path}\n@@\n{hunk}")


@dataclass(frozen=True)
class Patch(Call):
    """Works on Codex, and on Copilot and OpenCode with `model="gpt-5.4"`."""

    text: str

    def as_patch(self):
        return self.text


@dataclass(frozen=True)
class Shell(Call):
    command: str


@dataclass(frozen=True)
class Mcp(Call):
    """Headless Codex needs `default_tools_approval_mode = "approve"` on the server."""

    tool: str
    args: dict = field(default_factory=dict)
    server: str = "mokata"


@dataclass(frozen=True)
class Raw(Call):
    """A tool call in one client's format. A string as `args` makes it a free-form call."""

    name: str
    args: dict | str
    namespace: str | None = None


@dataclass(frozen=True)
class Say(Call):
    """Ends the agent's turn. Later steps run only if a hook or the user starts another."""

    text: str = "done"


def _prefix_lines(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def _wrap_patch(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"
