"""Parses Go files into units, and resolves names within a package."""

import posixpath
import re
from collections.abc import Iterable

from mokata.testing.analysis.language import ParsedTree, SourceAnalyzer
from mokata.testing.analysis.units import CodeUnit, CollectedTest, FileUnit, ImportLink, UnitRole
from mokata.testing.languages.c_family.normalizer import canonicalize_tokens, unquote_string_token
from mokata.testing.languages.c_family.reader import TokenReader, get_assigned_tokens
from mokata.testing.languages.c_family.tokens import (
    STRING,
    WORD,
    Token,
    find_token,
    get_last_token,
    get_token,
    list_word_tokens,
    split_tokens,
)
from mokata.testing.languages.go.syntax_rules import GoLexer, GoSyntaxRules

_TEST_NAME_PATTERN = re.compile(r"(Test|Fuzz|Example)(?![a-z])")
_SUITE_HOOK_PATTERN = re.compile(r"Setup|TearDown|(Before|After)Test")
_OUTPUT_PATTERN = re.compile(r"//\s*((?:unordered )?output:.*)\}\Z", re.IGNORECASE | re.DOTALL)
_PLATFORM_SUFFIX_PATTERN = re.compile(
    r"_(windows|darwin|plan9|js|wasm|ios|android|\w+bsd|solaris|aix|arm)_test\.go$"
)
_BUILD_TAGS = "//go:build"


class GoAnalyzer(SourceAnalyzer):
    def __init__(self, tree: ParsedTree) -> None:
        super().__init__(tree)
        self._packages: dict[tuple[str, str], FileUnit] = {}

    def read_units(self, file: FileUnit, text: str) -> None:
        _GoReader(file, text).read_units()

    def is_collected(self, path: str) -> bool:
        return path.endswith("_test.go") and not (
            _PLATFORM_SUFFIX_PATTERN.search(path) or re.search(r"(^|/)([_.]|testdata/)", path)
        )

    def has_shared_scope(self, path: str) -> bool:
        return True

    def collect_tests(self, file: FileUnit) -> Iterable[CollectedTest]:
        return super().collect_tests(file) if file.path.endswith("_test.go") else ()

    def find_setup_files(self, file: FileUnit) -> list[FileUnit]:
        siblings = self._parse_directory(posixpath.dirname(file.path))
        return [sibling for sibling in siblings if sibling is not file and sibling.implicit_members]

    def find_implicit_dependents(self, path: str) -> Iterable[str]:
        return self.tree.paths_by_directory.get(posixpath.dirname(path), ())

    def get_import_name(self, path: str) -> str:
        is_importable = not path.endswith("_test.go")
        return posixpath.basename(posixpath.dirname(path) if is_importable else path)

    def find_modifiers(self, test: CollectedTest) -> Iterable[CodeUnit]:
        return test.bodies[0].file.members_by_name.get(_BUILD_TAGS, ()) if test.bodies else ()

    def resolve_name(self, origin: CodeUnit, name: str) -> list[CodeUnit]:
        file = origin.file
        package = self._get_package(posixpath.dirname(file.path), file.name)
        return package.members_by_name.get(name) or self.find_member(file, name)

    def resolve_import(self, origin: CodeUnit, link: ImportLink) -> CodeUnit | None:
        parts = link.module.split("/")
        for directory in ("/".join(parts[start:]) for start in range(1, len(parts))):
            helpers = [
                file for file in self._parse_directory(directory, importable_only=True) if file.name
            ]
            if helpers:
                return self._get_package(directory, helpers[0].name)
        return None

    def _parse_directory(self, directory: str, *, importable_only: bool = False) -> list[FileUnit]:
        paths = (
            path
            for path in self.tree.paths_by_directory.get(directory, ())
            if path.endswith(".go") and not (importable_only and path.endswith("_test.go"))
        )
        return [file for path in paths if (file := self.tree.parse_file(path))]

    def _get_package(self, directory: str, name: str) -> FileUnit:
        """Return one scope for a package's declarations. Each keeps its file as its parent."""
        if (directory, name) not in self._packages:
            files = [file for file in self._parse_directory(directory) if file.name == name]
            members = [
                unit for file in files for unit in file.members if unit.role is not UnitRole.IMPORT
            ]
            path = files[0].path if files else directory
            self._packages[directory, name] = FileUnit(
                UnitRole.FILE, name, members=members, path=path
            )
        return self._packages[directory, name]


