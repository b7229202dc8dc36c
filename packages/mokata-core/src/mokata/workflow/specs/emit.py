"""Emitting and amending a run's spec."""

from collections.abc import Iterator

from mokata.clock import get_timestamp
from mokata.codec import dump
from mokata.config.manifest import Manifest
from mokata.config.policy import Policy
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.git.repo import Repo
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.model import Run
from mokata.runs.pending_evidence import attach_spec
from mokata.runs.selection import require_run
from mokata.runs.store import save_run
from mokata.secrets.scanner import redact_secrets
from mokata.sessions.caller import Caller
from mokata.spec_import.coverage import check_import_coverage
from mokata.specs.corpus import SpecCorpus, read_corpus
from mokata.specs.model import Criterion, CriterionKind, PlannedTest, Spec, SpecScope
from mokata.specs.render import render_spec, render_spec_changes
from mokata.specs.stored import StoredSpec, SupersededVersion
from mokata.specs.validation import check_completeness, validate_spec
from mokata.storage.documents import render_json
from mokata.text import escape_newlines
from mokata.verification.regression.conflicts import find_broken_criteria
from mokata.verification.regression.moved_tests import apply_test_moves
from mokata.workflow.lifecycle import (
    bind_session_to_run,
    create_run,
    find_run_to_continue,
    format_second_run_warning,
)
from mokata.workflow.next_step import get_run_position
from mokata.workflow.specs.history import find_spec_owner
from mokata.workflow.specs.scope_impact import describe_scope_widening
from mokata.workflow.specs.spec_file import (
    check_amendment_base,
    get_latest_spec,
    read_spec_file,
    write_spec_file,
)

_STANDALONE_NOTICE = (
    "STANDALONE: no approved approach is on record for this spec. That is a supported path; "
    "`mokata brainstorm` is there for when the design is open."
)
_REPLACEMENT_WARNING = (
    "If this is other work, do not approve it: it takes the place of the open run's spec. "
    "Ship or park that run first, or emit with `--new`."
)


class EmitSpecRequest(Request):
    """Give a run its spec, opening the run if need be. A second emit replaces the first."""

    tool = "spec_emit"
    spec: Spec
    new: bool = False
    run: str = ""

    def plan(self, project: Project, caller: Caller) -> Change:
        run = None if self.new else find_run_to_continue(project, caller, self.run)
        return _plan_spec_version(project, caller, run, self.spec)


class FixRequest(Request):
    """Open a run for a bug. Its spec has one criterion, which maps to any new failing test."""

    tool = "fix"
    title: str
    scope: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Existing tests that reproduce the bug. If set, only these map to the criterion."""

    def plan(self, project: Project, caller: Caller) -> Change:
        criteria = (Criterion("AC1", self.title),)
        tests = tuple(PlannedTest(name, ("AC1",)) for name in self.tests)
        spec = Spec(self.title, criteria, tests, SpecScope(self.scope), fix=not tests)
        run = find_run_to_continue(project, caller)
        is_other_bug = run and run.spec and run.spec.title != self.title
        return _plan_spec_version(project, caller, None if is_other_bug else run, spec)


class AmendSpecRequest(Request):
    """Change an approved spec. Implementation is blocked from the request until it lands."""

    tool = "spec_amend"
    spec: Spec
    reason: str
    item: str = ""
    run: str = ""
    name: str = ""
    """A saved spec. One that no open run holds, as after it shipped, gets a new run."""

    def on_submit(self, project: Project, caller: Caller) -> None:
        validate_spec(self.spec)
        with Transaction(project) as transaction:
            run = self._resolve_run(project, caller)
            if run.id and run.amendment_reason is None:
                save_run(transaction, run.replace(amendment_reason=redact_secrets(self.reason)))
                transaction.log(
                    "spec_amend", run=run.id, decision="opened", reason=redact_secrets(self.reason)
                )

    def plan(self, project: Project, caller: Caller) -> Change:
        reason = self.reason + (f" (about {self.item})" if self.item else "")
        run = self._resolve_run(project, caller)
        if not run.id:
            return _plan_spec_version(project, caller, run, self.spec, reason)
        try:
            return _plan_spec_version(project, caller, run, self.spec, reason)
        except RefusedError as refusal:
            fix = f"{refusal.fix} Code stays blocked until then, or `mokata spec amend --abort`."
            raise RefusedError(refusal.gate, refusal.cause, fix) from None

    def _resolve_run(self, project: Project, caller: Caller) -> Run:
        """Return the run that owns the spec. It has no id if it is not open yet."""
        if not self.reason.strip():
            raise InvalidInputError(
                "The amendment has no `reason`.", "Say why the spec must change."
            )
        run = (
            find_spec_owner(project, self.name)
            if self.name
            else require_run(project, caller, self.run)
        )
        current = get_latest_spec(project, run) or run.approved_spec
        check_amendment_base(project, run, current, self.spec)
        return run


def abort_amendment(project: Project, caller: Caller, run_name: str = "") -> Run:
    """Cancel the run's pending amendment, which unblocks implementation."""
    with Transaction(project) as transaction:
        run = require_run(project, caller, run_name)
        if run.amendment_reason is None:
            raise MokataError("No amendment is in progress.")
        transaction.log("spec_amend", run=run.id, decision="aborted", reason=run.amendment_reason)
        run = run.replace(amendment_reason=None)
        save_run(transaction, run)
    return run


