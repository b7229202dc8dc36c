"""A textual test of whether one source file loads another, for any language."""

import posixpath
import re

_IMPORT_PATTERN = re.compile(
    r"""
      ^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import[ \t]*\([^)]*\)  # parenthesized: Python and Go
    | ^[ \t]*(?:from[ \t]+[\w.]+[ \t]+import|import|(?:pub\S*[ \t]+)?(?:use|mod)|source)[ \t].*
    | (?:\bfrom|\b(?:import|import_module|require|require_relative|require_once|include))
      [ \t(]*["'`<][^"'`>\n]+
    """,
    re.VERBOSE | re.MULTILINE,
)
_UNQUALIFIED_PREFIX = (
    r"""^\s*(?:from|import|(?:pub\S* )?mod)\s+\.?|["'<](?:\.+/)*|from \. import[^#]*?\b"""
)
_PARENT_PREFIX = r"from \.{2,}|\.\./"
_PACKAGE_ENTRY_STEMS = ("__init__", "index", "mod")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_LANGUAGE_FAMILIES = (
    _JAVASCRIPT,
    (".py", ".pyi", ".pyx", ".ipynb"),
    (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"),
    (".java", ".kt", ".scala", ".groovy"),
)


def get_module_name(path: str) -> str:
    """Return the word that every import of `path` contains."""
    return _split_module(path)[1]


def imports_file(importer_path: str, importer_text: str, path: str) -> bool:
    """Return whether `importer_text` imports the file at `path`."""
    if importer_path == path:
        return False
    directory, module_name = _split_module(path)
    if module_name not in importer_text or _get_family(importer_path) != _get_family(path):
        return False
    parent_name = posixpath.basename(directory)
    # A sibling needs no qualifier, and neither does an importer that extends its search path.
    is_on_search_path = (
        parent_name in ("", "src")
        or directory == posixpath.dirname(importer_path)
        or re.search(rf"""path.*["'/]{re.escape(parent_name)}/?["']""", importer_text)
    )
    qualified_name = rf"\b{re.escape(parent_name)}(?:[./:\\]+|\s+import\b[^#]*?\b|::\{{.*?\b)"
    prefixes = [qualified_name]
    if is_on_search_path:
        prefixes.append(_UNQUALIFIED_PREFIX)
    if importer_path.startswith(f"{directory}/"):
        prefixes.append(_PARENT_PREFIX)
    pattern = re.compile(rf"(?:{'|'.join(prefixes)}){re.escape(module_name)}(?![\w-])")
    return any(map(pattern.search, _IMPORT_PATTERN.findall(importer_text)))


def adds_import(importer_path: str, before: str | None, after: str | None, path: str) -> bool:
    """Return whether the text `after` imports `path` while the text `before` does not."""
    is_imported = imports_file(importer_path, after or "", path)
    return is_imported and not imports_file(importer_path, before or "", path)


def loads_file(importer_path: str, importer_text: str, path: str) -> bool:
    """Like `imports_file`, but a string that ends with `path` also counts, as for a script."""
    is_quoted = f'{path}"' in importer_text or f"{path}'" in importer_text
    return (is_quoted and importer_path != path) or imports_file(importer_path, importer_text, path)


def _split_module(path: str) -> tuple[str, str]:
    """Return the directory and the name by which `path` is imported."""
    directory, file_name = posixpath.split(path)
    stem, extension = posixpath.splitext(file_name)
    is_imported_as_directory = stem in _PACKAGE_ENTRY_STEMS or extension == ".go"
    if directory and is_imported_as_directory:
        return posixpath.split(directory)
    return directory, stem


def _get_family(path: str) -> tuple[str, ...]:
    extension = posixpath.splitext(path)[1].lower()
    return next((family for family in _LANGUAGE_FAMILIES if extension in family), (extension,))
