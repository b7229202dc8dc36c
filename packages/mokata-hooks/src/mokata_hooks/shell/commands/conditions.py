"""`test` and `[`, for the conditions that decide whether a write happens."""

lazy from collections.abc import Callable

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import drop_leading, parse_int
from mokata_hooks.shell.state import UNKNOWN, Outcome

ORDERINGS_BY_OPERATOR = {"-eq": "=", "-ne": "<>", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}


def simulate_test(call: Call) -> Outcome:
    """Evaluate a unary or binary condition."""
    args = call.args[:-1] if call.name == "[" else call.args
    is_negated = args[:1] == ["!"]
    args = drop_leading(args, "!")
    is_true = None
    if UNKNOWN not in "".join(args) and len(args) in (2, 3):
        is_true = _evaluate_unary(call, *args) if len(args) == 2 else _evaluate_binary(*args)
    return Outcome(None if is_true is None else is_true != is_negated, "")


def _evaluate_unary(call: Call, operator: str, operand: str) -> bool | None:
    if operator in ("-z", "-n"):
        return bool(operand) == (operator == "-n")
    files, path = call.files, call.resolve_path(operand)
    checks: dict[str, Callable[[str], bool]] = {
        **dict.fromkeys(("-e", "-r", "-w"), files.exists),
        "-f": files.is_file,
        "-d": files.is_directory,
        "-s": lambda path: files.exists(path) and files.read(path) != "",
    }
    check = checks.get(operator)
    if check is None or call.findings.is_opaque:
        return None
    return check(path) if files.exists(path) or files.is_missing(path) else None


def _evaluate_binary(left: str, operator: str, right: str) -> bool | None:
    if operator in ("=", "==", "!="):
        return (left == right) != (operator == "!=")
    first, second = parse_int(left), parse_int(right)
    if operator not in ORDERINGS_BY_OPERATOR or first is None or second is None:
        return None
    return ("<" if first < second else ">" if first > second else "=") in ORDERINGS_BY_OPERATOR[
        operator
    ]
