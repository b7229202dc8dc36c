"""Builds units from token sequences, and extracts their cases."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate

from mokata.testing.analysis.units import CodeUnit, FileUnit, ImportLink, References, UnitRole
from mokata.testing.languages.c_family.normalizer import (
    SyntaxRules,
    TokenNormalizer,
    find_nearby_token,
)
from mokata.testing.languages.c_family.tokens import (
    EMPTY_TOKEN,
    WORD,
    Token,
    get_last_token,
    list_word_tokens,
    split_tokens,
    walk_tokens,
)

_ASSERTION_PATTERN = re.compile(
    r"(debug_)?assert|expect|should|require|check|verify|Run$|Error|Fatal|fail"
)


class UnitBuilder:
    """Builds one unit from its tokens."""

    def __init__(self, rules: SyntaxRules, unit: CodeUnit, code: list[Token]) -> None:
        self.unit = unit
        self.normalizer = TokenNormalizer(rules, code)
        self._rules = rules
        self._code = code
        self._cases: list[tuple[str, list[Token]]] = []
        self._table_count = 0

    def add_cases(self, rows: list[list[Token]], label: str = "") -> None:
        """Add `rows` as cases under `label`, or under the next table number."""
        self._table_count += not label
        self._cases += [(label or str(self._table_count), row) for row in rows]

    def extract_rows(self, group: Token) -> None:
        """Extract the elements of `group` as cases."""
        self.add_cases(split_tokens(group.items))
        self.normalizer.replace_tokens([group], "<cases>")

    def extract_table(self, expression: list[Token]) -> None:
        """Extract the cases of a literal, or record the name of the constant that holds them."""
        if group := self._rules.find_row_group(expression):
            self.extract_rows(group)
        elif name := _find_table_name(expression):
            self.normalizer.references.tables.add(name.text)
            self.normalizer.replace_tokens([name], name.text)

    def extract_constant(self, value: list[Token]) -> None:
        """Mark the unit as a table and extract its rows if `value` is a collection literal."""
        if group := self._rules.find_row_group(value):
            self.unit.is_table = True
            self.extract_rows(group)

    def extract_body_cases(self, body: list[Token]) -> None:
        """Extract a test's subtests, and the tables that it loops over."""
        statements = self._rules.split_statements(body)
        use_counts = Counter(self.normalizer.locals.values())
        for statement in statements:
            if self._rules.is_subtest(statement):
                self.add_cases([statement], "subtest")
                self.normalizer.replace_tokens(statement, "")
                continue
            loop = self._rules.parse_loop(statement)
            if loop is None or not _is_case_loop(loop[1]):
                continue
            name = _find_table_name(loop[0])
            if name is None or name not in self.normalizer.locals:
                self.extract_table(loop[0])
            elif use_counts[declaration := self.normalizer.locals[name]] == 2:
                source = next(
                    (candidate for candidate in statements if declaration in candidate[:12]), []
                )
                if group := self._rules.find_row_group(get_assigned_tokens(source)):
                    self.extract_rows(group)

    def build_unit(self, owner: CodeUnit) -> CodeUnit:
        """Normalize the unit and its cases, add it to `owner` and return it."""
        unit, normalizer = self.unit, self.normalizer
        unit.normalized_form = normalizer.normalize(self._code)
        if unit.normalized_form and unit.role not in (UnitRole.TEST, UnitRole.GROUP):
            unit.normalized_form = f"{unit.name}:{unit.normalized_form}"
        unit.references = normalizer.references
        for label, row in self._cases:
            unit.cases.append(f"{label}:{normalizer.normalize_case(row, unit.case_references)}")
        unit.case_references.names |= normalizer.weak_names
        return owner.add_member(unit)


class TokenReader:
    def __init__(self, rules: SyntaxRules, file: FileUnit) -> None:
        self.rules = rules
        self.file = file
        self._line_ends = list(accumulate(len(line) + 1 for line in file.lines))

    def get_line_number(self, offset: int) -> int:
        """Return the 1-based line number of the character at `offset`."""
        return bisect_right(self._line_ends, offset) + 1

    def create_builder(
        self, role: UnitRole, name: str, code: list[Token], start: int, end: int, *bound_names: str
    ) -> UnitBuilder:
        """Return a builder for a unit that spans the offsets `start` to `end`."""
        unit = CodeUnit(
            role,
            name,
            "",
            self.get_line_number(start),
            self.get_line_number(end - 1),
            bound_names=bound_names,
        )
        return UnitBuilder(self.rules, unit, code)

    def create_spanning_builder(
        self, role: UnitRole, name: str, code: list[Token], *bound_names: str
    ) -> UnitBuilder:
        """Return a builder for a unit that spans all of `code`."""
        return self.create_builder(role, name, code, code[0].start, code[-1].end, *bound_names)

    def add_import(
        self,
        owner: CodeUnit,
        name: str,
        link: ImportLink,
        code: list[Token],
        *,
        is_significant: bool = True,
    ) -> CodeUnit:
        """Add an import unit to `owner`. It affects fingerprints only if `is_significant`."""
        normalized_form = f"import {name}={link.module}:{link.member}" if is_significant else ""
        lines = self.get_line_number(code[0].start), self.get_line_number(code[-1].end - 1)
        references = References(links=[link])
        return owner.add_member(
            CodeUnit(
                UnitRole.IMPORT, name, normalized_form, *lines, references, bound_names=(name,)
            )
        )


def get_assigned_tokens(statement: list[Token]) -> list[Token]:
    """Return the tokens of the value that the declaration `statement` assigns."""
    value = statement[find_nearby_token(statement, 0, "=", ":=") + 1 :]
    return value[:-1] if get_last_token(value).text == ";" else value


def _find_table_name(expression: list[Token]) -> Token | None:
    """Return the name in `cases`, `&cases`, `cases.iter()` or `Object.entries(cases)`."""
    if [token.text for token in expression] == ["Object", ".", "entries", "("]:
        expression = expression[-1].items
    name, *rest = [token for token in expression if token.text != "&"] or [EMPTY_TOKEN]
    is_plain = [token.text for token in rest] in ([], [".", "iter", "("], [".", "into_iter", "("])
    return name if name.kind == WORD and is_plain else None


def _is_case_loop(body: list[Token]) -> bool:
    """Return whether the loop checks each row, without accumulating or exiting early."""
    tokens = body + [token for block in body if block.text == "{" for token in block.items]
    if any(token.text in ("break", "return", "return;") for token in tokens):
        return False
    accumulates = any(token.text == "+=" for token in tokens)
    has_subtests = any(token.text in ("test", "it") for token in walk_tokens(body))
    return not accumulates and (
        has_subtests or any(map(_ASSERTION_PATTERN.match, list_word_tokens(body)))
    )
