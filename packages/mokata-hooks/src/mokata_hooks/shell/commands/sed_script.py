"""Parse a sed script. No regular expression is compiled, since most scripts only print."""

from mokata.records import Record


class SedInstruction(Record):
    addresses: tuple[str, ...]
    """A number, `$`, `+N`, or a pattern that starts with `/`."""

    is_negated: bool
    letter: str
    text: str = ""
    """What is added, a file's name, or a replacement."""

    pattern: str = ""
    flags: str = ""


class ScriptSyntaxError(Exception):
    pass


class ScriptScanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self.index = 0

    def read_while(self, characters: str) -> str:
        """Read the longest prefix that consists of `characters`."""
        start = self.index
        while self.index < len(self.source) and self.source[self.index] in characters:
            self.index += 1
        return self.source[start : self.index]

    def read_until(self, characters: str) -> str:
        """Read up to one of the characters that is not escaped."""
        start = self.index
        while self.index < len(self.source) and self.source[self.index] not in characters:
            self.index += 2 if self.source[self.index] == "\\" else 1
        return self.source[start : self.index]

    def read_char(self) -> str:
        """Read one character, or "" at the end."""
        self.index += 1
        return self.source[self.index - 1 : self.index]

    def consume_prefix(self, text: str) -> bool:
        """Advance past `text` if it comes next, and return whether it did."""
        is_match = self.source.startswith(text, self.index)
        self.index += len(text) * is_match
        return is_match

    def read_delimited(self, delimiter: str) -> str:
        """Read up to `delimiter`, which must be present, and advance past it."""
        text = self.read_until(delimiter)
        if not delimiter or self.read_char() != delimiter:
            raise ScriptSyntaxError
        return text


def parse_sed_script(source: str) -> list[SedInstruction]:
    """Parse `source`, or raise ScriptSyntaxError."""
    scanner = ScriptScanner(source)
    instructions: list[SedInstruction] = []
    while True:
        scanner.read_while(" \t\n;")
        if scanner.index >= len(source):
            return instructions
        addresses = [_parse_address(scanner)]
        if scanner.read_while(" ,").strip():
            addresses.append(_parse_address(scanner))
        is_negated = "!" in scanner.read_while(" !")
        letter = scanner.read_char()
        instruction = SedInstruction(tuple(filter(None, addresses)), is_negated, letter)
        instructions.append(_parse_arguments(scanner, instruction))


def _parse_address(scanner: ScriptScanner) -> str:
    if scanner.consume_prefix("/"):
        pattern = scanner.read_delimited("/")
    elif scanner.consume_prefix("\\"):
        pattern = scanner.read_delimited(scanner.read_char())
    else:
        return scanner.read_while("0123456789$+~")
    # With a flag it is no pattern that the model knows.
    return scanner.read_while("IM") + "/" + pattern


def _parse_arguments(scanner: ScriptScanner, instruction: SedInstruction) -> SedInstruction:
    letter = instruction.letter
    if letter in ("s", "y"):
        delimiter = scanner.read_char()
        pattern, text = scanner.read_delimited(delimiter), scanner.read_delimited(delimiter)
        flags = scanner.read_while("gpiImMe0123456789")
        if scanner.consume_prefix("w"):
            flags += "w" + scanner.read_until("\n")
        pattern = pattern.replace("\\" + delimiter, delimiter)
        return instruction.replace(pattern=pattern, text=text, flags=flags)
    if letter in ("a", "i", "c"):
        scanner.read_while(" \t")
        if not scanner.consume_prefix("\\\n"):
            scanner.consume_prefix("\\")
        return instruction.replace(text=scanner.read_until("\n"))
    if letter in tuple("rRwWe#"):
        return instruction.replace(text=scanner.read_until("\n").strip())
    if letter in tuple(":btTqQl"):
        return instruction.replace(text=scanner.read_until("\n;}").strip())
    if letter not in tuple("{}=dDgGhHnNpPxzF"):
        raise ScriptSyntaxError
    return instruction
