"""Normalize code without its formatting and comments, to distinguish a change from a reformat.

Test fingerprints are unsuitable here, because they ignore types, which a fact may describe. Of the
imports only external packages count, because moving a file rewrites the others.
"""

import re
import textwrap
from contextlib import suppress

from mokata.digests import hash_text
from mokata.graph.files import is_code_path
from mokata.memory import python_normalizer
from mokata.memory.definitions import extract_definitions

_STRING_PATTERN = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_COMMENT_PATTERN = r"(?<![\\:])//.*|(?<!\S)(?:#|--)(?: .*|$)|(?<![\\\w])/\*(?s:.*?)\*/"
_IMPORT_PATTERN = (
    r"^(?:import\s*(?:\([^)]*\)|[^\n{]*\{[^}]*\}.*|\s.*)|use\s[^;]*;|(?:package|using)\s.*)"
)
_PACKAGE_PATTERN = r"""["']([a-z@][\w@-]*)[^"']*["']"""
# Formatters add and drop parentheses, but never those that put a sum before a product.
_REQUIRED_PARENTHESES_PATTERN = (
    r"(?<=[*/] )\( [^()]* [+-] [^()]* \)|\( [^()]* [+-] [^()]* \)(?= [*/])"
)
_OPTIONAL_PUNCTUATION_PATTERN = r"(?<!\S)(?:[,;()]|(?<=[=:<,(\[] )\|)(?!\S)"


def fingerprint_code(path: str, text: str, symbol: str = "") -> str | None:
    """Hash the normalized file, or its definition of `symbol`. Return None if it has none."""
    names = re.split(r"\.|::|#", symbol) if symbol else []
    if path.endswith((".py", ".pyi")):
        code = _normalize_python(text, names)
    else:
        code = _normalize_other_language(path, text, names)
    return None if code is None else hash_text(code)[:20]


def choose_search_term(text: str) -> str:
    """Return the longest identifier in `text`, which is the most likely to be unique."""
    code = re.sub(
        rf"(?m){_STRING_PATTERN}|{_COMMENT_PATTERN}|{_IMPORT_PATTERN}|^from\s.*", " ", text
    )
    return max(re.findall(r"[A-Za-z_]\w{2,60}", code, re.ASCII), key=len, default="")


def _normalize_python(text: str, names: list[str]) -> str | None:
    with suppress(python_normalizer.PythonParseError):
        return python_normalizer.normalize_python_source(text, names)
    # Syntax that is broken, or too new, elsewhere in the file says nothing about this definition.
    source = extract_definitions(text, names) if names else text
    with suppress(python_normalizer.PythonParseError):
        return source and python_normalizer.normalize_python_source(
            textwrap.dedent(source), names[-1:]
        )
    return source and _normalize_tokens(source)


def _normalize_other_language(path: str, text: str, names: list[str]) -> str | None:
    if path.lower().endswith((".md", ".rst")):
        return " ".join(re.findall(r"[^\W_]+", text))
    packages: list[str] = []
    if is_code_path(path):
        text = re.sub(f"(?m)({_STRING_PATTERN})|{_COMMENT_PATTERN}", r"\1", text)
        packages = re.findall(
            _PACKAGE_PATTERN, "\n".join(re.findall(f"(?m){_IMPORT_PATTERN}", text))
        )
        text = re.sub(f"(?m){_IMPORT_PATTERN}", "", text)
    code = extract_definitions(text, names) if names else f"{sorted(set(packages))} {text}"
    return code and _normalize_tokens(code)


def _normalize_tokens(code: str) -> str:
    """Join tokens with one space, without the quotes and punctuation that formatters change."""
    unquoted = re.sub(r"""(["'])(\w+)\1(?=\s*:)""", r"\2", code)
    tokens = re.findall(rf"{_STRING_PATTERN}|[\w$]+|\(\s*\)|\S", unquoted)
    joined = " ".join(_normalize_token(token) if len(token) > 1 else token for token in tokens)
    grouped = re.sub(_REQUIRED_PARENTHESES_PATTERN, lambda match: f"[{match[0][1:-1]}]", joined)
    return " ".join(re.sub(_OPTIONAL_PUNCTUATION_PATTERN, "", grouped).split())


def _normalize_token(token: str) -> str:
    """Make a string one token regardless of its quotes, and distinct from punctuation."""
    if token[0] not in "\"'":
        return "".join(token.split())
    text = re.sub(r"""\\(["'])""", r"\1", token[1:-1])
    return f"<{text.replace(' ', '_')}>"
