"""Split a program's arguments into options and operands. `names` is space-separated."""


class Options:
    def __init__(
        self, args: list[str], valued: str = "", *, attached: str = "", stop: bool = False
    ) -> None:
        """`valued` options take a value; `attached` ones take only the rest of their argument.

        With `stop`, options end at the first operand, as for a program that runs another.
        """
        self.pairs: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.separator_index: int | None = None
        """How many operands come before `--`."""
        self._valued = valued.split()
        self._attached = attached.split()
        rest = args[::-1]
        while rest and not (stop and self.operands):
            arg = rest.pop()
            if arg == "--":
                self.separator_index = len(self.operands)
                break
            if arg.startswith("--") or arg in self._valued:
                name, equals, value = arg.partition("=")
                takes_next = not equals and name in self._valued and rest
                self.pairs.append((name, rest.pop() if takes_next else value))
            elif arg.startswith("-") and arg != "-":
                self._read_cluster(arg, rest)
            else:
                self.operands.append(arg)
        self.operands += rest[::-1]

    def _read_cluster(self, arg: str, rest: list[str]) -> None:
        for index in range(1, len(arg)):
            name = "-" + arg[index]
            if name in self._valued or name in self._attached:
                takes_next = index + 1 == len(arg) and name in self._valued and rest
                self.pairs.append((name, rest.pop() if takes_next else arg[index + 1 :]))
                return
            self.pairs.append((name, ""))

    def get_all(self, names: str) -> list[str]:
        """Return the value of every occurrence of an option in `names`."""
        requested = names.split()
        return [value for name, value in self.pairs if name in requested]

    def has(self, names: str) -> bool:
        """Return whether any option in `names` is present."""
        return bool(self.get_all(names))

    def get(self, names: str, default: str = "") -> str:
        """Return the value of the last option in `names`, or `default`."""
        return [default, *self.get_all(names)][-1]

    def has_only(self, names: str) -> bool:
        """Return whether every option present is in `names`."""
        return len(self.get_all(names)) == len(self.pairs)


def parse_int(text: str) -> int | None:
    """Parse a signed decimal integer of up to 9 digits, or return None."""
    digits = text[1:] if text.startswith(("+", "-")) else text
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None


def drop_leading(args: list[str], *candidates: str) -> list[str]:
    """Return `args` without its first item if that is one of `candidates`."""
    return args[1:] if args and args[0] in candidates else args
