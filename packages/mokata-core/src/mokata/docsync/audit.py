"""Auditing a project's docs. Nothing is written."""

import os
from collections.abc import Callable, Iterator

from mokata.docsync.findings import DocsFinding, FindingKind, FindingSeverity
from mokata.docsync.mokata_references import ProductInfo, check_mokata_references
from mokata.docsync.pages import DocsPage
from mokata.docsync.paths import check_links, check_paths
from mokata.docsync.project_index import ProjectIndex
from mokata.docsync.symbols import check_symbols
from mokata.docsync.versions import check_versions
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.records import Record


class DocsAudit(Record, keys={"page_count": "pages"}):
    page_count: int
    findings: tuple[DocsFinding, ...]

    @property
    def is_blocking(self) -> bool:
        return any(finding.severity is FindingSeverity.BLOCKING for finding in self.findings)


def audit_docs(project: Project, target: str, load_product: Callable[[], ProductInfo]) -> DocsAudit:
    """Check the pages at `target`, the absolute path of a page or of a directory.

    `load_product` loads every command and tool, so it is called only for pages that name mokata.
    """
    index = ProjectIndex(project)
    pages = _select_pages(index, os.path.realpath(target))
    findings = [
        finding
        for page in pages
        for check in (_check_encoding, check_links, check_paths, check_symbols, check_versions)
        for finding in check(index, page)
    ]
    for page in pages:
        if index.metadata.name == "mokata" or "mokata" in page.text.lower():
            findings += check_mokata_references(index, page, load_product())
    return DocsAudit(
        len(pages), tuple(sorted(findings, key=lambda finding: (finding.path, finding.position)))
    )


def _check_encoding(_index: ProjectIndex, page: DocsPage) -> Iterator[DocsFinding]:
    if "\0" in page.text:
        message = "It is not UTF-8 text, so nothing in it was checked. Save it as UTF-8."
        yield DocsFinding(
            FindingSeverity.BLOCKING, FindingKind.ENCODING, page.path, 1, "", message, 0, ""
        )


def _select_pages(index: ProjectIndex, target: str) -> list[DocsPage]:
    if target == index.project.root:
        return index.manual_pages
    path = index.project.get_relative_path(target)
    if os.path.isabs(path):
        raise InvalidInputError(
            f"{target} is outside {index.project.root}.", "Set --path to its project."
        )
    if os.path.isdir(target):
        return [page for page in index.manual_pages if page.path.startswith(f"{path}/")]
    if not os.path.isfile(target):
        raise InvalidInputError(
            f"There is no {path}.", "Name a page or a directory, or nothing for all."
        )
    return [index.get_page(path)]
