"""perl and ruby, which can also edit files in place."""

import functools
import re

from mokata.records import Record
from mokata_hooks.shell import regexes
from mokata_hooks.shell.commands import scripts
from mokata_hooks.shell.commands.editors import edit_in_place
from mokata_hooks.shell.commands.script_source import extract_inserted_text
from mokata_hooks.shell.commands.sed_script import ScriptScanner, ScriptSyntaxError
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN, Outcome, join_fragments, split_lines

CONDITIONAL_PATTERN = r"\s*s\W[^;\n]* (?:if|unless) [^;\n]*;?\s*"
REGEX_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
INCOMPATIBLE_PATTERN = r"(?<!\\)[$@][\w{]|\\[hHvVZ]|\[:"
"""In a pattern: variables, and the escapes that Python reads otherwise."""
CLOSING_DELIMITERS = {"{": "}", "(": ")", "[": "]"}


class Substitution(Record):
    pattern: str
    replacement: str
    flags: str


def simulate_perl_ruby(call: Call) -> Outcome:
    """Simulate a perl or ruby program, and its in-place edits with `-i`."""
    options = Options(call.args, "-e -E -I -r", attached="-i -M -m -F -x", stop=True)
    inline = options.get_all("-e -E")
    source = (
        "\n".join(inline) if inline else call.read_supplied_script((options.operands or ["-"])[0])
    )
    names = options.operands if inline else options.operands[1:]
    substitutions, is_only_substitutions = (
        _parse_substitutions(source) if call.name == "perl" else ([], False)
    )

    def transform_text(text: str) -> str:
        try:
            if substitutions and options.has("-p") and options.has_only("-p -i -e -E -w -0 -7"):
                result = _apply_substitutions(
                    call, substitutions, text, is_slurped=options.has("-0")
                )
                # A condition on a substitution that matches nothing makes no difference.
                if is_only_substitutions or (
                    result == text and re.fullmatch(CONDITIONAL_PATTERN, source)
                ):
                    return result
        except regexes.InexactError:
            pass
        added = [
            _expand_replacement(substitution.replacement, None) for substitution in substitutions
        ]
        return join_fragments(text, *added, *extract_inserted_text(source, call.findings.budget))

    # In `-pie`, the `e` is a suffix, and what was meant as a program is a file that is not there.
    fails = not inline and any(
        call.files.is_missing(call.resolve_path(name)) for name in options.operands[:1]
    )
    if options.has("-i") and not fails and not options.has("-c"):
        edit_in_place(call, names, transform_text, options.get("-i"))
    if not is_only_substitutions:
        if not options.has("-c"):
            scripts.simulate_script_source(call, source, [])
        call.findings.mark_opaque()
    return Outcome(None, lambda: transform_text("".join(map(call.read, names or ["-"]))))


def _parse_substitutions(source: str) -> tuple[list[Substitution], bool]:
    """Return each `s///` in `source`, and whether it contains nothing else."""
    scanner = ScriptScanner(source)
    substitutions: list[Substitution] = []
    other_code = ""
    while match := re.compile(r"(?<![\w$@%\\])s([/|#!,{~:@])").search(source, scanner.index):
        other_code += source[scanner.index : match.start()]
        scanner.index = match.end()
        try:
            pattern = scanner.read_delimited(CLOSING_DELIMITERS.get(match[1], match[1]))
            opener = scanner.read_char() if match[1] in CLOSING_DELIMITERS else match[1]
            replacement = scanner.read_delimited(CLOSING_DELIMITERS.get(opener, opener))
        except ScriptSyntaxError:
            return substitutions, False
        substitutions.append(Substitution(pattern, replacement, scanner.read_while("gimsxer")))
    has_no_other_code = not (other_code + source[scanner.index :]).strip("; \n")
    return substitutions, bool(substitutions) and has_no_other_code and not any(
        "e" in substitution.flags for substitution in substitutions
    )


def _expand_replacement(source: str, match: re.Match[str] | None) -> str:
    def replace(part: re.Match[str]) -> str:
        group = {"$&": "0"}.get(part[0], part[0].strip("\\${}"))
        if group.isdecimal() and match and len(group) == 1 and int(group) <= match.re.groups:
            return match[int(group)] or ""
        if part[0][0] == "\\" and not part[0][1].isalnum():
            return part[0][1]
        return {r"\n": "\n", r"\t": "\t"}.get(part[0], UNKNOWN)

    return re.sub(r"(?s)\\.|\$\{\w+\}|\$\d+|[$@]\w+|\$.", replace, source)


def _apply_substitutions(call: Call, steps: list[Substitution], text: str, is_slurped: bool) -> str:
    records = [text] if is_slurped else split_lines(text)
    for step in steps:
        source = step.pattern
        if not source or re.search(INCOMPATIBLE_PATTERN, source) or UNKNOWN in text + source:
            raise regexes.InexactError
        if (
            "r" in step.flags
            or sum(map(len, records)) * len(step.replacement) > MAX_TEXT_LENGTH * 20
        ):
            raise regexes.InexactError
        flags = re.ASCII + sum(REGEX_FLAGS.get(letter, 0) for letter in set(step.flags))
        pattern = regexes.compile_bounded_regex(source, flags, max(map(len, records), default=0))
        replace = functools.partial(_expand_replacement, step.replacement)
        for index, record in enumerate(records):
            regexes.check_budget(call.findings.budget)
            records[index] = pattern.sub(replace, record, count=0 if "g" in step.flags else 1)
    return "".join(records)
