"""`session pull`: open the runs of a bundle in this project."""

import re
import shlex
from collections.abc import Callable, Iterator

from mokata.clock import get_timestamp
from mokata.config.manifest import Manifest
from mokata.config.settings import TrustLevel
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.git.repo import Repo
from mokata.govern.change import Change, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.records import Record
from mokata.runs.base import RunStart
from mokata.runs.model import Run
from mokata.runs.pending_evidence import attach_spec
from mokata.runs.store import list_open_runs, read_run, save_run
from mokata.sessions.caller import Caller
from mokata.sharing.bundle import Bundle, SharedRun, parse_tagged_bundle
from mokata.sharing.bundle_export import (
    APPROVAL_NOT_TRANSFERRED,
    compute_repo_fingerprints,
    export_run,
)
from mokata.sharing.bundle_push import build_bundle_content, render_shared_run
from mokata.sharing.bundle_store import BUNDLES_DIRECTORY, BundleStore, TransportKind
from mokata.sharing.untrusted import is_safe_file_name, resolve_committed_path
from mokata.specs.render import render_spec_changes
from mokata.specs.stored import (
    SPECS_DIRECTORY,
    StoredSpec,
    SupersededVersion,
    build_spec_path,
    get_spec_name,
)
from mokata.specs.validation import validate_spec
from mokata.storage.documents import read_document, render_document
from mokata.text import collapse_whitespace, format_count, join_lines
from mokata.workflow.lifecycle import bind_session_to_run, create_run, format_second_run_warning
from mokata.workflow.planning.notes import export_notes, merge_notes_draft, read_notes, save_notes


class _IncomingRun(Record):
    shared: SharedRun
    local_run: Run | None
    """The same run, if it is open in this project."""
    start: RunStart
    spec_file: str = ""
    stored: StoredSpec | None = None
    """The current content of the spec file."""
    document: StoredSpec | None = None
    """The content of the spec file after the pull."""

    @property
    def is_spec_in_git(self) -> bool:
        """Git refuses to check out a file over an untracked one, even an identical one."""
        is_unchanged = self.document and self.document.spec == self.shared.spec
        return bool(
            is_unchanged and self.start.commit and self.shared.git_metadata.spec_is_committed
        )


class PullSession(Request):
    tool = "session_pull"
    tag: str
    force: bool = False
    transport: str = ""
    source: str = ""
    """The project that has the bundle, if it is pulled into another."""

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        store = BundleStore(Project.open(self.source) if self.source else project, self.transport)
        bundle = parse_tagged_bundle(store.require_text(self.tag), self.tag)
        return lambda: self._plan_pull(project, caller, bundle, store.transport_kind)

    def _plan_pull(
        self, project: Project, caller: Caller, bundle: Bundle, transport: TransportKind
    ) -> Change:
        runs, tag = bundle.read_runs(), self.tag
        incoming_runs = [
            _plan_incoming_run(project, run, tag)
            for run in runs
            if not _is_up_to_date(project, run)
        ]
        if not incoming_runs:
            step = f"`mokata resume {runs[0].id[:8]}` continues."
            return Change(tag, f"`{tag}` is open here already", "", apply=None, next_step=step)
        conflicts = [
            *_iter_codebase_conflicts(project, bundle, incoming_runs),
            *filter(None, map(_describe_conflict, incoming_runs)),
        ]
        if conflicts and not self.force:
            raise MokataError(" ".join(conflicts), "Pass --force to pull it all the same.")

        def apply(transaction: Transaction) -> None:
            incoming_ids = {incoming.shared.id for incoming in incoming_runs}
            for run in list_open_runs(project):
                if run.name == tag and run.id not in (*incoming_ids, runs[0].id):
                    save_run(transaction, run.replace(name=""))
            for incoming in incoming_runs:
                _save_incoming_run(
                    transaction, caller, incoming, tag if incoming.shared is runs[0] else ""
                )

        provenance = bundle.provenance
        origin = f"{provenance.author} from {provenance.source} on {provenance.created[:10]}"
        lines = [
            collapse_whitespace(f"`{tag}`, pushed by {origin}."),
            *(f"warning: {conflict}" for conflict in conflicts),
            *(
                line
                for incoming in incoming_runs
                for line in _render_incoming_run(incoming, incoming.shared is runs[0])
            ),
            "No approval of an approach, no override and no test evidence comes with it.",
            "" if read_run(project, runs[0].id) else format_second_run_warning(project),
        ]
        return Change(
            target=tag,
            summary=f"pull {format_count(len(incoming_runs), 'run')} from `{tag}` @{transport}",
            preview=join_lines(filter(None, lines)),
            apply=apply,
            contents=(build_bundle_content(tag, bundle),),
            next_step=f"`mokata resume {shlex.quote(tag)}` continues.",
        )


