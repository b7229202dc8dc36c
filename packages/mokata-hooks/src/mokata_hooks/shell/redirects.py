"""Run a command with its input and output redirected."""

from mokata_hooks.shell.context import ShellContext
from mokata_hooks.shell.state import UNKNOWN, JumpSignal, Outcome, PreparedCommand, Stream
from mokata_hooks.shell.syntax import Command, Redirect
lazy from mokata_hooks.shell import words

STDOUT = "/dev/stdout"
STDERR = "/dev/stderr"


def run_redirected(
    shell: ShellContext, command: Command, run_prepared: PreparedCommand, stdin: Stream
) -> Outcome:
    """Open the redirects of `command`, call `run_prepared`, and write its output to them."""
    targets = {"1": STDOUT, "2": STDERR}
    for redirect in command.redirects:
        if redirect.operator in ("<", "<<<"):
            source = _open_input(shell, redirect)
            stdin = source if redirect.descriptor in ("", "0") else stdin
        elif redirect.operator not in ("<&", "<&-", ">&-"):
            _open_output(shell, redirect, targets)
    findings = shell.findings
    output = targets.pop("1")
    is_captured = not output.startswith("/dev/")
    findings.capture_depth += is_captured
    try:
        outcome = run_prepared(stdin)
    except JumpSignal:
        findings.files.append(output, UNKNOWN)
        raise
    finally:
        findings.capture_depth -= is_captured
    if is_captured:
        # What the rest of the script prints goes to a file that `exec` opened.
        text = UNKNOWN if command.words == ("exec",) else outcome.output.read()
        findings.files.append(output, text)
    for path in set(targets.values()) - {output, STDERR}:
        findings.files.append(path, UNKNOWN)
    return outcome if output == STDOUT else Outcome(outcome.succeeds, "")


def _open_input(shell: ShellContext, redirect: Redirect) -> Stream:
    heredoc = shell.findings.heredocs.get(redirect.target)
    if heredoc and not heredoc.expands:
        return Stream(heredoc.body)
    if heredoc or redirect.operator == "<<<":
        if heredoc:
            return Stream(words.expand_heredoc(shell, heredoc.body))
        return Stream(words.expand_unsplit(shell, redirect.target) + "\n")
    name, cwd = _expand_target(shell, redirect.target), shell.cwd
    return Stream(lambda: shell.findings.files.read(shell.findings.files.resolve_path(cwd, name)))


def _expand_target(shell: ShellContext, word: str) -> str:
    names = shell.expand_word(word)
    return names[0] if len(names) == 1 else UNKNOWN


def _open_output(shell: ShellContext, redirect: Redirect, targets: dict[str, str]) -> None:
    name = _expand_target(shell, redirect.target)
    descriptor = redirect.descriptor or ("0" if redirect.operator == "<>" else "1")
    if redirect.operator == ">&" and (name.isdigit() or name == "-"):
        targets[descriptor] = targets.get(name, "/dev/null")
        return
    files = shell.findings.files
    path = targets[descriptor] = files.resolve_path(shell.cwd, name)
    if redirect.operator in ("&>", "&>>", ">&"):
        targets["2"] = path
    if redirect.operator == "<>":
        files.edit(path, certain=descriptor == "1")
    elif redirect.operator.endswith(">>"):
        files.append(path, "")
    else:
        files.write(path, "")
