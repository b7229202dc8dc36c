"""Simulate the sed scripts that process one line at a time."""

import re

from mokata_hooks.shell import regexes
from mokata_hooks.shell.commands.sed_script import SedInstruction
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options, parse_int
from mokata_hooks.shell.regexes import InexactError
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN, join_fragments, split_lines

GROUP_REFERENCES = {"&": 0} | {f"\\{digit}": digit for digit in range(10)}


def apply_sed_script(
    call: Call, script: list[SedInstruction], options: Options, text: str, is_exact: bool
) -> str:
    """Return the edited `text` or, if that is unknown, the fragments that `script` may insert."""
    try:
        if is_exact and UNKNOWN not in text:
            return _SedInterpreter(call, script, options, text).run_script()
    except InexactError:
        pass
    return join_fragments(text, *(_get_inserted_text(call, instruction) for instruction in script))


def _get_inserted_text(call: Call, instruction: SedInstruction) -> str:
    if instruction.letter == "r":
        return call.read(instruction.text)
    if instruction.letter == "s":
        return "".join(
            part if isinstance(part, str) else UNKNOWN
            for part in _parse_replacement(instruction.text)
        )
    return _unescape_text(instruction.text) if instruction.letter in "aic" else ""


def _unescape_text(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        known = {"n": "\n", "t": "\t", "r": "\r"}.get(match[1])
        return known or (UNKNOWN if match[1] in "afvcdoxULulE" else match[1])

    return re.sub(r"(?s)\\(.)", replace, text)


def _parse_replacement(replacement: str) -> list[str | int]:
    """Split `replacement` into literal text and group numbers."""
    if "&" not in replacement and "\\" not in replacement:
        return [replacement]
    parts = re.findall(r"(?s)&|\\.|[^&\\]+", replacement)
    return [
        GROUP_REFERENCES[part] if part in GROUP_REFERENCES else _unescape_text(part)
        for part in parts
    ]


class _SedInterpreter:
    def __init__(
        self, call: Call, script: list[SedInstruction], options: Options, text: str
    ) -> None:
        self.call = call
        self.script = script
        self.is_quiet = options.has("-n --quiet --silent")
        self.is_extended = options.has("-E -r --regexp-extended")
        self.lines = split_lines(text)
        self.max_line_length = regexes.get_max_line_length(text)
        self.patterns: dict[tuple[str, bool], re.Pattern[str]] = {}
        self.open_ranges = {
            i: 0 for i, instruction in enumerate(script) if instruction.addresses[:1] == ("0",)
        }
        """The line at which each range that is now selecting began."""
        self.templates = [
            _parse_replacement(instruction.text) if instruction.letter == "s" else []
            for instruction in script
        ]
        self.last_line_numbers: dict[int, int] = {}
        self.output: list[str] = []
        self.unterminated_length = 0
        """The length of the output when it last ended with a line that has no line break."""
        self.line_number = 0
        self.line = self.ending = ""

    def run_script(self) -> str:
        size = 0
        for line in self.lines:
            regexes.check_budget(self.call.findings.budget)
            self.line_number += 1
            self.line, self.ending = line.removesuffix("\n"), "\n" * line.endswith("\n")
            count = len(self.output)
            should_quit = self._run_cycle()
            size += sum(map(len, self.output[count:]))
            if size > MAX_TEXT_LENGTH:
                raise InexactError
            if should_quit:
                break
        text = "".join(self.output)
        return text[:-1] if self.unterminated_length == len(self.output) else text

    def _print_line(self) -> None:
        self.output.append(self.line + "\n")
        self.unterminated_length = 0 if self.ending else len(self.output)

    def _run_cycle(self) -> bool:
        """Run the script on one line, and return whether sed quits."""
        appended: list[str] = []
        skip_depth, stop = 0, ""
        for index, instruction in enumerate(self.script):
            if skip_depth or self._is_selected(index, instruction) == instruction.is_negated:
                skip_depth += {"{": 1, "}": -1}.get(instruction.letter, 0)
            elif stop := self._run_instruction(index, instruction, appended):
                break
        if not self.is_quiet and stop != "d":
            self._print_line()
        self.output += filter(None, appended)
        return stop == "q"

    def _run_instruction(self, index: int, instruction: SedInstruction, appended: list[str]) -> str:
        letter = instruction.letter
        if letter == "s":
            self._run_substitution(instruction, self.templates[index])
        elif letter == "p":
            self._print_line()
        elif letter in "ar":
            ending = "\n" if letter == "a" and instruction.text else ""
            appended.append(_get_inserted_text(self.call, instruction) + ending)
        elif letter == "i" or (letter == "c" and index not in self.open_ranges):
            self.output.append(_get_inserted_text(self.call, instruction) + "\n")
        elif letter not in "{}#cdq":
            raise InexactError
        return {"c": "d", "d": "d", "q": "q"}.get(letter, "")

    def _compile_pattern(self, pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
        if (pattern, ignore_case) not in self.patterns:
            source = regexes.translate_posix_regex(pattern, self.is_extended)
            flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
            self.patterns[pattern, ignore_case] = regexes.compile_bounded_regex(
                source, flags, self.max_line_length
            )
        if len(self.line) > self.max_line_length + 200:
            raise InexactError
        return self.patterns[pattern, ignore_case]

    def _matches_address(self, address: str) -> bool:
        if address.startswith("/"):
            return bool(self._compile_pattern(address[1:]).search(self.line))
        if address != "$" and parse_int(address) is None:
            raise InexactError
        return self.line_number == (len(self.lines) if address == "$" else int(address))

    def _is_selected(self, index: int, instruction: SedInstruction) -> bool:
        if len(instruction.addresses) < 2:
            return all(map(self._matches_address, instruction.addresses))
        first, last = instruction.addresses
        # Implementations of sed differ on a range whose first or last line an earlier instruction
        # deleted.
        skipped_lines = range(self.last_line_numbers.get(index, 0) + 1, self.line_number)
        self.last_line_numbers[index] = self.line_number
        if skipped_lines and (
            (parse_int(first) or 0) in skipped_lines or index in self.open_ranges
        ):
            raise InexactError
        if index not in self.open_ranges and not self._matches_address(first):
            return False
        start_line = self.open_ranges.setdefault(index, self.line_number)
        if (end := parse_int(last)) is not None:
            is_last_line = self.line_number >= end + start_line * last.startswith("+")
        else:
            is_last_line = (
                start_line != self.line_number or last == "$"
            ) and self._matches_address(last)
        if is_last_line:
            del self.open_ranges[index]
        return True

    def _run_substitution(self, instruction: SedInstruction, template: list[str | int]) -> None:
        flags = instruction.flags
        pattern = self._compile_pattern(instruction.pattern, "i" in flags.lower())
        matches = list(pattern.finditer(self.line))
        if not matches:
            return
        # sed and Python disagree about an empty match that follows another.
        has_empty_match = flags.strip("piI") and any(not match[0] for match in matches[1:])
        max_group = max((part for part in template if isinstance(part, int)), default=0)
        occurrence = parse_int(flags.strip("gpiI") or "1")
        if (
            has_empty_match
            or not occurrence
            or max_group > pattern.groups
            or regexes.has_ambiguous_alternation(pattern.pattern)
        ):
            raise InexactError
        parts, copied_end = [], 0
        for match in matches[occurrence - 1 : None if "g" in flags else occurrence]:
            parts.append(self.line[copied_end : match.start()])
            parts += [part if isinstance(part, str) else match[part] or "" for part in template]
            copied_end = match.end()
        if sum(map(len, parts)) > MAX_TEXT_LENGTH:
            raise InexactError
        self.line = "".join(parts) + self.line[copied_end:]
        if "p" in flags and parts:
            self._print_line()
