"""Reads a JavaScript or TypeScript file into units."""

from mokata.testing.analysis.units import CodeUnit, FileUnit, UnitRole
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
from mokata.testing.languages.javascript.calls import (
    DeclarationCall,
    find_callback_body,
    parse_declaration_call,
    parse_wrapper_call,
)
from mokata.testing.languages.javascript.lexer import JavaScriptLexer
from mokata.testing.languages.javascript.modules import ImportExportReader
from mokata.testing.languages.javascript.syntax_rules import (
    VARIABLE_KEYWORDS,
    JavaScriptSyntaxRules,
    iter_declared_variables,
)

_PREFIX_KEYWORDS = ("export", "async", "abstract", "await", "void")
_QUALIFIED_TEST_NAMES = ("t.test", "tap.test", "Deno.test", "QUnit.test")
_IGNORED_PREFIXES = ("console.log(", "this.timeout(", "jest.setTimeout(", "type{")
_PATCH_METHODS = frozenset({"spyOn", "stub", "stubGlobal", "hoisted", "method", "replaceProperty"})


class JavaScriptReader(TokenReader):
    def __init__(self, file: FileUnit, text: str) -> None:
        self._rules = JavaScriptSyntaxRules(file.path)
        super().__init__(self._rules, file)
        self._text = text
        self._import_reader = ImportExportReader(self, self._rules)
        self._defined_names: set[tuple[CodeUnit, str]] = set()
        self._test_factories: set[str] = set()  # Functions that declare tests when they are called.

    def read_units(self) -> None:
        tokens = JavaScriptLexer(self._text, jsx=not self.file.path.endswith("ts")).read_tokens()
        tokens = canonicalize_tokens(self._rules, tokens)
        self._read_block(self.file, tokens)
        if "vi.mock" in self._text:
            self._hoist_mocks(tokens)

    def _hoist_mocks(self, tokens: list[Token]) -> None:
        """Vitest hoists a mock to the top of its file from any nesting level."""
        for group in walk_tokens(tokens):
            for index in range(len(group.items)):
                if join_token_text(call := group.items[index : index + 4]) == "vi.mock(":
                    self._read_statement(self.file, call)

    def _read_block(self, owner: CodeUnit, items: list[Token]) -> None:
        for statement in self._rules.split_statements(items):
            code = statement[:-1] if statement[-1].text == ";" else statement
            if self._import_reader.read_statement(owner, code):
                continue
            while len(code) > 1 and code[0].text in _PREFIX_KEYWORDS:
                code = code[1:]
            if call := parse_declaration_call(
                code[2:] if join_token_text(code[:3]) in _QUALIFIED_TEST_NAMES else code, 0
            ):
                self._read_call(owner, call, code)
            elif call := parse_wrapper_call(code):
                self._read_call(owner, call.replace(is_group=bool(_find_test_blocks(code))), code)
            elif not _is_ignored_statement(code) and not self._read_definition(owner, code):
                self._read_statement(owner, code)

    def _read_call(self, owner: CodeUnit, call: DeclarationCall, code: list[Token]) -> None:
        name, pattern = call.parse_title(self._text)
        role = UnitRole.GROUP if call.is_group else UnitRole.TEST
        root, *modifiers = call.callee
        body = find_callback_body(list(call.arguments))
        # `it` and `test` are equivalent, and an unmodified group does not affect its tests.
        is_plain = root.text in ("it", "test", "describe", "context", "suite")
        tokens = [*([] if is_plain else [root]), *modifiers, *call.arguments]
        if (
            call.is_group
            and body
            and is_plain
            and not modifiers
            and len(split_tokens([*call.arguments])) == 1
        ):
            tokens = []
        builder = self.create_builder(role, name, tokens, code[0].start, code[-1].end)
        builder.unit.title_pattern = pattern
        builder.normalizer.references.names.add(root.text)
        self._extract_table(builder, call.table)
        if body and call.is_group:
            builder.normalizer.replace_tokens([body], "<tests>")
            builder.unit.last_line = self.get_line_number(body.start)
        elif body:
            builder.extract_body_cases(body.items)
        unit = builder.build_unit(owner)
        if call.is_only:
            only = CodeUnit(UnitRole.IMPLICIT, "only", "only", unit.first_line, unit.first_line)
            only.references.attributes.add("only")
            self.file.add_member(only)
        if call.is_group:
            self._read_block(
                unit, body.items if body else _get_expression_body(list(call.arguments))
            )

    def _extract_table(self, builder: UnitBuilder, table: list[Token]) -> None:
        if len(table) != 1 or table[0].text != "`":
            builder.extract_table([token for token in table if token.text != ","])
            return
        header, *cells = table[0].items
        rows: list[list[Token]] = [[]]
        for cell in cells:
            if cell.kind != STRING:
                rows[-1].append(cell)
            elif "\n" in cell.text:
                rows.append([])
        builder.add_cases([row for row in rows if row])
        builder.normalizer.replace_tokens(table, "".join(header.text.split()))

    def _read_definition(self, owner: CodeUnit, code: list[Token]) -> bool:
        names = _list_defined_names(code)
        if not names:
            return False
        self._defined_names.update((owner, name) for name in names)
        if _find_test_blocks(code):
            self._test_factories.update(names)
        is_patch = code[0].text in VARIABLE_KEYWORDS and _is_import_time_patch(code)
        builder = self.create_spanning_builder(
            UnitRole.IMPLICIT if is_patch else UnitRole.DEFINITION, names[0], code, *names
        )
        if code[0].text in VARIABLE_KEYWORDS and len(names) == 1:
            value = get_assigned_tokens(code)
            builder.extract_constant(value)
            if join_token_text(value) == "{" and f"Object.entries({names[0]})" in self._text:
                builder.unit.is_table = True
                builder.add_cases(_list_entries(value[0]))
                builder.normalizer.replace_tokens(value, "<cases>")
        self._extract_members(builder, code)
        builder.build_unit(owner)
        return True

    def _extract_members(self, builder: UnitBuilder, code: list[Token]) -> None:
        """A fake class may gain methods, unless it overrides those of another class."""
        if code[0].text == "class" and len(code) == 3 and code[2].text == "{":
            builder.add_cases(self._rules.split_statements(code[2].items), "member")
            builder.normalizer.replace_tokens(code[2:], "<members>")

    def _read_statement(self, owner: CodeUnit, code: list[Token]) -> None:
        if blocks := _find_test_blocks(code):
            self._read_test_generator(owner, code, blocks)
            return
        root, call = code[0].text, find_token(code, "(")
        name = join_token_text(code[: min(call, find_token(code, "="), 7)]) or "statement"
        first_argument = get_token(get_token(code, call).items, 0)
        if first_argument.kind == STRING:
            name += f"({unquote_string_token(first_argument)})"
        is_defined_here = (owner, root) in self._defined_names
        if join_token_text(code) == "vi.mock(" and owner is not self.file:
            return
        if root in self._test_factories:
            builder = self.create_spanning_builder(UnitRole.TEST, name, code)
        elif is_defined_here and get_token(code, 1).text in (".", "[", "="):
            is_route = first_argument.kind == STRING and call < find_token(code, "=")
            builder = self.create_spanning_builder(
                UnitRole.ATTACHMENT if is_route else UnitRole.DEFINITION, name, code, root
            )
        else:
            # The body of a group runs before any test of the file does.
            is_patch = find_token(code, "=") < call and self._is_imported(root)
            owner = self.file if is_patch else owner
            builder = self.create_spanning_builder(UnitRole.IMPLICIT, name, code)
        builder.build_unit(owner)

    def _is_imported(self, name: str) -> bool:
        return any(
            unit.role is UnitRole.IMPORT for unit in self.file.members if name in unit.bound_names
        )

    def _read_test_generator(self, owner: CodeUnit, code: list[Token], blocks: list[Token]) -> None:
        """Read a loop or a condition around tests as an unnamed group."""
        builder = self.create_builder(UnitRole.GROUP, "", code, code[0].start, blocks[0].start + 1)
        if loop := self._rules.parse_loop(code):
            builder.extract_table(loop[0])
        for block in blocks:
            builder.normalizer.replace_tokens([block], "<tests>")
        unit = builder.build_unit(owner)
        for index, block in enumerate(blocks):
            branch = CodeUnit(
                UnitRole.GROUP, "", f"branch {index}", unit.first_line, unit.first_line
            )
            self._read_block(
                unit.add_member(branch),
                block.items if block.text == "{" else _get_expression_body(block.items),
            )


