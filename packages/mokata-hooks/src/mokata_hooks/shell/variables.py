"""Assignments, alone or before a command, and the builtins that declare variables."""

from mokata_hooks.shell import programs, quoting
from mokata_hooks.shell.context import ShellContext
from mokata_hooks.shell.state import (
    SPECIAL_CHARACTERS,
    UNKNOWN,
    Outcome,
    PreparedCommand,
    Stream,
    limit_text,
)
lazy from mokata_hooks.shell import words


def prepare_assignments(shell: ShellContext, words: tuple[str, ...]) -> PreparedCommand:
    """Prepare a command whose `words` start with assignments or a declaration builtin."""
    if words[0] in programs.DECLARATION_BUILTINS:
        return lambda stdin: _declare_variables(shell, words[0], words[1:])
    assignment_count = next(
        (i for i, word in enumerate(words) if not _get_assigned_name(word)), len(words)
    )
    if assignment_count == len(words):
        for word in words:
            _assign_variable(shell, word, is_exported=False)
        return lambda stdin: Outcome(None, "")
    argv = shell.expand_words(words[assignment_count:])
    return lambda stdin: _call_with_assignments(shell, words[:assignment_count], argv, stdin)


def _call_with_assignments(
    shell: ShellContext, assignments: tuple[str, ...], argv: list[str], stdin: Stream
) -> Outcome:
    before, exported_names = dict(shell.variables), shell.exported_names
    names = [_assign_variable(shell, word, is_exported=True) for word in assignments]
    outcome = shell.call_program(argv, stdin)
    for name in names:
        shell.variables.pop(name, None)
    shell.variables.update({name: before[name] for name in names if name in before})
    shell.exported_names = exported_names
    return outcome


def _get_assigned_name(word: str) -> str:
    """Return the variable that `word` assigns, or "" if it is not an assignment."""
    left, equals, _ = word.partition("=")
    name = left.removesuffix("+").partition("[")[0]
    return name if equals and name.isidentifier() else ""


def _assign_variable(shell: ShellContext, word: str, is_exported: bool) -> str:
    name = _get_assigned_name(word)
    left, _, source = word.partition("=")
    if "[" in left:
        _expand_values(shell, left)  # The index may hold a command substitution.
    values = _expand_values(shell, source)
    if left.endswith("+"):
        old = shell.get_variable(name) or []
        values = old + values if source.startswith("(") else [limit_text("".join(old[:1] + values))]
    shell.findings.consume(len(values) // 10)
    shell.variables[name] = [UNKNOWN] if "[" in left else values
    if is_exported or name in shell.findings.env or name in programs.UNSAFE_VARIABLE_PREFIXES:
        shell.export_variable(name)
    return name


def _expand_values(shell: ShellContext, source: str) -> list[str]:
    if SPECIAL_CHARACTERS.isdisjoint(source):
        return [source]
    if source.startswith("("):
        return shell.expand_words(tuple(quoting.split_words(source[1:-1])))
    return [words.expand_unsplit(shell, source)]


def _declare_variables(shell: ShellContext, builtin: str, words: tuple[str, ...]) -> Outcome:
    is_exported = builtin == "export" or any(
        argument[:1] in "-+" and "x" in argument for argument in words
    )
    for word in words:
        if _get_assigned_name(word):
            _assign_variable(shell, word, is_exported)
            continue
        for text in shell.expand_word(word):
            name, equals, value = text.partition("=")
            if equals:
                shell.variables[name] = [value]
            if is_exported and not name.startswith(("-", "+")):
                shell.export_variable("*" if UNKNOWN in name else name)
    return Outcome(True, "")