class _GoReader(TokenReader):
    def __init__(self, file: FileUnit, text: str) -> None:
        super().__init__(GoSyntaxRules(), file)
        self._text = text

    def read_units(self) -> None:
        tokens = canonicalize_tokens(self.rules, GoLexer(self._text).read_tokens())
        self._read_build_tags(self.get_line_number(get_token(tokens, 0).start))
        for code in self.rules.split_statements(tokens):
            keyword = code[0].text
            is_grouped = get_token(code, 1).text == "("
            if keyword == "package":
                self.file.name = get_token(code, 1).text
            elif keyword == "func":
                self._read_function(code)
            elif keyword == "const" and "iota" in list_word_tokens(
                code
            ):  # Its order gives the values.
                names = [spec[0].text for spec in split_tokens(code[1].items, ";")] or [
                    code[1].text
                ]
                self.create_spanning_builder(
                    UnitRole.DEFINITION, names[0], code, *names
                ).build_unit(self.file)
            else:
                for spec in split_tokens(code[1].items if is_grouped else code[1:], ";"):
                    if keyword == "import":
                        self._read_import(spec)
                    else:
                        self._read_spec(code[0], spec)

    def _read_build_tags(self, package_line: int) -> None:
        tags = [
            (line_number, line)
            for line_number, line in enumerate(self.file.lines[:package_line], 1)
            if line.startswith((_BUILD_TAGS, "// +build"))
        ]
        for line_number, line in [tag for tag in tags if _BUILD_TAGS in tag[1]] or tags:
            normalized_form = "".join(
                line.removeprefix(_BUILD_TAGS).removeprefix("// +build").split()
            )
            self.file.add_member(
                CodeUnit(
                    UnitRole.DEFINITION,
                    "build tags",
                    normalized_form,
                    line_number,
                    line_number,
                    bound_names=(_BUILD_TAGS,),
                )
            )

    def _read_import(self, spec: list[Token]) -> None:
        if spec[-1].kind != STRING:
            return
        module = unquote_string_token(spec[-1])
        last_segment = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]
        name = (
            spec[0].text if len(spec) > 1 else last_segment.removeprefix("go-").removesuffix("-go")
        )
        unit = self.add_import(self.file, "*" if name == "." else name, ImportLink(module), spec)
        if name == "_" and module != "embed":
            unit.role, unit.name = UnitRole.IMPLICIT, f"import {module}"

    def _read_spec(self, keyword: Token, spec: list[Token]) -> None:
        names = [spec[0].text]
        while get_token(spec, 2 * len(names) - 1).text == ",":
            names.append(get_token(spec, 2 * len(names)).text)
        # `var _ Shape = (*fake)(nil)` only checks a type, but `var _ = patch()` runs.
        has_side_effect = names == ["_"] and get_token(spec, 1).text == "="
        role = UnitRole.IMPLICIT if has_side_effect else UnitRole.DEFINITION
        builder = self.create_spanning_builder(
            role, names[0], spec, *(name for name in names if name != "_")
        )
        if keyword.text != "type":
            builder.extract_constant(get_assigned_tokens(spec))
        elif get_last_token(spec, 2).text == "struct":
            builder.add_cases(split_tokens(spec[-1].items, ";"), "field")
            builder.normalizer.replace_tokens(spec[-1:], "<fields>")
        builder.build_unit(self.file)

    def _read_function(self, code: list[Token]) -> None:
        if get_token(code, 1).text == "(":
            self._read_method(code)
            return
        name = get_token(code, 1).text
        if name in ("init", "TestMain"):
            self.create_spanning_builder(UnitRole.IMPLICIT, name, code).build_unit(self.file)
        elif not _TEST_NAME_PATTERN.match(name):
            self.create_spanning_builder(UnitRole.DEFINITION, name, code, name).build_unit(
                self.file
            )
        else:
            unnamed_code = [code[0], *code[2:]]
            builder = self.create_builder(
                UnitRole.TEST, name, unnamed_code, code[0].start, code[-1].end, name
            )
            builder.extract_body_cases(code[-1].items)
            unit = builder.build_unit(self.file)
            # An example is checked against its last comment.
            if name.startswith("Example") and (
                output := _OUTPUT_PATTERN.search(unit.text.rstrip())
            ):
                unit.normalized_form += " ".join(output[1].replace("//", " ").split())

    def _read_method(self, code: list[Token]) -> None:
        """Allow new methods on fakes and suites, except setup hooks, which affect every test."""
        receiver = code[1].items[: find_token(code[1].items, "[")]
        owner = next((token.text for token in reversed(receiver) if token.kind == WORD), "")
        name = get_token(code, 2).text
        role = UnitRole.DEFINITION if _SUITE_HOOK_PATTERN.match(name) else UnitRole.ATTACHMENT
        builder = self.create_spanning_builder(role, f"{owner}.{name}", code, owner)
        if _TEST_NAME_PATTERN.match(name):
            builder.extract_body_cases(code[-1].items)
        builder.build_unit(self.file)
