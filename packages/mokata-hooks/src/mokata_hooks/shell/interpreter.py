"""Simulate the shell: lists, pipelines, variables and program calls.

A command whose result is unknown is assumed to succeed, as its author expects. What runs only after
such a command fails, or after a condition whose result is unknown, is a conditional branch, and its
writes are not certain.
"""

from mokata_hooks.shell import programs, registry, simple_parser
from mokata_hooks.shell.budget import LimitExceededError
from mokata_hooks.shell.context import Call, ShellContext
from mokata_hooks.shell.state import SPECIAL_CHARACTERS, UNKNOWN, Outcome, PreparedCommand, Stream
from mokata_hooks.shell.syntax import Command, Node, Pipeline, Redirect, Script
lazy from mokata_hooks.shell import control_flow, parser, redirects, variables, words

MAX_DEPTH = 80


class Shell(ShellContext):
    def expand_word(self, word: str) -> list[str]:
        if SPECIAL_CHARACTERS.isdisjoint(word) or word in ("[", "{}"):
            return [word]
        quote, content = word[0], word[1:-1]
        if quote in "'\"" and word[-1] == quote and quote not in content:
            is_literal = "\\\\" not in content and "$" not in content and "`" not in content
            if quote == "'" or (is_literal and "\\\n" not in content):
                return [content]
        return words.expand_word(self, word)

    def run_text(self, text: str, stdin: Stream) -> Outcome:
        if UNKNOWN in text:
            self.findings.mark_opaque()
            text = text.replace(UNKNOWN, "$?")
        script = simple_parser.parse_simple_script(text)
        if script is None:
            script = parser.parse_script(text, self.findings)
        return self.run(script, stdin)

    def run(self, node: Node, stdin: Stream) -> Outcome:
        self.findings.consume()
        if self.depth > MAX_DEPTH:
            raise LimitExceededError(f"it nests more than {MAX_DEPTH} levels deep")
        self.depth += 1
        try:
            match node:
                case Script():
                    return self._run_steps(node, stdin)
                case Pipeline():
                    return self._run_pipeline(node, stdin)
                case Command():
                    return self._run_command(node, stdin)
            return control_flow.run_compound(self, node, stdin)
        finally:
            self.depth -= 1

    def _run_steps(self, script: Script, stdin: Stream) -> Outcome:
        outcomes: list[Outcome] = []
        has_unknown_condition = False  # A condition in this list has an unknown result.
        for operator, node in script.steps:
            if self.depth == 1:
                self.findings.budget.start_statement()
            previous_result = outcomes[-1].succeeds if operator != ";" else None
            if previous_result is not None and previous_result != (operator == "&&"):
                self.findings.has_skipped |= not _is_harmless(node)
                continue
            is_uncertain = operator != ";" and previous_result is None
            self.findings.depends_on_success |= (
                self.findings.has_assumed_success and operator != "&&"
            )
            self.findings.has_assumed_success |= is_uncertain
            has_unknown_condition &= is_uncertain
            run = (
                self.run_conditionally
                if is_uncertain and (has_unknown_condition or operator == "||")
                else self.run
            )
            outcomes.append(run(node, stdin))
            has_unknown_condition |= outcomes[-1].succeeds is None and _is_condition(node)
            if is_uncertain:
                outcomes[-1].succeeds = None
            if self.findings.capture_depth:
                outcomes[-1].output.peek()
        return self.combine_outcomes(outcomes)

    def _run_pipeline(self, pipeline: Pipeline, stdin: Stream) -> Outcome:
        outcome = Outcome()
        for stage in pipeline.stages:
            outcome = self.run_in_subshell(stage, stdin)
            stdin = outcome.output
        return outcome

    def _run_command(self, command: Command, stdin: Stream) -> Outcome:
        # Words are expanded before a redirect empties its file.
        run_prepared = self._prepare_command(command)
        if not all(map(_is_discarded, command.redirects)):
            return redirects.run_redirected(self, command, run_prepared, stdin)
        outcome = run_prepared(stdin)
        is_silenced = any(redirect.descriptor in ("", "1") for redirect in command.redirects)
        return Outcome(outcome.succeeds, "") if is_silenced else outcome

    def _prepare_command(self, command: Command) -> PreparedCommand:
        if (body := command.body) is not None:
            return lambda stdin: self.run(body, stdin)
        if command.words and (
            "=" in command.words[0] or command.words[0] in programs.DECLARATION_BUILTINS
        ):
            return variables.prepare_assignments(self, command.words)
        if _is_deferrable(command) and command.words[0] not in self.functions:
            # Its wildcards need not be matched unless something depends on what it prints.
            child, words = self.fork(), command.words

            def compute_output(stdin: Stream) -> str:
                return child.call_program(child.expand_words(words), stdin).output.read()

            return lambda stdin: Outcome(None, lambda: compute_output(stdin))
        argv = self.expand_words(command.words)
        return lambda stdin: self.call_program(argv, stdin)

    def call_program(self, argv: list[str], stdin: Stream) -> Outcome:
        self.findings.consume()
        if not argv:
            return Outcome(True, "")
        if argv[0] in self.functions:
            return control_flow.call_function(self, argv, stdin)
        return registry.simulate_program(
            argv[0], Call(self, programs.normalize_program_name(argv[0]), argv[1:], stdin)
        )


def _is_discarded(redirect: Redirect) -> bool:
    duplicates = redirect.operator == ">&" and redirect.target in ("1", "2")
    return duplicates or (redirect.target == "/dev/null" and redirect.operator != "<")


def _is_harmless(node: Node) -> bool:
    if not isinstance(node, Command) or not node.words:
        return False
    if any("(" in word or "`" in word for word in node.words):
        return False
    is_known = node.words[0] in programs.READ_ONLY_PROGRAMS or node.words[0] == "exit"
    return is_known and all(map(_is_discarded, node.redirects))


def _is_condition(node: Node) -> bool:
    """Return whether `node` runs for its exit status, so that it is not expected to succeed."""
    if isinstance(node, Pipeline):
        return _is_condition(node.stages[-1])
    if not isinstance(node, Command):
        return node.is_condition
    if node.body is not None:
        return _is_condition(node.body)
    is_silenced = any(
        redirect.target == "/dev/null" and _is_discarded(redirect) for redirect in node.redirects
    )
    return is_silenced or (bool(node.words) and programs.is_condition_command(node.words))


def _is_deferrable(command: Command) -> bool:
    """Return whether `command` is read-only, has wildcards, and matters only for its output."""
    has_wildcard = any("*" in word for word in command.words)
    return (
        has_wildcard and _is_harmless(command) and not programs.has_non_output_effect(command.words)
    )
