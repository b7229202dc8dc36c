"""The gated write that replaces stale text in documentation pages."""

from collections.abc import Iterable

from mokata.docsync.findings import DocsFinding
from mokata.docsync.project_index import read_exact_text
from mokata.errors import MokataError
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.text import format_count, format_diff, format_list


class PageEdit(Record):
    path: str
    position: int
    old: str
    new: str


class Reconcile(Request):
    tool = "docsync"

    edits: tuple[PageEdit, ...]

    @classmethod
    def from_findings(cls, findings: Iterable[DocsFinding]) -> Reconcile:
        """Build a request from the findings that have a replacement."""
        fixable = (finding for finding in findings if finding.replacement)
        return cls(tuple(PageEdit(f.path, f.position, f.text, f.replacement) for f in fixable))

    def plan(self, project: Project, caller: Caller) -> Change:
        paths = sorted({edit.path for edit in self.edits})
        pages = [self._apply_edits(path, read_exact_text(project, path)) for path in paths]

        def apply(transaction: Transaction) -> None:
            for page in pages:
                content = page.after.encode(errors="surrogateescape")
                transaction.write(project.get_path(page.path), content)

        claims = format_count(len(self.edits), "claim")
        return Change(
            target=format_list(paths),
            summary=f"mend {claims} in {format_count(len(paths), 'page')}",
            preview="\n".join(format_diff(p.before, p.after, p.path) for p in pages),
            apply=apply if pages else None,
            contents=tuple(pages),
        )

    def _apply_edits(self, path: str, before: str) -> FileContent:
        after = before
        for edit in sorted(self.edits, key=lambda edit: -edit.position):
            if edit.path == path:
                end = edit.position + len(edit.old)
                if after[edit.position : end] != edit.old:
                    raise MokataError(f"{path} has changed.", "Run `mokata docsync` again.")
                after = after[: edit.position] + edit.new + after[end:]
        return FileContent(path, after, before)
