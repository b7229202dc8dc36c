"""What word expansion and the simulators may use of the shell that calls them."""

from abc import ABC, abstractmethod
lazy from collections.abc import Callable, Mapping
lazy from typing import Self

from mokata_hooks.shell.programs import UNSAFE_VARIABLE_PREFIXES
from mokata_hooks.shell.state import UNKNOWN, AnalysisState, JumpSignal, Outcome, Stream
lazy from mokata.gates import Invocation
lazy from mokata_hooks.shell.budget import AnalysisBudget
lazy from mokata_hooks.shell.heredocs import Heredoc
lazy from mokata_hooks.shell.syntax import Node
lazy from mokata_hooks.shell.virtual_fs import Stash, VirtualFileSystem

type Expander = Callable[[ShellContext, str], str]
"""Expands a word that is nested in a parameter expansion."""


class Findings(AnalysisState):
    """The results of the analysis so far, shared by a shell and all of its subshells."""

    def __init__(self, cwd: str, env: Mapping[str, str], budget: AnalysisBudget) -> None:
        super().__init__(cwd, budget)
        self.env = env
        self.invocations: list[Invocation] = []
        self.heredocs: dict[str, Heredoc] = {}
        self.has_head_moved = self.has_index_changed = False
        """After either, git's output is stale for the rest of the command."""
        self.stashes: list[Stash] = []
        self.python_stdout: object = None
        """Where an inline Python program prints."""
        self.stdin = Stream(UNKNOWN)
        """The standard input of the whole command line."""
        self.starts_interpreter = False
        self.runs_git = False
        self.has_assumed_success = False
        """A command whose result is unknown was assumed to succeed."""
        self.is_bulk_operation = False
        """One command is being repeated over many files."""
        self.capture_depth = 0
        """Above zero while output is captured, and so must be computed before files change."""
        self.exit_traps: list[tuple[ShellContext, str]] = []
        self._files: VirtualFileSystem | None = None

    @property
    def files(self) -> VirtualFileSystem:
        if self._files is None:
            self._files = VirtualFileSystem(self)
        return self._files

    @property
    def has_files(self) -> bool:
        """False until the command accesses a file, so that `virtual_fs` need not be imported."""
        return self._files is not None


class ShellContext(ABC):
    """One shell's state, with callbacks into the interpreter. A `Protocol` would load `typing`."""

    def __init__(self, findings: Findings, cwd: str) -> None:
        self.findings = findings
        self.cwd = cwd
        self.variables: dict[str, list[str]] = {}
        """Every variable is an array. `@` holds the positional parameters."""
        self.functions: dict[str, Node] = {}
        self.exported_names: tuple[str, ...] = ()
        self.depth = 0

    def fork(self) -> Self:
        child = type(self)(self.findings, self.cwd)
        child.variables = dict(self.variables)
        child.functions = dict(self.functions)
        child.exported_names = self.exported_names
        child.depth = self.depth
        return child

    def get_variable(self, name: str) -> list[str] | None:
        if name == "PWD":
            return [self.cwd]
        if name in self.variables:
            return self.variables[name]
        return [self.findings.env[name]] if name in self.findings.env else None

    @property
    def is_bash(self) -> bool:
        return "bash" in (self.get_variable("SHELL") or ["bash"])[0]

    def export_variable(self, name: str) -> None:
        if name not in self.exported_names:
            self.exported_names += (name,)
        if name.startswith(UNSAFE_VARIABLE_PREFIXES):
            self.findings.has_unmodeled_effects = True

    def expand_words(self, words: tuple[str, ...]) -> list[str]:
        return [value for word in words for value in self.expand_word(word)]

    def run_script(self, text: str, stdin: Stream) -> Outcome:
        """Run `text` as a complete script, which `exit` ends."""
        try:
            return self.run_text(text, stdin)
        except JumpSignal:
            return Outcome()

    def run_in_subshell(self, node: Node, stdin: Stream) -> Outcome:
        try:
            return self.fork().run(node, stdin)
        except JumpSignal:
            return Outcome()

    def run_conditionally(self, node: Node, stdin: Stream) -> Outcome:
        """Run `node` as a branch that may not be taken, so that its writes are not certain."""
        cwd, variables = self.cwd, dict(self.variables)
        self.findings.conditional_depth += 1
        try:
            output = self.run(node, stdin).output
        finally:
            self.findings.conditional_depth -= 1
        self.cwd = cwd if self.cwd == cwd else UNKNOWN
        self.invalidate_changed_variables(variables)
        return Outcome(None, lambda: output.peek() and output.peek() + UNKNOWN)

    def invalidate_changed_variables(self, earlier_variables: dict[str, list[str]]) -> None:
        """Make each variable unknown that differs from `earlier_variables`."""
        for name, values in self.variables.items():
            if values != earlier_variables.get(name):
                self.variables[name] = [UNKNOWN]

    def combine_outcomes(self, outcomes: list[Outcome]) -> Outcome:
        """Combine the outcomes of commands that ran in sequence."""
        succeeds = outcomes[-1].succeeds if outcomes else True
        return Outcome(succeeds, lambda: "".join(outcome.output.peek() for outcome in outcomes))

    def capture_output(self, source: str) -> str:
        """Run `source` in a subshell and return its output, as command substitution does."""
        if source.lstrip().startswith("<"):
            source = "cat " + source
        self.findings.capture_depth += 1
        try:
            return self.fork().run_script(source, Stream(UNKNOWN)).output.read()
        finally:
            self.findings.capture_depth -= 1

    @abstractmethod
    def expand_word(self, word: str) -> list[str]: ...

    @abstractmethod
    def run_text(self, text: str, stdin: Stream) -> Outcome: ...

    @abstractmethod
    def run(self, node: Node, stdin: Stream) -> Outcome: ...

    @abstractmethod
    def call_program(self, argv: list[str], stdin: Stream) -> Outcome: ...


