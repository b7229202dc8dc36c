"""Reads the test code of a Rust file into units, and leaves its production code out."""

import re
from collections.abc import Iterator

from mokata.testing.analysis.units import CodeUnit, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.c_family.normalizer import canonicalize_tokens, join_token_text
from mokata.testing.languages.c_family.reader import TokenReader, UnitBuilder, get_assigned_tokens
from mokata.testing.languages.c_family.tokens import (
    EMPTY_TOKEN,
    GROUP,
    OPERATOR,
    WORD,
    Token,
    find_token,
    get_token,
    list_word_tokens,
    split_tokens,
)
from mokata.testing.languages.rust.items import (
    RustItem,
    RustLexer,
    get_attribute_name,
    is_rust_test_module,
    parse_rust_items,
)
from mokata.testing.languages.rust.syntax_rules import RustSyntaxRules

_TEST_FILE_PATTERN = re.compile(r"(^|[/_])(tests?|test_?(utils?|helpers?|support))(/|\.rs$)")
_LINTS = ("allow", "warn", "deny", "expect")
_IGNORED_ATTRIBUTES = (*_LINTS, "doc", "inline", "must_use", "skip", "macro_use")
_CASE_ATTRIBUTES = ("case", "test_case")


class RustReader(TokenReader):
    def __init__(self, file: FileUnit, text: str) -> None:
        super().__init__(RustSyntaxRules(), file)
        self._text = text

    def read_units(self) -> None:
        items = parse_rust_items(RustLexer(self._text).read_tokens())
        is_test_file = bool(_TEST_FILE_PATTERN.search(self.file.path)) or is_rust_test_module(items)
        self._read_items(self.file, items, is_test_scope=is_test_file)

    def _read_items(self, owner: CodeUnit, items: list[RustItem], *, is_test_scope: bool) -> None:
        for item in items:
            is_test_code = is_test_scope or item.is_test_only
            if item.keyword == "mod" and item.body:
                group = self._create_item_builder(
                    UnitRole.GROUP, item.name, item, [], item.name
                ).build_unit(owner)
                group.last_line = self.get_line_number(item.body.start)
                self._read_items(
                    group, parse_rust_items(item.body.items), is_test_scope=is_test_code
                )
                if not is_test_code and not group.members:
                    owner.members.pop()
            elif is_test_code or (item.keyword == "#" and _is_condition(item.code[-1].items)):
                self._read_item(owner, item)

    def _read_item(self, owner: CodeUnit, item: RustItem) -> None:
        code = item.code[item.keyword_index :]
        if item.keyword == "use":
            self._read_use(owner, item)
        elif item.keyword == "mod":
            unit = self._create_item_builder(
                UnitRole.DEFINITION, item.name, item, [], item.name
            ).build_unit(owner)
            unit.references.links.append(ImportLink(f"self::{item.name}"))
        elif item.keyword == "#":
            if _is_condition(code[-1].items):
                self.create_spanning_builder(UnitRole.IMPLICIT, "cfg", code).build_unit(owner)
        elif item.is_test:
            self._read_test(owner, item)
        elif item.keyword == "impl" and item.body:
            self._read_impl(owner, item, item.body)
        elif "!" in (item.name, get_token(code, 3).text) and item.keyword != "macro_rules":
            self._read_macro(owner, item)
        elif item.keyword not in ("crate", ";"):
            self._read_definition(owner, item)

    def _create_item_builder(
        self, role: UnitRole, name: str, item: RustItem, code: list[Token], *bound_names: str
    ) -> UnitBuilder:
        attribute_tokens = [
            token
            for attribute in sorted(item.attributes, key=join_token_text)
            if get_attribute_name(attribute) not in (*_IGNORED_ATTRIBUTES, *_CASE_ATTRIBUTES)
            and (get_attribute_name(attribute) != "cfg" or _is_condition(attribute))
            for token in (
                EMPTY_TOKEN.copy_with(OPERATOR, "#"),
                EMPTY_TOKEN.copy_with(GROUP, "[", attribute),
            )
        ]
        tokens = canonicalize_tokens(self.rules, [*attribute_tokens, *code])
        return self.create_builder(role, name, tokens, item.start, item.end, *bound_names)

    def _read_test(self, owner: CodeUnit, item: RustItem) -> None:
        code = [item.code[item.keyword_index], *item.code[item.keyword_index + 2 :]]
        builder = self._create_item_builder(UnitRole.TEST, item.name, item, code, item.name)
        cases = [
            attribute
            for attribute in item.attributes
            if get_attribute_name(attribute) in _CASE_ATTRIBUTES
        ]
        builder.add_cases([attribute[-1].items for attribute in cases])
        builder.extract_body_cases(code[-1].items)
        # The parameters of an rstest are its fixtures.
        parameters = split_tokens(get_token(code, find_token(code, "(")).items)
        builder.normalizer.references.names.update(
            part[0].text for part in parameters if part[0].kind == WORD
        )
        builder.build_unit(owner)

    def _read_definition(self, owner: CodeUnit, item: RustItem) -> None:
        code = item.code[item.keyword_index :]
        name = get_token(code, 2).text if item.name in ("!", "mut") else item.name
        is_ctor = any(get_attribute_name(attribute) == "ctor" for attribute in item.attributes)
        builder = self._create_item_builder(
            UnitRole.IMPLICIT if is_ctor else UnitRole.DEFINITION, name, item, code, name
        )
        if item.keyword in ("const", "static") and (
            rows := self.rules.find_row_group(get_assigned_tokens(code))
        ):
            builder.unit.is_table = True
            builder.extract_rows(rows)
            if get_token(code, 3).text == "[":  # Its type counts the rows.
                builder.normalizer.replace_tokens(
                    code[3].items[find_token(code[3].items, ";") :], ""
                )
        builder.build_unit(owner)

    def _read_impl(self, owner: CodeUnit, item: RustItem, body: Token) -> None:
        """Each function is attached to the type, so that a fake may gain more."""
        header = item.code[item.keyword_index : -1]
        types = [
            word
            for word in list_word_tokens(header[: find_token(header, "where")])
            if word[0].isupper()
        ]
        type_name = get_token(header, find_token(header, "for") + 1).text or (
            types[0] if types else "impl"
        )
        for member in parse_rust_items(body.items):
            code = [*header, *member.code[member.keyword_index :]]
            builder = self._create_item_builder(
                UnitRole.ATTACHMENT, f"{type_name}.{member.name}", member, code, type_name
            )
            builder.build_unit(owner)

    def _read_macro(self, owner: CodeUnit, item: RustItem) -> None:
        arguments = next(
            (element for element in item.code if element.kind == GROUP), EMPTY_TOKEN
        ).items
        inner = parse_rust_items(arguments)
        if any(element.is_test or element.keyword in ("static", "mod") for element in inner):
            for element in inner:
                element.name = (
                    get_token(element.code, element.keyword_index + 2).text
                    if element.name == "ref"
                    else element.name
                )
            self._read_items(owner, inner, is_test_scope=True)
            return
        # Macros that write a test take its name first.
        name = next((word for word in list_word_tokens(arguments) if word != "fn"), item.keyword)
        self._create_item_builder(UnitRole.TEST, name, item, item.code, name).build_unit(owner)

    def _read_use(self, owner: CodeUnit, item: RustItem) -> None:
        for path, name in _flatten_use_tree(item.code[item.keyword_index + 1 : -1], ()):
            link = ImportLink("::".join(path[:-1]), path[-1])
            # Importing one item from `super` is equivalent to `use super::*`.
            is_significant = not (path[:-1] == ("super",) and name == path[-1])
            self.add_import(owner, name, link, item.code, is_significant=is_significant)


def _is_condition(attribute: list[Token]) -> bool:
    """A `cfg` other than the plain `cfg(test)`."""
    return (
        get_attribute_name(attribute) == "cfg"
        and join_token_text(get_token(attribute, 1).items) != "test"
    )


def _flatten_use_tree(
    items: list[Token], prefix: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str]]:
    for part in split_tokens(items):
        alias_index = find_token(part, "as")
        path = (
            *prefix,
            *(token.text for token in part[:alias_index] if token.text not in ("::", "{")),
        )
        if part[-1].text == "{":
            yield from _flatten_use_tree(part[-1].items, path)
        elif path:
            path = path[:-1] if path[-1] == "self" and len(path) > 1 else path
            yield path, get_token(part, alias_index + 1).text or path[-1]
