"""Checks for identifiers that the docs name and the code lacks.

A name is missing only if the code never uses the word. So a name that is inherited, re-exported or
created at run time is never reported, in any language.
"""

import builtins
import re
from collections.abc import Iterator
from difflib import get_close_matches

from mokata.docsync.findings import DocsFinding, FindingKind, FindingSeverity, PageClaim
from mokata.docsync.pages import DocsPage
from mokata.docsync.project_index import ProjectIndex

_DOTTED_NAME_PATTERN = re.compile(r"~?(?P<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?P<call>\(.*\))?")
_FILE_SYMBOL_PATTERN = re.compile(r"(?P<path>[\w./-]+\.\w+)::(?P<name>[\w.:]+)")
_IMPORT_PATTERN = re.compile(r"^[ >]*from ([\w.]+) import (\([^)]*\)|[\w, ]+)", re.MULTILINE)
_AUTODOC_PATTERN = re.compile(r"^ *(?:::: |\.\. auto\w+:: )([\w.]+) *$", re.MULTILINE)
_MULTIWORD_PATTERN = re.compile(r"[a-z\d]_[a-z]|[a-z][A-Z]")
_FILE_OR_HOST_PATTERN = re.compile(
    r"\.(?:pyi?|pth|[cm]?[jt]s|json|toml|ya?ml|ini|cfg|conf|env|lock|log|pid|sock|service"
    r"|db|sqlite3?|md|rst|txt|xml|html|css|csv|sh|bat|exe|zip|whl|gz|png|svg|com|org|net|io|dev|ai)$"
)
_DYNAMIC_EXPORT_PATTERN = re.compile(
    r"import \*|__getattr__|globals\(\)|sys\.modules|locals\(\)|__path__"
)


def check_symbols(index: ProjectIndex, page: DocsPage) -> Iterator[DocsFinding]:
    """Yield findings for the missing identifiers in the code spans and imports of `page`."""
    for span in page.spans:
        claim = PageClaim(page, span.start, span.text)
        if (finding := _check_code_span(index, claim)) and not claim.is_history:
            yield finding
    for directive in _AUTODOC_PATTERN.finditer(page.prose):
        if missing_name := _find_missing_name(index, directive[1]):
            yield _build_missing_symbol_finding(
                index, PageClaim(page, directive.start(1), directive[1]), missing_name
            )
    for block in page.blocks:
        for line in _IMPORT_PATTERN.finditer(block.text):
            names = re.sub(r"#.*|\bas \w+", "", line[2])
            for name in re.findall(r"\w+", names):
                if missing_name := _find_missing_name(index, f"{line[1]}.{name}"):
                    claim = PageClaim(page, block.start + line.start(1), f"{line[1]}.{name}")
                    yield _build_missing_symbol_finding(index, claim, missing_name)


def _check_code_span(index: ProjectIndex, claim: PageClaim) -> DocsFinding | None:
    if (location := _FILE_SYMBOL_PATTERN.fullmatch(claim.text)) and (
        source := index.get_source(location["path"])
    ):
        name = re.split(r"\W", location["name"])[-1]
        return (
            None if _has_word(source, name) else _build_missing_symbol_finding(index, claim, name)
        )
    if _FILE_OR_HOST_PATTERN.search(claim.text) or not (
        name_match := _DOTTED_NAME_PATTERN.fullmatch(claim.text)
    ):
        return None
    first, *rest = name_match["name"].split(".")
    if rest and index.find_module_file(first):
        missing_name = _find_missing_name(index, name_match["name"])
        is_a_setting = missing_name and index.is_in_code(name_match["name"])
        return (
            _build_missing_symbol_finding(index, claim, missing_name)
            if missing_name and not is_a_setting
            else None
        )
    name = rest[-1] if rest else first
    is_multiword = _MULTIWORD_PATTERN.search(name)
    if not (name_match["call"] or is_multiword) or hasattr(builtins, name) or index.has_name(name):
        return None
    if name in index.removed_names:
        return _build_missing_symbol_finding(index, claim, name)
    is_project_name = name_match["call"] and (
        _is_class_without_base(index, first) if rest else is_multiword
    )
    if is_project_name and not (claim.is_example or _has_word(index.example_code, name)):
        return _build_missing_symbol_finding(index, claim, name, FindingSeverity.MINOR)
    return None


def _find_missing_name(index: ProjectIndex, dotted_name: str) -> str:
    """Return the first part of `dotted_name` that the project's Python package lacks, or ""."""
    module, *rest = dotted_name.split(".")
    if not index.find_module_file(module):
        return ""
    while rest and index.find_module_file(f"{module}.{rest[0]}"):
        module = f"{module}.{rest.pop(0)}"
    path = index.find_module_file(module)
    source = index.get_source(path)
    # A sibling of the package's file may be a compiled module or a data directory.
    sibling_path = path.removesuffix("__init__.py") + "".join(rest[:1])
    if not rest or any(
        f.startswith((f"{sibling_path}.", f"{sibling_path}/"))
        for f in index.iter_files(sibling_path)
    ):
        return ""
    if not (_has_word(source, rest[0]) or _DYNAMIC_EXPORT_PATTERN.search(source)):
        return rest[0]
    # Only the members of a class are declared in the source.
    parts = rest[:2] if index.is_in_code(f"class {rest[0]}") else rest[:1]
    return next((name for name in parts if not index.has_name(name)), "")


def _is_class_without_base(index: ProjectIndex, name: str) -> bool:
    """A base class could come from another library and supply any member."""
    return any(index.is_in_code(f"class {name}{suffix}") for suffix in (":", " {"))


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"\b{re.escape(word)}\b", text))


def _build_missing_symbol_finding(
    index: ProjectIndex,
    claim: PageClaim,
    name: str,
    severity: FindingSeverity = FindingSeverity.BLOCKING,
) -> DocsFinding:
    candidates = [word for word in index.collect_names() if word[:2] == name[:2] and word != name]
    hint = "".join(
        f" Is it `{suggestion}` now?" for suggestion in get_close_matches(name, candidates, 1, 0.75)
    )
    return claim.to_finding(severity, FindingKind.SYMBOL, f"The code has no `{claim.text}`.{hint}")
