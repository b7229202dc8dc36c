"""The syntax tree of a command line. Words keep their source text until they are expanded."""

from mokata.records import Record


class Node(Record):
    is_condition = False
    """True for a statement that runs only for its exit status, such as `[[ ... ]]`."""


class Redirect(Record):
    descriptor: str
    operator: str
    target: str


class Command(Node):
    words: tuple[str, ...] = ()
    """Leading assignments included."""

    redirects: tuple[Redirect, ...] = ()

    body: Node | None = None
    """The compound statement that the redirects apply to, in place of words."""


class Pipeline(Node):
    stages: tuple[Node, ...]


class Script(Node):
    steps: tuple[tuple[str, Node], ...]
    """Each statement with the operator before it: `;`, `&&` or `||`."""