def _plan_spec_version(
    project: Project, caller: Caller, run: Run | None, spec: Spec, reason: str = ""
) -> Change:
    """Plan to make `spec` the run's next version. With a `reason`, it is an amendment."""
    validate_spec(spec)
    check_completeness(spec)
    run = run or Run("", spec.title, 0, Manifest.read(project).build_policy())
    corpus = read_corpus(project)
    corpus.check_supersedes(spec, run.spec_file)
    coverage = check_import_coverage(project, spec, run.spec_file, corpus.specs)
    old, stored = get_latest_spec(project, run), corpus.specs.get(run.spec_file)
    ended = stored if run.spec is None else None
    spec = _convert_shipped_to_keep(spec, ended).replace(version=old.version + 1 if old else 1)
    policy = run.policy if run.spec else Manifest.read(project).build_policy()
    draft = attach_spec(run, spec, policy, is_amendment=bool(reason))

    def apply(transaction: Transaction) -> None:
        opened = run if run.id else create_run(transaction, caller, spec.title)
        opened = opened.replace(spec_file=run.spec_file)
        changed = attach_spec(opened, spec, policy, is_amendment=bool(reason))
        superseded = (
            SupersededVersion(old, get_timestamp(), reason or "emitted again") if old else None
        )
        if superseded and ended:
            superseded = superseded.replace(shipped=ended.shipped, exceptions=ended.exceptions)
        save_run(transaction, changed)
        write_spec_file(transaction, changed, superseded=superseded, sources=coverage.sources)
        bind_session_to_run(transaction, caller, changed)
        for draft_file in coverage.draft_files:
            transaction.delete(draft_file)
        if old:
            delta = render_spec_changes(old, spec)
            transaction.log(
                "spec_amend", run=opened.id, decision="landed", reason=reason, diff=delta
            )

    conflict_lines = _describe_older_conflicts(project, corpus, draft)
    return Change(
        target=draft.title,
        summary=f"spec v{spec.version}: {draft.title}",
        preview="\n".join((_render_preview(project, run, draft, reason), *conflict_lines)),
        apply=apply,
        contents=(FileContent("the spec", render_spec(spec)), FileContent("the reason", reason)),
        hashed_state=render_json([run.id or None, dump(policy)]),
        next_step=get_run_position(project, draft).next_step,
    )


def _convert_shipped_to_keep(spec: Spec, ended: StoredSpec | None) -> Spec:
    """An unchanged shipped criterion already holds, so it cannot require a red."""
    effective = ended.get_effective_version() if ended else None
    if not (effective and effective.shipped):
        return spec
    proved = {(c.id, c.text) for c in effective.spec.criteria if c.kind.requires_red}
    criteria = (
        criterion.replace(kind=CriterionKind.KEEP, states=None)
        if criterion.kind.requires_red and (criterion.id, criterion.text) in proved
        else criterion
        for criterion in spec.criteria
    )
    return spec.replace(criteria=tuple(criteria))


def _describe_older_conflicts(project: Project, corpus: SpecCorpus, draft: Run) -> Iterator[str]:
    """A test named in the spec may be edited, so warn if it proved a shipped criterion."""
    spec = draft.approved_spec
    red_criteria = {criterion.id for criterion in spec.criteria if criterion.kind.requires_red}
    editable_tests = [
        test for test in spec.tests if not test.ac_ids or red_criteria.intersection(test.ac_ids)
    ]
    saved = apply_test_moves(
        corpus.specs, Repo.find(project.root), "HEAD", [t.name for t in editable_tests]
    )
    shipments = filter(None, (stored.shipped for stored in saved.values()))
    proved = (test for item in shipments for tests in item.tests.values() for test in tests)
    names = [(item.keyword, item) for item in editable_tests]
    tests = [
        t for t in proved if any(keyword in t and item.matches_test(t) for keyword, item in names)
    ]
    specs = {**saved, draft.spec_file: StoredSpec(spec)}
    for conflict in find_broken_criteria(specs, tests, excluded_paths=(draft.spec_file,)):
        yield f"OLDER CRITERION {escape_newlines(conflict.message)}"
        yield f"  {escape_newlines(conflict.remedy)}"


def _render_preview(project: Project, run: Run, draft: Run, reason: str) -> str:
    spec, parts = draft.approved_spec, []
    if old := get_latest_spec(project, run):
        parts += [
            render_spec_changes(old, spec),
            f"Reason: {escape_newlines(reason)}" if reason else "",
        ]
        parts.append(
            describe_scope_widening(project, run.policy, (run.spec or old).scope, spec.scope)
        )
        if not reason and old.title != spec.title:
            parts.append(_REPLACEMENT_WARNING)
        if read_spec_file(project, run) is None:
            spec_file = escape_newlines(run.spec_file)
            parts.append(f"{spec_file} is gone, so its earlier versions are not carried on.")
    parts += [render_spec(spec), _format_test_commands(draft.policy)]
    if not run.id:
        parts.append(escape_newlines(format_second_run_warning(project)))
    if not (spec.fix or run.approach or old):
        parts.append(_STANDALONE_NOTICE)
    return "\n".join(filter(None, parts))


def _format_test_commands(policy: Policy) -> str:
    commands = [
        f"{text} (in {directory})" if directory else text
        for directory, text in policy.test_commands.items()
    ]
    return escape_newlines(f"Test command: {'; '.join(commands) or 'not set yet'}")
