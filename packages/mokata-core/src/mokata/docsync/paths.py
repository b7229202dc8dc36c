"""Checks for broken links and for paths that do not exist."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from mokata.docsync.findings import DocsFinding, FindingKind, FindingSeverity, PageClaim
from mokata.docsync.pages import DocsPage
from mokata.docsync.project_index import ProjectIndex

_LINK_PATTERN = re.compile(
    r"""\]\(<?([^\s()<>]+)>?(?:\s+["'][^\n]*?["'])?\)|^ {0,3}\[[^\]^\n]+\]: +<?([^\s<>]+)""",
    re.MULTILINE,
)
_DIRECTIVE_PATTERN = re.compile(
    r"^ *\.\. (?:include|literalinclude|image|figure):: +(\S+)", re.MULTILINE
)
_RELATIVE_URL_PATTERN = re.compile(r"[\w.%][\w./%+ -]*")
_PATH_PATTERN = re.compile(
    r"(?:\./)?(?P<path>[\w.][\w.-]*(?:/[\w.-]+)*/?)(?::\d+(?:-\d+)?|::[\w.:]+)?"
)
_FILE_SUFFIX_PATTERN = re.compile(r"\w\.[A-Za-z]\w{0,4}$")
_ANCHOR_GENERATOR_PATTERN = re.compile(r"^ *(?:::: |--8<--|\{[!%{*]|```\{)", re.MULTILINE)
_EXPLICIT_ANCHOR_PATTERN = re.compile(r"""(?:\b(?:id|name)=["']?|\{:? *#|^\()([^"'\s})>]+)""", re.M)
# A link's address or label, an HTML tag outside backticks, and attributes.
_TITLE_MARKUP_PATTERN = re.compile(r"\]\(.*?\)|\]\[[^\]]*\]|</?[A-Za-z][^>]*>(?![^`]*`)|\{.*\}$")


def check_links(index: ProjectIndex, page: DocsPage) -> Iterator[DocsFinding]:
    """Yield findings for the relative links in `page` whose file or anchor is missing."""
    for link in (_DIRECTIVE_PATTERN if page.is_rst else _LINK_PATTERN).finditer(page.plain_prose):
        position = link.start(link.lastindex or 1)
        address, _, anchor = link[link.lastindex or 1].partition("#")
        address = address.partition("?")[0]
        if address and not _RELATIVE_URL_PATTERN.fullmatch(address):
            continue
        target = _resolve_relative_path(page, unquote(address)) if address else page.path
        if target.startswith(".."):
            continue
        if not index.has_path(target):
            yield from _check_broken_link(index, PageClaim(page, position, address), target)
        elif anchor and index.is_file(target) and not _has_anchor(index, target, anchor):
            message = f"{target} has no heading `#{anchor}`."
            yield PageClaim(page, position, link[0]).to_finding(
                FindingSeverity.INFO, FindingKind.ANCHOR, message
            )


def _check_broken_link(index: ProjectIndex, claim: PageClaim, target: str) -> Iterator[DocsFinding]:
    is_source_file = _FILE_SUFFIX_PATTERN.search(target) and not target.endswith((".html", ".htm"))
    if not (is_source_file or _is_removed_path(index, target)):
        return  # an address in the built site, or a reference that its builder resolves
    if _is_exempt_link(index, claim, target) or index.is_ignored(target):
        return
    new_path = index.find_new_path(target)
    address = new_path and quote(
        posixpath.relpath(new_path, posixpath.dirname(claim.page.path) or ".")
    )
    yield claim.to_finding(
        FindingSeverity.BLOCKING, FindingKind.LINK, f"The link to {target} is dead.", address
    )


def _is_exempt_link(index: ProjectIndex, claim: PageClaim, target: str) -> bool:
    # A built site gives each page its own directory, and links may be relative to it.
    site_path = posixpath.join(posixpath.splitext(claim.page.path)[0], claim.text)
    if index.has_path(posixpath.normpath(site_path)):
        return True
    # A source distribution omits entire directories and file types.
    return index.has_path("PKG-INFO") and not any(
        posixpath.dirname(file) == posixpath.dirname(target)
        and posixpath.splitext(file)[1] == posixpath.splitext(target)[1]
        for file in index.iter_files(posixpath.dirname(target))
    )


def _has_anchor(index: ProjectIndex, path: str, anchor: str) -> bool:
    anchors = (
        _collect_anchors(index.get_page(path))
        if path.lower().endswith((".md", ".markdown"))
        else None
    )
    # Builders differ in what they do with punctuation, and number a repeated heading.
    spellings = (anchor, re.sub(r"[-_]\d+$", "", anchor))
    return anchors is None or any(
        _normalize_anchor(unquote(spelling)) in anchors for spelling in spellings
    )


@lru_cache(maxsize=64)
def _collect_anchors(page: DocsPage) -> set[str] | None:
    """Return the anchors of `page`, or None if the site builder generates more of them."""
    if _ANCHOR_GENERATOR_PATTERN.search(page.text):
        return None
    titles = (_TITLE_MARKUP_PATTERN.sub("", heading.title) for heading in page.headings)
    return {"top", *map(_normalize_anchor, (*titles, *_EXPLICIT_ANCHOR_PATTERN.findall(page.text)))}


def _normalize_anchor(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text).lower() if c.isalnum())


def check_paths(index: ProjectIndex, page: DocsPage) -> Iterator[DocsFinding]:
    """Yield findings for the missing paths in the code spans of `page`.

    Most paths in a manual are the reader's, so only those that point into this project count.
    """
    for span in page.spans:
        path_match = _PATH_PATTERN.fullmatch(span.text)
        if not path_match or ".." in span.text:
            continue
        claim = PageClaim(page, span.start + path_match.start("path"), path_match["path"])
        path = claim.text.rstrip("/")
        is_path = "/" in claim.text or _FILE_SUFFIX_PATTERN.search(path)
        if not is_path or index.has_path(path) or _is_partial_path(index, path) or claim.is_history:
            continue
        if _is_removed_path(index, path) and ("/" in claim.text or not claim.is_example):
            severity = FindingSeverity.BLOCKING
        elif _is_plausible_project_path(index, path) and not claim.is_example:
            severity = FindingSeverity.MINOR
        else:
            continue
        if not (index.is_ignored(path) or index.is_in_code(path)):
            yield claim.to_finding(
                severity, FindingKind.PATH, f"There is no {path}.", index.find_new_path(path)
            )


def _is_partial_path(index: ProjectIndex, path: str) -> bool:
    """Return whether `path` is part of an existing path. Pages often omit directories."""
    return any(f"/{path}/" in f"/{file}/" for file in index.iter_files(path))


def _is_removed_path(index: ProjectIndex, path: str) -> bool:
    return path in index.removed_paths or any(
        old.startswith(f"{path}/") for old in index.removed_paths
    )


def _is_plausible_project_path(index: ProjectIndex, path: str) -> bool:
    directory = posixpath.dirname(path)
    has_parent_directory = bool(
        directory and _FILE_SUFFIX_PATTERN.search(path) and index.has_path(directory)
    )
    return has_parent_directory and not path.startswith(".") and path not in index.example_code


def _resolve_relative_path(page: DocsPage, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page.path), path))
