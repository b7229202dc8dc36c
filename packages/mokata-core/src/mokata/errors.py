"""The errors that a user can act on. Each interface catches them once, at its entry point."""


class MokataError(Exception):
    """The input or the project is invalid. `cause` describes the error and `fix` its remedy."""

    def __init__(self, cause: str, fix: str = "") -> None:
        # Both may contain a path or another value that a user chose. `text.escape_newlines` is not
        # imported, because every hook loads this module.
        cause, fix = (text.strip("\n").replace("\n", "↵") for text in (cause, fix))
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix


class InvalidInputError(MokataError):
    """A document or an argument is malformed."""


class NewerVersionError(InvalidInputError):
    """A later release wrote the document, which may therefore be valid."""


class RefusedError(MokataError):
    """The gate named `gate` refused the operation."""

    def __init__(self, gate: str, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.gate = gate

    def __str__(self) -> str:
        return f"BLOCKED [{self.gate}] {super().__str__()}"