class PullIntoWorktree(Request):
    """A pull that is proposed, approved and committed in the agent's project, like any write."""

    tool = PullSession.tool
    pull: PullSession
    into: str

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        target = Project.open(self.into)
        if Manifest.read(target).get_trust(self.tool, caller.interface) is TrustLevel.READ_ONLY:
            cause = f"`settings.trust` makes {self.tool} read-only in {target.root}."
            raise RefusedError("trust", cause, "A person can change the level there.")
        plan = self.pull.replace(source=project.root).build_planner(target, caller)
        previewed = plan()

        def apply_in_target() -> None:
            with Transaction(target) as transaction:
                change = plan()
                if not change.apply or change.preview != previewed.preview:
                    cause = f"Something changed in {target.root} just now."
                    raise RefusedError("content-changed", cause, "Propose it again.")
                change.apply(transaction)
                transaction.log(
                    "session", action="pull", target=previewed.target, actor=caller.actor
                )

        if previewed.apply is None:
            return lambda: previewed
        return lambda: previewed.replace(
            summary=f"{previewed.summary} into {target.root}",
            preview=f"Into {target.root}:\n{previewed.preview}",
            send=apply_in_target,
            apply=lambda _: None,
            next_step=f"In {target.root}, {previewed.next_step}",
        )


def _is_up_to_date(project: Project, shared: SharedRun) -> bool:
    run = read_run(project, shared.id)
    if run is None:
        return False
    local = export_run(project, run)
    # A forced pull gives the spec a version of this project's.
    specs = [spec and spec.replace(version=0) for spec in (local.spec, shared.spec)]
    return (
        specs[0] == specs[1]
        and merge_notes_draft(local.notes, export_notes(shared.notes)) == local.notes
    )


def _plan_incoming_run(project: Project, shared: SharedRun, tag: str) -> _IncomingRun:
    local_run, spec = read_run(project, shared.id), shared.spec
    incoming = _IncomingRun(shared, local_run, _resolve_start(project, shared, tag))
    if spec is None:
        return incoming
    validate_spec(spec)
    spec = spec.replace(version=max(spec.version, 1))
    file = (local_run and local_run.spec_file) or shared.git_metadata.spec_file
    file = file or build_spec_path(spec.title, shared.id[:6])
    if file != f"{SPECS_DIRECTORY}/{get_spec_name(file)}.json" or not is_safe_file_name(
        get_spec_name(file)
    ):
        raise InvalidInputError(
            f"The bundle's spec file is not in {SPECS_DIRECTORY}/.", "Have it pushed again."
        )
    stored = read_document(StoredSpec, resolve_committed_path(project, file))
    if stored is None:
        document = StoredSpec(spec, history=shared.git_metadata.history)
    elif stored.spec == spec and not stored.shipped:
        document = stored
    else:
        spec = spec.replace(version=max(spec.version, stored.spec.version + 1))
        document = stored.replace(spec=spec, exceptions=(), shipped=None)
    return incoming.replace(spec_file=file, stored=stored, document=document)


def _resolve_start(project: Project, shared: SharedRun, tag: str) -> RunStart:
    """Use the sender's base if it is an ancestor of HEAD. Their commits then belong to the run."""
    git_metadata, repo = shared.git_metadata, Repo.find(project.root)
    if not all(
        re.fullmatch(r"([0-9a-f]{40,64})?", commit)
        for commit in (git_metadata.base, *git_metadata.commits)
    ):
        raise InvalidInputError("The bundle has an invalid commit hash.", "Have it pushed again.")
    is_known = repo and git_metadata.base and repo.get_head() and repo.has_commit(git_metadata.base)
    is_ancestor = (
        repo
        and is_known
        and repo.query("merge-base", git_metadata.base, "HEAD") == git_metadata.base
    )
    handover_files = tuple(
        filter(None, (f"{BUNDLES_DIRECTORY}/{tag}.json", git_metadata.spec_file))
    )
    return RunStart(
        git_metadata.base if is_ancestor else "",
        inherited_commits=git_metadata.commits,
        handover_files=handover_files,
    )


