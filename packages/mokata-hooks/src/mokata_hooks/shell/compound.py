"""Syntax nodes of compound statements. Simple command lines never import them."""

from mokata_hooks.shell.syntax import Node, Script


class Group(Node):
    body: Script
    is_subshell: bool


class Negation(Node):
    body: Script
    is_condition = True


class Arithmetic(Node):
    expression: str
    is_condition = True


class ExtendedTest(Node):
    """`[[ ... ]]`, where words are not split and the right side of `==` is a pattern."""

    operands: tuple[str, ...]
    is_condition = True


class If(Node):
    branches: tuple[tuple[Script, Script], ...]
    """Conditions and bodies. The condition of `else` is empty."""


class Case(Node):
    value: str
    arms: tuple[tuple[tuple[str, ...], Script], ...]


class For(Node):
    variable: str
    values: tuple[str, ...]
    body: Script


class While(Node):
    condition: Script
    body: Script
    continues_on: bool
    """The condition's result that continues the loop: False for `until`."""


class Function(Node):
    name: str
    body: Script
