"""`spec-check`: the guard over a project's own specs and decisions, and the deviation gate."""

import os

from mokata.errors import InvalidInputError, RefusedError
from mokata.gc_control import pause_gc
from mokata.git.repo import Repo
from mokata.govern import write_gate
from mokata.govern.change import Change, FileContent, ReceiptStatus, Request
from mokata.graph.files import is_test_path
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.secrets.scanner import redact_secrets
from mokata.sessions.caller import Caller, Interface
from mokata.specs.corpus import get_binding_specs, read_corpus
from mokata.text import collapse_whitespace, format_count, format_list, join_lines, split_commas
from mokata.verification.regression.conflicts import find_conflicts
from mokata.verification.regression.degraded import accept_degraded, requires_degraded_acceptance
from mokata.verification.regression.impact import expand_touch_set
from mokata.verification.regression.inputs import (
    count_decisions,
    read_related_decisions,
    resolve_file_arguments,
)
from mokata.verification.regression.model import TouchSet
from mokata.verification.regression.report import (
    DEVIATION_GATE,
    GRAPH_GATE,
    MAX_DISPLAYED_CONFLICT_COUNT,
    SpecCheckReport,
    SpecCheckVerdict,
)
lazy from mokata.verification.regression.edited_tests import resolve_test_files
lazy from mokata.verification.regression.moved_tests import apply_test_moves

_MAX_ARGUMENT_LENGTH = 100_000


class SpecCheck(Request):
    """A request to proceed despite conflicts, or with only a text search as evidence."""

    tool = "spec_check"
    symbols: str = ""
    files: str = ""
    text: str = ""
    phase: str = "develop"
    allow_degraded: bool = False
    reason: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        report = self.build_report(project, caller)
        if report.status is SpecCheckVerdict.CLEAR:
            return Change(self.subject, "no conflict", "", apply=None)
        needs_acceptance = requires_degraded_acceptance(project, caller, report.degraded)
        steps = ["accept a text search as evidence"] if needs_acceptance else []
        if report.conflicts:
            steps.append(f"go ahead despite {format_count(len(report.conflicts), 'conflict')}")

        def apply(transaction: Transaction) -> None:
            if needs_acceptance:
                accept_degraded(transaction, caller, self.reason)
            if report.conflicts:
                self.log_decision(transaction, report, "confirmed", caller.actor)

        reason = [f"Reason: {collapse_whitespace(self.reason)}"] if self.reason else []
        return Change(
            target=redact_secrets(self.subject),
            summary=" and ".join(steps),
            preview=join_lines((f"Change: {self.subject}", *report.render_conflicts(), *reason)),
            apply=apply,
            contents=(FileContent("the reason", self.reason),),
            hashed_state=" ".join(conflict.message for conflict in report.conflicts),
            next_step="Amend or supersede what no longer holds." if report.conflicts else "",
        )

    @property
    def subject(self) -> str:
        return collapse_whitespace(
            format_list([*split_commas(self.symbols), *split_commas(self.files)]) or self.text[:200]
        )

    @pause_gc()
    def build_report(self, project: Project, caller: Caller) -> SpecCheckReport:
        """Return the conflicts of the change. Nothing is written."""
        touch_set = self._build_touch_set(project)
        corpus, decision_count = read_corpus(project), count_decisions(project)
        notes = [
            f"Not checked: {path} cannot be read. {reason}"
            for path, reason in corpus.unreadable.items()
        ]
        spec_count = len(get_binding_specs(corpus.specs))
        if not (spec_count or decision_count):
            return SpecCheckReport(SpecCheckVerdict.CLEAR, notes=tuple(notes))
        if absent := [
            path for path in touch_set.files if not os.path.lexists(project.get_path(path))
        ]:
            notes.append(
                f"Not in the project now, so compared by name only: {format_list(absent)}."
            )
        if any(map(is_test_path, touch_set.files)):
            touch_set = resolve_test_files(project, touch_set)
        touch_set = expand_touch_set(project, touch_set)
        must_accept = requires_degraded_acceptance(project, caller, bool(touch_set.degraded))
        if must_accept and not self.allow_degraded:
            targets = format_list(touch_set.degraded)
            raise RefusedError(
                GRAPH_GATE,
                f"The check is degraded: only a text search follows {targets}.",
                'A person may accept that, with --allow-degraded --reason "<why>".',
            )
        specs = corpus.specs
        if any(stored.shipped and stored.shipped.tests for stored in specs.values()):
            tests = (*touch_set.changed_tests, *(test.name for test in touch_set.reached_tests))
            specs = apply_test_moves(specs, Repo.find(project.root), "HEAD", tests)
        conflicts = find_conflicts(
            specs, read_related_decisions(project, near=touch_set), touch_set
        )
        status = SpecCheckVerdict.BLOCKED if conflicts or must_accept else SpecCheckVerdict.CLEAR
        notes += touch_set.notes
        return SpecCheckReport(
            status, spec_count, decision_count, conflicts, bool(touch_set.degraded), tuple(notes)
        )

    def log_decision(
        self, transaction: Transaction, report: SpecCheckReport, decision: str, approver: str = ""
    ) -> None:
        targets = (
            conflict.reference or f'the decision "{conflict.title}"'
            for conflict in report.conflicts
        )
        transaction.log(
            DEVIATION_GATE,
            phase=redact_secrets(self.phase),
            target=redact_secrets(format_list(targets, MAX_DISPLAYED_CONFLICT_COUNT)),
            decision=decision,
            what=redact_secrets(self.subject),
            why=redact_secrets(self.reason or report.conflicts[0].message),
            options=["amend", "supersede", "re-plan"],
            approver=approver or None,
            degraded=report.degraded,
        )

    def _build_touch_set(self, project: Project) -> TouchSet:
        if max(map(len, (self.symbols, self.files, self.text))) > _MAX_ARGUMENT_LENGTH:
            cause = f"An argument is over {_MAX_ARGUMENT_LENGTH:,} characters long."
            raise InvalidInputError(cause, "Check the change in parts.")
        symbols = tuple(symbol.removesuffix("()") for symbol in split_commas(self.symbols))
        files = tuple(dict.fromkeys(resolve_file_arguments(project, split_commas(self.files))))
        if not (symbols or files or self.text.strip()):
            fix = "Name what changes with --symbols, --files or --text."
            raise InvalidInputError("There is nothing to check.", fix)
        return TouchSet(files, symbols, self.text)


def run_spec_check(
    project: Project,
    caller: Caller,
    request: SpecCheck,
    *,
    assume_yes: bool = False,
    confirm: write_gate.ConfirmCallback | None = None,
) -> SpecCheckReport:
    """Check a change, and ask a person about any conflict. The block and the answer are logged."""
    report = request.build_report(project, caller)
    if report.status is SpecCheckVerdict.CLEAR:
        return report
    if report.conflicts:
        with Transaction(project) as transaction:
            request.log_decision(transaction, report, "blocked")
    if not (assume_yes or confirm or caller.session or caller.interface is Interface.MCP):
        return report  # no person can answer, and the gate would only repeat the check
    receipt = write_gate.submit_request(
        project, caller, request, assume_yes=assume_yes, confirm=confirm
    )
    status = (
        SpecCheckVerdict.CONFIRMED
        if receipt.status is ReceiptStatus.COMMITTED
        else SpecCheckVerdict.BLOCKED
    )
    return report.replace(status=status, proposal_id=receipt.proposal_id)