def _iter_codebase_conflicts(
    project: Project, bundle: Bundle, incoming_runs: list[_IncomingRun]
) -> Iterator[str]:
    if bundle.requirements_only or any(incoming.start.commit for incoming in incoming_runs):
        return
    if bundle.document.get("repo_fingerprint") not in compute_repo_fingerprints(project):
        source = collapse_whitespace(bundle.provenance.source)
        yield f"It was made in another codebase ({source}): the repo fingerprint does not match."


def _describe_conflict(incoming: _IncomingRun) -> str:
    stored, history = incoming.stored, incoming.shared.git_metadata.history
    if incoming.local_run:
        return f"Run {incoming.local_run.label} is open here, and differs from the bundle's."
    if stored and stored.shipped:
        return f"The run of {incoming.spec_file} has ended."
    if stored and stored.spec not in (incoming.shared.spec, *(old.spec for old in history)):
        return f"{incoming.spec_file} holds a version that the bundle does not know."
    return ""


def _render_incoming_run(incoming: _IncomingRun, is_first: bool) -> Iterator[str]:
    stored, document, start = incoming.stored, incoming.document, incoming.start
    yield from render_shared_run(incoming.shared)
    old = (incoming.local_run.spec if incoming.local_run else None) or (
        stored.spec if stored else None
    )
    if old and document and old != document.spec:
        yield render_spec_changes(old, document.spec)
    if document:
        yield f"  Approving this pull approves that spec and its scope, in {incoming.spec_file}."
    if not incoming.local_run and (start.commit or start.inherited_commits):
        base = start.commit[:8] or "this tree"
        commits = format_count(len(start.inherited_commits), "commit")
        yield f"  Its base is {base}, and its work so far is {commits}."
    if start.inherited_commits and (
        branch := collapse_whitespace(incoming.shared.git_metadata.branch)
    ):
        yield f"  The code and the committed spec file come with git, on the branch {branch}."
    if not (is_first or incoming.local_run):
        yield "  It arrives parked."


def _save_incoming_run(
    transaction: Transaction, caller: Caller, incoming: _IncomingRun, tag: str
) -> None:
    """Only the run that is to be resumed has a tag."""
    project, shared, document = transaction.project, incoming.shared, incoming.document
    run = incoming.local_run or _create_run(transaction, caller, incoming).replace(
        is_parked=not tag
    )
    run = run.replace(name=tag or run.name, note=_merge_note(shared, run))
    if document and document.spec != run.spec:
        run = attach_spec(
            run.replace(spec_file=incoming.spec_file), document.spec, run.policy, is_amendment=True
        )
    if document and (stored := incoming.stored) != document and not incoming.is_spec_in_git:
        if stored:
            exceptions = stored.exceptions if stored.shipped else ()
            old = SupersededVersion(
                stored.spec, get_timestamp(), "pulled", stored.shipped, exceptions
            )
            document = document.replace(history=(*stored.history, old), exceptions=run.accepted)
        text = render_document(document, is_indented=True)
        transaction.write(project.get_path(incoming.spec_file), text)
    save_notes(
        transaction, run, merge_notes_draft(read_notes(project, run), export_notes(shared.notes))
    )
    save_run(transaction, run)
    if tag:
        bind_session_to_run(transaction, caller, run)


def _create_run(transaction: Transaction, caller: Caller, incoming: _IncomingRun) -> Run:
    shared, git_metadata = incoming.shared, incoming.shared.git_metadata
    topic = collapse_whitespace(shared.notes.topic) or "pulled session"
    run = create_run(
        transaction, caller.replace(pinned_run_id=shared.id), topic, imported_start=incoming.start
    )
    return run.replace(
        own_branches=(git_metadata.branch,) if git_metadata.branch else (),
        is_refinement=git_metadata.refines,
    )


def _merge_note(shared: SharedRun, run: Run) -> str:
    note = shared.note or run.note.removesuffix(APPROVAL_NOT_TRANSFERRED)
    is_unapproved = shared.notes.chosen and not run.approach
    return f"{note.strip()}\n{APPROVAL_NOT_TRANSFERRED if is_unapproved else ''}".strip()