class Call:
    """One program with its expanded arguments: the input of a simulator."""

    def __init__(self, shell: ShellContext, name: str, args: list[str], stdin: Stream) -> None:
        self.shell = shell
        self.name = name
        self.args = args
        self.stdin = stdin
        self.findings = shell.findings
        self.cwd = shell.cwd

    @property
    def files(self) -> VirtualFileSystem:
        return self.findings.files

    def resolve_path(self, name: str, follow: bool = True) -> str:
        """Return the absolute path of the operand `name`. See `VirtualFileSystem.resolve_path`."""
        return self.files.resolve_path(self.cwd, name, follow)

    def has_written(self, name: str, follow: bool = True) -> bool:
        """Return whether the command line has already changed the file `name`."""
        return self.findings.has_files and self.resolve_path(name, follow) in self.files.texts

    def read(self, name: str) -> str:
        """Return the text of the file operand `name`, where `-` is standard input."""
        if name in ("-", "/dev/stdin"):
            return self.stdin.read()
        return self.files.read(self.resolve_path(name))

    def read_supplied_script(self, name: str) -> str:
        """Read a script that the agent supplies, in this command or in a temporary directory.

        Any other script is UNKNOWN: it belongs to the project, and the tree is compared after it
        runs.
        """
        supplied_prefixes = ["/dev/"]
        if not name.startswith(f"{self.findings.cwd}/") and self.name not in ("source", "."):
            temporary = ["/tmp", *(self.shell.get_variable("TMPDIR") or ())]
            supplied_prefixes += [f"{directory.rstrip('/')}/" for directory in temporary]
        is_supplied = (
            name == "-" or name.startswith(tuple(supplied_prefixes)) or self.has_written(name)
        )
        return self.read(name) if is_supplied else UNKNOWN

    def invoke_mokata(self, args: list[str]) -> Outcome:
        """Record a call of the mokata CLI with `args`."""
        argv = tuple("?" if UNKNOWN in arg else arg for arg in args)
        cwd = self.findings.cwd if UNKNOWN in self.cwd else self.cwd
        invocation = Invocation(argv, cwd, self.shell.exported_names)
        if invocation not in self.findings.invocations:
            self.findings.invocations.append(invocation)
        return self.findings.mark_opaque()
