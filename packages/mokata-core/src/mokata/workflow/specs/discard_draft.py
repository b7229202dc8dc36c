"""Discarding an imported draft that will not be implemented."""

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.spec_import.drafts import read_import_drafts
from mokata.text import collapse_whitespace, format_count, format_list, join_lines


class DiscardDraftRequest(Request):
    """`spec emit` must cover each criterion of a draft, so discarding one needs approval."""

    tool = "spec_import"
    name: str
    """As `spec list` shows it, or the path of one of its documents."""

    def plan(self, project: Project, caller: Caller) -> Change:
        drafts = read_import_drafts(project)
        matching = {
            path: draft
            for path, draft in drafts.items()
            if self.name in (draft.name, *(source.file for source in draft.sources))
        }
        if not matching:
            names = [draft.name for draft in drafts.values()]
            fix = suggest(self.name, names) if names else "`mokata spec list` shows no draft."
            raise InvalidInputError(f"There is no imported draft `{self.name}`.", fix)

        def apply(transaction: Transaction) -> None:
            for path in matching:
                transaction.delete(path)

        lines = (
            f"{collapse_whitespace(draft.title)}: "
            f"{format_count(len(draft.criteria), 'criterion', 'criteria')} "
            f"from {format_list(source.file for source in draft.sources)}"
            for draft in matching.values()
        )
        return Change(
            target=self.name,
            summary=f"discard the draft {self.name}",
            preview=join_lines((*lines, "The documents stay, and can be imported again.")),
            apply=apply,
        )
