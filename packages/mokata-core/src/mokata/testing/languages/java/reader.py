"""Reads a Java file into units."""

import re

from mokata.testing.analysis.units import CodeUnit, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.c_family.normalizer import (
    canonicalize_tokens,
    join_token_text,
    unquote_string_token,
)
from mokata.testing.languages.c_family.reader import TokenReader, UnitBuilder, get_assigned_tokens
from mokata.testing.languages.c_family.tokens import (
    STRING,
    WORD,
    Token,
    find_token,
    get_token,
    split_tokens,
    walk_tokens,
)
from mokata.testing.languages.java.syntax_rules import JavaLexer, JavaSyntaxRules

_TEST_ANNOTATION_PATTERN = re.compile(
    r"(Parameterized|Repeated)?Test|TestFactory|TestTemplate|Theory|Property"
)
_HOOK_ANNOTATION_PATTERN = re.compile(
    r"(Before|After)(Each|All|Class)?|(Class)?Rule|RegisterExtension|Parameters"
)
_IGNORED_ANNOTATIONS = ("DisplayName", "SuppressWarnings", "Override", "Nested", "Deprecated")
_MODIFIERS = ("public", "protected", "private", "static", "abstract", "synchronized", "default")
_TYPE_KEYWORDS = ("class", "interface", "enum", "record")
# Editors switch between explicit and wildcard imports of these packages.
_LIBRARY_PATTERN = re.compile(
    r"(java|org\.(junit\.jupiter|junit\.Assert|assertj|mockito|hamcrest))\b"
)


class JavaMember:
    """A declaration, split into annotations, modifiers and the remaining code."""

    def __init__(self, tokens: list[Token]) -> None:
        self.start, self.end = tokens[0].start, tokens[-1].end
        self.annotations: list[tuple[str, list[Token]]] = []
        self.modifiers: list[Token] = []
        index = 0
        while index < len(tokens) - 1:
            if tokens[index].text in _MODIFIERS:
                self.modifiers.append(tokens[index])
                index += 1
            elif tokens[index].text == "@" and tokens[index + 1].text != "interface":
                index = self._read_annotation(tokens, index)
            else:
                break
        self.code = tokens[index:]

    def _read_annotation(self, tokens: list[Token], start: int) -> int:
        end = start + 2
        while get_token(tokens, end).text == ".":
            end += 2
        name = get_token(tokens, end - 1).text
        end += get_token(tokens, end).text == "("
        self.annotations.append((name, tokens[start:end]))
        return end

    def has_annotation(self, pattern: re.Pattern[str]) -> bool:
        """Return whether the name of any annotation matches `pattern`."""
        return any(pattern.fullmatch(name) for name, _ in self.annotations)

    def build_header(self, *modifiers: str) -> list[Token]:
        """Return the significant annotations, sorted, then the `modifiers` that are present."""
        annotations = sorted(self.annotations, key=lambda annotation: annotation[0])
        return [
            *(
                token
                for name, code in annotations
                if name not in _IGNORED_ANNOTATIONS
                for token in code
            ),
            *(
                token
                for modifier in modifiers
                for token in self.modifiers
                if token.text == modifier
            ),
        ]