def _is_ignored_statement(code: list[Token]) -> bool:
    is_type = code[0].text in ("type", "interface", "declare") and get_token(code, 1).kind == WORD
    is_directive = code[0].kind == STRING and len(code) == 1
    return is_type or is_directive or join_token_text(code[:4]).startswith(_IGNORED_PREFIXES)


def _list_defined_names(code: list[Token]) -> list[str]:
    first = code[0].text
    if first == "default" or join_token_text(code[:4]) == "module.exports=":
        is_named = (
            get_token(code, 1).text in ("function", "class") and get_token(code, 2).kind == WORD
        )
        return ["default", *([code[2].text] if is_named else [])]
    if (
        first in ("function", "class", "enum", "namespace")
        or join_token_text(code[:2]) == "constenum"
    ):
        names = [token.text for token in code[1:3] if token.kind == WORD and token.text != "enum"]
        return names[:1]
    if first in VARIABLE_KEYWORDS:
        return [token.text for token in iter_declared_variables(code, 0)]
    target = join_token_text(code[: find_token(code, "=")]).removeprefix("module.")
    owner, _, name = target.rpartition(".")
    return [name] if owner == "exports" else []


def _list_entries(literal: Token) -> list[list[Token]]:
    """A duplicate key replaces its earlier entry."""
    entries: dict[str | Token, list[Token]] = {}
    for entry in split_tokens(literal.items):
        is_named = entry[0].kind == WORD and get_token(entry, 1).text == ":"
        entries[entry[0].text if is_named else entry[0]] = entry
    return list(entries.values())


def _is_import_time_patch(code: list[Token]) -> bool:
    """Return whether the declaration patches an object when the file loads."""
    tokens = code[: find_token(code, "=>", "function")]
    return any(
        token.text in _PATCH_METHODS
        and get_token(tokens, index - 1).text == "."
        and get_token(tokens, index + 1).text == "("
        for index, token in enumerate(tokens)
    )


def _get_expression_body(arguments: list[Token]) -> list[Token]:
    return next(iter(split_tokens(arguments[find_token(arguments, "=>") + 1 :])), [])


def _find_test_blocks(items: list[Token]) -> list[Token]:
    """The outermost groups in which tests are declared directly."""
    blocks = []
    for group in items:
        if any(_is_test_declaration(group, index) for index in range(len(group.items))):
            blocks.append(group)
        elif group.items:
            blocks += _find_test_blocks(group.items)
    return blocks


def _is_test_declaration(group: Token, index: int) -> bool:
    may_start = group.text == "{" or get_token(group.items, index - 1).text == "=>"
    return may_start and parse_declaration_call(group.items, index) is not None
