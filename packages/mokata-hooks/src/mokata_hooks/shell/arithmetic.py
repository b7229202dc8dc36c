"""`$((...))` and `((...))`, as far as the counter of a loop needs them."""

import re

from mokata_hooks.shell.context import ShellContext
from mokata_hooks.shell.state import UNKNOWN


def evaluate_arithmetic(shell: ShellContext, expression: str) -> str:
    """Evaluate a sum of numbers and variables. A variable that may be assigned becomes UNKNOWN."""
    terms = re.findall(r"\w+|\S", expression)
    if "=" in terms or "++" in expression or "--" in expression:
        shell.variables.update({term: [UNKNOWN] for term in terms if term.isidentifier()})
    numbers = [
        (shell.get_variable(term) or [UNKNOWN])[0] if term.isidentifier() else term
        for term in terms[::2]
    ]
    operators = ["+", *terms[1::2]]
    if len(operators) != len(numbers) or not set(operators) <= {"+", "-"}:
        return UNKNOWN
    if not all(re.fullmatch(r"0|[1-9][0-9]{0,15}", number) for number in numbers):
        return UNKNOWN
    return str(
        sum(int(operator + number) for operator, number in zip(operators, numbers, strict=True))
    )