class JavaReader(TokenReader):
    def __init__(self, file: FileUnit, text: str) -> None:
        super().__init__(JavaSyntaxRules(), file)
        self._text = text

    def read_units(self) -> None:
        self._read_members(
            self.file, canonicalize_tokens(self.rules, JavaLexer(self._text).read_tokens())
        )

    def _read_members(self, owner: CodeUnit, tokens: list[Token]) -> None:
        for statement in self.rules.split_statements(tokens):
            member = JavaMember(statement)
            code = member.code
            if not code or code[0].text == "package":
                continue
            if code[0].text == "import":
                self._read_import(code)
            elif code[0].text in _TYPE_KEYWORDS or get_token(code, 1).text == "interface":
                self._read_type(owner, member)
            elif find_token(code, "(") < find_token(code, "="):
                self._read_method(owner, member)
            else:
                self._read_field(owner, member)

    def _read_import(self, code: list[Token]) -> None:
        path = join_token_text([token for token in code[1:-1] if token.text != "static"])
        module, _, name = path.rpartition(".")
        is_significant = not _LIBRARY_PATTERN.match(module)
        self.add_import(
            self.file, name, ImportLink(module, name), code, is_significant=is_significant
        )

    def _read_type(self, owner: CodeUnit, member: JavaMember) -> None:
        keyword, *code = member.code[1:] if member.code[0].text == "@" else member.code
        name = get_token(code, 0).text
        if keyword.text != "class" or len(code) < 2:
            code = [*member.build_header(), *member.code]
            self.create_builder(
                UnitRole.DEFINITION, name, code, member.start, member.end, name
            ).build_unit(owner)
            return
        header = [*member.build_header("abstract", "private", "static"), *code[1:-1]]
        builder = self.create_builder(
            UnitRole.GROUP, name, header, member.start, code[-1].start + 1, name
        )
        extends = find_token(code, "extends")
        base = code[extends + 1 : find_token(code, "implements", "<", "{", start=extends)]
        builder.unit.bases = (join_token_text(base),) if base else ()
        unit = builder.build_unit(owner)
        is_inner = owner is not self.file and "static" not in join_token_text(member.modifiers)
        is_nested = any(name == "Nested" for name, _ in member.annotations)
        unit.is_runnable = "abstract" not in join_token_text(member.modifiers) and (
            is_nested or not is_inner
        )
        self._read_members(unit, code[-1].items)

    def _read_method(self, owner: CodeUnit, member: JavaMember) -> None:
        code = member.code
        paren_index = find_token(code, "(")
        name = get_token(code, paren_index - 1).text
        parameters = code[paren_index]
        is_junit3 = bool(owner.bases) and not parameters.items and code[0].text == "void"
        body = code[-1:] if code[-1].text == "{" else []
        if member.has_annotation(_TEST_ANNOTATION_PATTERN) or (
            is_junit3 and name.startswith("test")
        ):
            tokens = [
                *member.build_header("private", "static"),
                *code[: paren_index - 1],
                parameters,
                *body,
            ]
            builder = self.create_builder(
                UnitRole.TEST, name, tokens, member.start, member.end, name
            )
            self._extract_argument_sources(builder, member)
            builder.extract_body_cases(code[-1].items)
        else:
            is_hook = member.has_annotation(_HOOK_ANNOTATION_PATTERN) or (
                is_junit3 and name in ("setUp", "tearDown")
            )
            tokens = [*member.build_header(), *code[: paren_index + 1], *body]
            role = UnitRole.IMPLICIT if is_hook or name == owner.name else UnitRole.DEFINITION
            builder = self.create_builder(role, name, tokens, member.start, member.end, name)
            statements = self.rules.split_statements(code[-1].items) if body else []
            if len(statements) == 1 and statements[0][0].text == "return":
                self._extract_constant(builder, statements[0][1:-1])
        if "..." not in join_token_text(parameters.items) and "<" not in join_token_text(
            parameters.items
        ):
            builder.unit.arity = len(split_tokens(parameters.items))
        builder.build_unit(owner)

    def _extract_constant(self, builder: UnitBuilder, value: list[Token]) -> None:
        builder.extract_constant(value)
        if (
            builder.unit.role is UnitRole.IMPLICIT
        ):  # The parameters of a JUnit 4 class are only cases.
            builder.unit.is_table = False

    def _extract_argument_sources(self, builder: UnitBuilder, member: JavaMember) -> None:
        for name, code in member.annotations:
            arguments = code[-1].items
            if name == "MethodSource":
                method_names = [
                    unquote_string_token(token)
                    for token in walk_tokens(arguments)
                    if token.kind == STRING
                ]
                builder.normalizer.references.tables.update(method_names or [builder.unit.name])
            elif name == "ParameterizedTest" and code[-1].text == "(":
                builder.normalizer.replace_tokens(code[-1:], "")  # It only titles the cases.
            elif name in ("ValueSource", "CsvSource"):
                _extract_value_cases(builder, arguments)

    def _read_field(self, owner: CodeUnit, member: JavaMember) -> None:
        code = member.code
        declarator = code[: find_token(code, "=", ";")]
        names = [token.text for token in declarator[-1:] if token.kind == WORD]
        names += [
            token.text
            for index, token in enumerate(code)
            if get_token(code, index - 1).text == ","
            and get_token(code, index + 1).text in ("=", ",", ";")
        ]
        role = (
            UnitRole.IMPLICIT
            if member.has_annotation(_HOOK_ANNOTATION_PATTERN) or not names
            else UnitRole.DEFINITION
        )
        name = names[0] if names else "initializer"
        tokens = [*member.build_header("static"), *code]
        builder = self.create_builder(role, name, tokens, member.start, member.end, *names)
        builder.extract_constant(get_assigned_tokens(code))
        builder.build_unit(owner)


def _extract_value_cases(builder: UnitBuilder, arguments: list[Token]) -> None:
    for part in split_tokens(arguments):
        value = part[-1]
        if value.text == "{":
            builder.extract_rows(value)
        elif part[0].text == "textBlock":
            lines = (
                re.sub(r"\s*([,|])\s*", r"\1", line.strip())
                for line in value.text[1:-1].split("\n")
            )
            rows = (line for line in lines if line and not line.startswith("#"))
            builder.add_cases([[value.copy_with(STRING, f'"{row}"')] for row in rows])
            builder.normalizer.replace_tokens([value], "<cases>")
        elif len(part) == 1 or part[0].text == "value" or part[0].text.endswith("s"):
            row = get_assigned_tokens(part) or part
            builder.add_cases(
                [[token.copy_with(token.kind, token.text, token.items) for token in row]]
            )
            builder.normalizer.replace_tokens(row, "<cases>")
