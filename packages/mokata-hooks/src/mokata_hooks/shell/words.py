"""Expand one word of source text into arguments, as bash does."""

from mokata_hooks.shell import braces
from mokata_hooks.shell.context import ShellContext
from mokata_hooks.shell.quoting import escape_wildcards, find_closing_index, has_wildcard
from mokata_hooks.shell.state import MAX_TEXT_LENGTH, UNKNOWN
lazy from mokata_hooks.shell import globs, parameters
lazy from mokata_hooks.shell.arithmetic import evaluate_arithmetic
lazy from mokata_hooks.shell.escapes import decode_escapes

MAX_FIELDS = 20_000

Field = list[tuple[str, bool]]
"""The segments of one argument, each with whether it was quoted."""


class _Fields:
    """The arguments that a word becomes."""

    def __init__(self, shell: ShellContext, splits: bool) -> None:
        self.shell = shell
        self.splits = splits
        self.fields: list[Field] = [[]]
        self.size = 0

    def add(self, text: str, quoted: bool) -> None:
        self.size += len(text)
        if text or quoted:
            self.fields[-1].append((text, quoted))

    def add_values(self, values: list[str], quoted: bool) -> None:
        if self.size + sum(map(len, values)) > MAX_TEXT_LENGTH:
            values = [UNKNOWN]
        if not self.splits:
            values = [" ".join(values)]
        elif not quoted:
            text = " ".join(values)
            for separator in (self.shell.variables.get("IFS") or [" \t\n"])[0][:10]:
                text = text.replace(separator, "\1")
            values = text.split("\1")
        if len(values) > MAX_FIELDS:
            values = list(self.shell.findings.budget.sample(values, UNKNOWN, MAX_FIELDS))
        self.shell.findings.consume(len(values) // 10)
        for index, value in enumerate(values):
            if index:
                self.fields.append([])
            self.add(value, quoted)

    def scan(self, word: str) -> _Fields:
        # The shell would remove the backslashes of `D:\x`, but the author means a Windows path.
        escapes = "" if word[1:3] == ":\\" and word[0].isalpha() else "\\"
        index = self._scan_prefix(word)
        while index < len(word):
            self.shell.findings.consume(0)
            char, end = word[index], index + 1
            if char == escapes:
                end += 1
                self.add(word[index + 1 : end].replace("\n", ""), word[index + 1 : end] != "\n")
            elif char in "'\"" or word.startswith("$'", index):
                end = self._scan_quotes(word, index)
            elif char in "$`":
                end = self._scan_dollar(word, index, quoted=False)
            else:
                self.add(char, False)
            index = end
        return self

    def _scan_prefix(self, word: str) -> int:
        if word.startswith(("<(", ">(")):
            output = self.shell.capture_output(word[2:-1])
            self.add(self.shell.findings.files.create_pipe(output), True)
            return len(word)
        if word == "~" or word.startswith("~/"):
            self.add((self.shell.get_variable("HOME") or [UNKNOWN])[0], True)
            return 1
        return 0

    def _scan_quotes(self, word: str, index: int) -> int:
        end = find_closing_index(word, index)
        if word[index] == "$":
            self.add(decode_escapes(word[index + 2 : end - 1]), True)
        elif word[index] == "'" or end == index + 2:
            self.add(word[index + 1 : end - 1], True)
        else:
            self.scan_quoted(word[index + 1 : end - 1], '$`\\"\n')
        return end

    def scan_quoted(self, text: str, escapable: str) -> _Fields:
        index = start = 0
        while index < len(text):
            if text[index] not in "$`\\":
                index += 1
                continue
            self.add(text[start:index], True)
            if text[index] != "\\":
                index = start = self._scan_dollar(text, index, quoted=True)
            elif index + 1 < len(text) and text[index + 1] in escapable:
                self.add(text[index + 1].replace("\n", ""), True)
                index = start = index + 2
            else:
                start, index = index, index + 1
        if start < len(text):
            self.add(text[start:], True)
        return self

    def _scan_dollar(self, text: str, index: int, quoted: bool) -> int:
        if text[index] == "`":
            end = find_closing_index(text, index)
            source = text[index + 1 : end - 1].replace("\\`", "`")
            values = [self.shell.capture_output(source).rstrip("\n")]
        elif text.startswith("$(", index):
            end = find_closing_index(text, index)
            content = text[index + 2 : end - 1]
            if content.startswith("(") and find_closing_index(content, 0) == len(content):
                values = [
                    evaluate_arithmetic(self.shell, expand_heredoc(self.shell, content[1:-1]))
                ]
            else:
                values = [self.shell.capture_output(content).rstrip("\n")]
        elif text.startswith("${ ", index):
            end = find_closing_index(text, index)
            values = [self.shell.capture_output(text[index + 2 : end - 1]).rstrip("\n")]
        elif text.startswith("${", index):
            end = find_closing_index(text, index)
            values = self._expand_parameter(text[index + 2 : end - 1])
        else:
            name = parameters.parse_parameter_name(text, index + 1)
            end = index + 1 + len(name)
            values = self._expand_parameter(name) if name else ["$"]
        self.add_values(values, quoted)
        return end

    def _expand_parameter(self, source: str) -> list[str]:
        return parameters.expand_parameter(self.shell, source, expand_unsplit, expand_pattern)

    def get_text(self) -> str:
        return _join_literal(self.fields[0])


def _join_literal(field: Field) -> str:
    return "".join(text for text, _ in field)


def _join_pattern(field: Field) -> str:
    return "".join(escape_wildcards(text) if quoted else text for text, quoted in field)


def expand_word(shell: ShellContext, word: str) -> list[str]:
    """Expand `word` into arguments: braces, substitutions, field splitting and globs."""
    return [
        value
        for variant in braces.expand_braces(word, shell.findings.budget)
        for field in _Fields(shell, splits=True).scan(variant).fields
        if field
        for value in _expand_field_glob(shell, field) or [_join_literal(field)]
    ]


def _expand_field_glob(shell: ShellContext, field: Field) -> list[str]:
    if UNKNOWN in _join_literal(field) or not any(
        has_wildcard(text) for text, quoted in field if not quoted
    ):
        return []
    is_recursive = not shell.is_bash or "globstar" in shell.variables.get("BASHOPTS", [])
    return globs.expand_glob(shell, _join_pattern(field), is_recursive)


def expand_unsplit(shell: ShellContext, word: str) -> str:
    """Expand `word` without field splitting or globs, as in an assignment."""
    return _Fields(shell, splits=False).scan(word).get_text()


def expand_pattern(shell: ShellContext, word: str) -> str:
    """Expand `word` to a glob pattern in which quoted text is literal."""
    return _join_pattern(_Fields(shell, splits=False).scan(word).fields[0])


def expand_heredoc(shell: ShellContext, body: str) -> str:
    """Expand the substitutions in a heredoc's `body`."""
    return _Fields(shell, splits=False).scan_quoted(body, "$`\\\n").get_text()
