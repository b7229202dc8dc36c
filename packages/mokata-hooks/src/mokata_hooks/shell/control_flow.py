"""Run compound statements and shell functions."""

from mokata_hooks.shell import arithmetic, words
from mokata_hooks.shell.compound import (
    Arithmetic,
    Case,
    ExtendedTest,
    For,
    Function,
    Group,
    If,
    Negation,
    While,
)
from mokata_hooks.shell.context import ShellContext
from mokata_hooks.shell.globs import MAX_PATTERN_LENGTH, matches_glob
from mokata_hooks.shell.state import UNKNOWN, JumpSignal, Outcome, Stream
from mokata_hooks.shell.syntax import Node, Script

MAX_ITERATIONS = 1000


def run_compound(shell: ShellContext, node: Node, stdin: Stream) -> Outcome:
    """Run `node`, which is one of the classes of `compound`."""
    match node:
        case Group():
            return (shell.run_in_subshell if node.is_subshell else shell.run)(node.body, stdin)
        case Negation():
            outcome = shell.run(node.body, stdin)
            outcome.succeeds = None if outcome.succeeds is None else not outcome.succeeds
            return outcome
        case Arithmetic():
            value = arithmetic.evaluate_arithmetic(
                shell, words.expand_heredoc(shell, node.expression)
            )
            return Outcome(None if value == UNKNOWN else value != "0", "")
        case ExtendedTest():
            return _run_test(shell, node, stdin)
        case If():
            return _run_if(shell, node, stdin)
        case Case():
            return _run_case(shell, node, stdin)
        case For():
            return _run_for(shell, node, stdin)
        case While():
            return _run_while(shell, node, stdin)
        case Function():
            shell.functions[node.name] = node.body
            return Outcome(True, "")
    raise TypeError(f"node is not a compound statement: {type(node).__name__}")


def _run_test(shell: ShellContext, node: ExtendedTest, stdin: Stream) -> Outcome:
    if len(node.operands) == 3 and node.operands[1] in ("=", "==", "!="):
        is_match = _match_patterns(
            shell, words.expand_unsplit(shell, node.operands[0]), node.operands[2:]
        )
        return Outcome(None if is_match is None else is_match != (node.operands[1] == "!="), "")
    values = [words.expand_unsplit(shell, word) for word in node.operands]
    return shell.call_program(["test", *values], stdin)


def _match_patterns(shell: ShellContext, value: str, patterns: tuple[str, ...]) -> bool | None:
    expanded = [words.expand_pattern(shell, pattern) for pattern in patterns]
    if any(UNKNOWN in text for text in (value, *expanded)):
        return None
    if any(len(pattern) > MAX_PATTERN_LENGTH for pattern in expanded):
        return None
    return any(matches_glob(pattern, value) for pattern in expanded)


def _run_if(shell: ShellContext, node: If, stdin: Stream) -> Outcome:
    outcomes = []
    run_body = shell.run
    for condition, body in node.branches:
        is_true = shell.run(condition, stdin).succeeds
        if is_true is None:
            run_body = shell.run_conditionally
        if is_true is not False:
            outcomes.append(run_body(body, stdin))
        if is_true:
            break
    shell.findings.has_skipped |= len(outcomes) < len(node.branches)
    return shell.combine_outcomes(outcomes)


def _run_case(shell: ShellContext, node: Case, stdin: Stream) -> Outcome:
    value = words.expand_unsplit(shell, node.value)
    outcomes = []
    for patterns, body in node.arms:
        is_match = _match_patterns(shell, value, patterns)
        if is_match is not False:
            outcomes.append((shell.run if is_match else shell.run_conditionally)(body, stdin))
        if is_match:
            break
    shell.findings.has_skipped |= len(outcomes) < len(node.arms)
    return shell.combine_outcomes(outcomes)


def _run_iteration(
    shell: ShellContext, body: Script, stdin: Stream, outcomes: list[Outcome]
) -> bool:
    """Run a loop's `body` once, and return whether the loop continues."""
    try:
        outcomes.append(shell.run(body, stdin))
    except JumpSignal as jump:
        if jump.kind not in ("break", "continue"):
            raise
        outcomes.append(Outcome())
        return jump.kind == "continue"
    return True


def _run_unknown_iterations(shell: ShellContext, body: Script, stdin: Stream) -> Outcome:
    """The iteration count is unknown, so the files that `body` changes become unknown too."""
    files = shell.findings.files
    before = dict(files.texts)
    outcomes: list[Outcome] = []
    _run_iteration(shell, body, stdin, outcomes)
    files.mark_incomplete(before)
    return shell.combine_outcomes([*outcomes, Outcome()])


def _run_for(shell: ShellContext, node: For, stdin: Stream) -> Outcome:
    values = shell.expand_words(node.values)
    shell.findings.has_skipped |= not values
    outcomes: list[Outcome] = []
    for value in shell.findings.budget.sample(values, UNKNOWN, MAX_ITERATIONS):
        shell.variables[node.variable] = [value]
        if value == UNKNOWN:
            outcomes.append(_run_unknown_iterations(shell, node.body, stdin))
        elif not _run_iteration(shell, node.body, stdin, outcomes):
            break
    return shell.combine_outcomes(outcomes)


def _run_while(shell: ShellContext, node: While, stdin: Stream) -> Outcome:
    outcomes: list[Outcome] = []
    initial_variables = dict(shell.variables)
    for _ in range(MAX_ITERATIONS):
        state = (dict(shell.variables), len(stdin.peek()))
        is_true = shell.run(node.condition, stdin).succeeds
        if is_true is None:
            break
        if is_true != node.continues_on or not _run_iteration(shell, node.body, stdin, outcomes):
            shell.findings.has_skipped |= not outcomes
            return shell.combine_outcomes(outcomes)
        if state == (shell.variables, len(stdin.peek())) or shell.findings.budget.is_sampling:
            break
    if outcomes:
        shell.invalidate_changed_variables(initial_variables)
    return shell.combine_outcomes([*outcomes, _run_unknown_iterations(shell, node.body, stdin)])


def call_function(shell: ShellContext, argv: list[str], stdin: Stream) -> Outcome:
    """Run the shell function `argv[0]` with the positional parameters `argv[1:]`."""
    # The function is undefined while it runs, which stops recursion.
    body = shell.functions.pop(argv[0])
    arguments = shell.variables.get("@", [])
    shell.variables["@"] = argv[1:]
    try:
        return shell.run(body, stdin)
    except JumpSignal as jump:
        if jump.kind != "return":
            raise
        return Outcome()
    finally:
        shell.variables["@"] = arguments
        shell.functions[argv[0]] = body
