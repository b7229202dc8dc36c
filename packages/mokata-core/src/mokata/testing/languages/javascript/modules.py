"""Reads imports and exports, of ES modules and of CommonJS."""

from mokata.testing.analysis.units import CodeUnit, ImportLink, UnitRole
from mokata.testing.languages.c_family.normalizer import join_token_text, unquote_string_token
from mokata.testing.languages.c_family.reader import TokenReader
from mokata.testing.languages.c_family.tokens import (
    STRING,
    WORD,
    Token,
    find_token,
    get_token,
    split_tokens,
)
from mokata.testing.languages.javascript.syntax_rules import (
    VARIABLE_KEYWORDS,
    JavaScriptSyntaxRules,
)

# The exports of these modules are also available as globals.
_RUNNER_MODULES = ("vitest", "@jest/globals", "test", "mocha", "bun:test")


class ImportExportReader:
    def __init__(self, reader: TokenReader, rules: JavaScriptSyntaxRules) -> None:
        self._reader = reader
        self._rules = rules

    def read_statement(self, owner: CodeUnit, code: list[Token]) -> bool:
        """Read `code` and return True if it is only an import or an export."""
        first, second = code[0].text, get_token(code, 1).text
        if first == "import" and second not in ("(", "."):
            self._read_import(owner, code)
        elif first == "export" and second in ("{", "*"):
            self._read_export_list(owner, code)
        elif first in VARIABLE_KEYWORDS:
            return self._read_require(owner, code)
        elif join_token_text(code[:5]) == "module.exports={":
            self._read_export_object(owner, code[4])
        else:
            return False
        return True

    def _add_import(self, owner: CodeUnit, name: str, link: ImportLink, code: list[Token]) -> None:
        is_global = link.module in _RUNNER_MODULES and (
            link.member == name or name in ("test", "it")
        )
        self._reader.add_import(owner, name, link, code, is_significant=not is_global)

    def _read_import(self, owner: CodeUnit, code: list[Token]) -> None:
        source = next((token for token in [*code, *code[-1].items] if token.kind == STRING), None)
        if source is None or (code[1].text == "type" and get_token(code, 2).text != "from"):
            return
        specifier = unquote_string_token(source)
        if source is code[1]:
            link = self._rules.build_link(specifier)
            unit = self._reader.add_import(owner, f"import {specifier}", link, code)
            unit.role, unit.normalized_form = UnitRole.IMPLICIT, f"import {link.module}"
            return
        for part in split_tokens(code[1 : find_token(code, "from", "=", start=2)]):
            names = (
                _parse_specifiers(part[0]) if part[0].text == "{" else [("default", part[-1].text)]
            )
            for member, name in names:
                self._add_import(owner, name, self._rules.build_link(specifier, member), code)

    def _read_export_list(self, owner: CodeUnit, code: list[Token]) -> None:
        source = get_token(code, find_token(code, "from") + 1)
        star_export = (
            ("*", "*") if get_token(code, 2).text == "from" else ("", get_token(code, 3).text)
        )
        for member, name in _parse_specifiers(code[1]) if code[1].text == "{" else [star_export]:
            if source.kind == STRING:
                self._add_import(
                    owner, name, self._rules.build_link(unquote_string_token(source), member), code
                )
            elif member != name:
                alias = [code[1].copy_with(WORD, member)]
                self._reader.create_spanning_builder(
                    UnitRole.DEFINITION, name, alias, name
                ).build_unit(owner)

    def _read_require(self, owner: CodeUnit, code: list[Token]) -> bool:
        parts = [
            [element for element in part if element.text != "await"]
            for part in split_tokens(code[1:])
        ]
        if not parts or not all(map(_is_require, parts)):
            return False
        for target, _, _, arguments, *rest in parts:
            specifier = unquote_string_token(arguments.items[0])
            names = [(rest[1].text if rest else "default", target.text)]
            if target.text == "{":
                names = [
                    (element[0].text, element[-1].text) for element in split_tokens(target.items)
                ]
            for member, name in names:
                self._add_import(owner, name, self._rules.build_link(specifier, member), code)
        return True

    def _read_export_object(self, owner: CodeUnit, exports: Token) -> None:
        for part in split_tokens(exports.items):
            name = (part[1] if part[0].text == "async" and len(part) > 1 else part[0]).text
            if join_token_text(part) != f"{name}:{name}":
                self._reader.create_spanning_builder(
                    UnitRole.DEFINITION, name, part, name
                ).build_unit(owner)


def _parse_specifiers(group: Token) -> list[tuple[str, str]]:
    values = (part for part in split_tokens(group.items) if part[0].text != "type" or len(part) % 2)
    return [(part[0].text, part[-1].text) for part in values]


def _is_require(part: list[Token]) -> bool:
    return (
        join_token_text(part[1:4]) in ("=require(", "=import(")
        and [token.kind for token in part[3].items] == [STRING]
        and (len(part) == 4 or (len(part) == 6 and part[4].text == "." and part[0].kind == WORD))
    )
