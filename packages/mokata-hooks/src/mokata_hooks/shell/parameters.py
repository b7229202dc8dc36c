"""`$name` and `${name...}`, in the forms that people commonly write."""

from mokata_hooks.shell.context import Expander, ShellContext
from mokata_hooks.shell.state import UNKNOWN
lazy from mokata_hooks.shell import substrings


def parse_parameter_name(text: str, index: int) -> str:
    """Return the parameter name that starts at `index` of `text`, or ""."""
    if text[index : index + 1] in tuple("0123456789@*#?$!-"):
        return text[index]
    end = index
    while end < len(text) and text[end].isascii() and (text[end].isalnum() or text[end] == "_"):
        end += 1
    return text[index:end]


def expand_parameter(
    shell: ShellContext, source: str, expand_unsplit: Expander, expand_pattern: Expander
) -> list[str]:
    """Expand `source`, the text inside `${...}`. The callbacks expand nested words."""
    name = parse_parameter_name(source, 0)
    rest = source[len(name) :]
    values = _get_values(shell, name)
    if rest.startswith(("[@]", "[*]")):
        rest = rest[3:]
    elif name not in ("@", "*") and values is not None:
        index, closed, after = rest[1:].partition("]")
        is_indexed = rest.startswith("[") and closed and index.isdecimal() and len(index) < 6
        values = values[int(index) if is_indexed else 0 :][:1] or [""]
        rest = after if is_indexed else rest
    if not rest:
        # The agent's shell may know variables that this process does not.
        return [UNKNOWN] if values is None else values
    if rest.lstrip(":")[:1] in ("-", "=", "?", "+"):
        return _apply_default(shell, name, values, rest, expand_unsplit)
    return [
        substrings.apply_substring_operator(shell, value, rest, expand_unsplit, expand_pattern)
        for value in values or [UNKNOWN]
    ]


def _get_values(shell: ShellContext, name: str) -> list[str] | None:
    if name.isdigit() and name != "0" and "@" in shell.variables:
        return shell.variables["@"][int(name) - 1 :][:1] or [""]
    return shell.get_variable("@" if name == "*" else name)


def _apply_default(
    shell: ShellContext, name: str, values: list[str] | None, rest: str, expand_unsplit: Expander
) -> list[str]:
    operator, source = rest.lstrip(":")[0], rest.lstrip(":")[1:]
    is_set = values is not None and (any(values) or not rest.startswith(":"))
    if is_set != (operator == "+"):
        return values if is_set and values else [""]
    alternative = expand_unsplit(shell, source)
    if operator == "=":
        shell.variables[name] = [alternative]
    return [UNKNOWN if operator == "?" else alternative]
