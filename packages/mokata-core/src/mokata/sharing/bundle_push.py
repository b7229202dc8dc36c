"""`session push` and `session name`."""

import os
import shlex
from collections.abc import Callable, Iterator

from mokata.clock import get_timestamp
from mokata.codec import dump
from mokata.errors import InvalidInputError, MokataError
from mokata.govern.change import Change, FileContent, Request
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.model import Run
from mokata.runs.selection import find_governing_runs, require_run
from mokata.runs.store import list_open_runs, save_run
from mokata.sessions.caller import Caller
from mokata.sharing.bundle import (
    Bundle,
    BundleProvenance,
    ResumePoint,
    SharedRun,
    build_bundle,
    build_bundle_state,
    parse_bundle_text,
    parse_tagged_bundle,
)
from mokata.sharing.bundle_export import compute_repo_fingerprints, export_run, extract_requirements
from mokata.sharing.bundle_store import BUNDLES_DIRECTORY, BundleStore, TransportKind
from mokata.sharing.untrusted import (
    compute_content_hash,
    iter_json_leaves,
    render_for_secret_scan,
    require_safe_file_name,
)
from mokata.specs.render import render_spec
from mokata.team.transport import BundleSwap
from mokata.team.uploads import Upload
from mokata.text import collapse_whitespace, format_count, format_list, join_lines
from mokata.workflow.planning.notes import export_notes
from mokata.workflow.planning.progress import compute_pipeline_progress


class PushSession(Request):
    tool = "session_push"
    tag: str
    run_id: str = ""
    author: str = ""
    force: bool = False
    transport: str = ""
    save_first: bool = False
    """Each step of a run is saved as it is taken, and the bundle is made under the same lock."""
    allow_in_progress: bool = False
    requirements_only: bool = False

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        store, tag = BundleStore(project, self.transport), require_safe_file_name(self.tag, "a tag")
        before = store.find_text(tag) if self._select_runs(project, caller) else None
        return lambda: self._plan_push(store, caller, before)

    def _plan_push(self, store: BundleStore, caller: Caller, before: str | None) -> Change:
        project, tag = store.project, self.tag
        runs = self._select_runs(project, caller)
        if not runs:
            return Change(tag, "no run is open, so there is no session to push", "", apply=None)
        bundle = self._build_bundle(project, runs)
        if (existing := _try_parse_bundle(before)) and existing.content_hash == bundle.content_hash:
            return Change(tag, f"`{tag}` in {store.location} is up to date", "", apply=None)
        if before is not None and not self.force:
            cause = f"{store.location} already has `{tag}`, with other content."
            raise MokataError(cause, "Choose another tag, or pass --force to replace it.")
        upload = Upload() if self.requirements_only else _RunTagUpload(runs[0].id, tag)
        lines = [
            f"Share as `{tag}` in {store.location}, by {bundle.provenance.author or 'you'}.",
            *([_format_replace_warning(tag, before)] if before is not None else []),
            *(line for run in bundle.read_runs() for line in render_shared_run(run)),
            "Approvals, overrides and test evidence stay here.",
        ]
        commit_step = (
            f"Commit {BUNDLES_DIRECTORY}/. " if store.transport_kind is TransportKind.LOCAL else ""
        )
        change = Change(
            target=tag,
            summary=f"push {format_count(len(runs), 'run')} as `{tag}` @{store.transport_kind}",
            preview=join_lines(lines),
            apply=upload.finish,
            contents=(build_bundle_content(tag, bundle),),
            hashed_state=compute_content_hash(before or ""),
            next_step=f"{commit_step}A teammate runs "
            f"`mokata session pull {shlex.quote(tag)} --from {store.transport_kind}`.",
        )
        # In the plan that is executed, the caller is the person who approved.
        author = bundle.provenance.author or caller.actor
        provenance = bundle.provenance.replace(author=author, created=get_timestamp())
        after = bundle.replace(provenance=provenance).render()
        return store.attach_swaps(change, upload, BundleSwap(tag, before, after))

    def _select_runs(self, project: Project, caller: Caller) -> list[Run]:
        """Return the runs to push, the caller's own first."""
        if self.run_id:
            return [require_run(project, caller, self.run_id)]
        own_runs = find_governing_runs(project, caller)
        runs = sorted(
            list_open_runs(project), key=lambda run: (run not in own_runs[-1:], -run.opened_at)
        )
        return runs[:1] if self.requirements_only else runs

    def _build_bundle(self, project: Project, runs: list[Run]) -> Bundle:
        unfinished = [r.caption for r in runs if not (r.spec or r.approach)]
        if unfinished and not (self.allow_in_progress or self.requirements_only):
            raise MokataError(
                f"No approach is approved yet in run {format_list(unfinished)}.",
                "Pass --allow-in-progress to share unfinished thinking, or --requirements-only.",
            )
        shared_runs = [export_run(project, run) for run in runs]
        progress = compute_pipeline_progress(project, runs[0])
        return build_bundle(
            build_bundle_state(
                extract_requirements(shared_runs[0]) if self.requirements_only else shared_runs
            ),
            compute_repo_fingerprints(project)[0],
            BundleProvenance(collapse_whitespace(self.author), os.path.basename(project.root)),
            ResumePoint(runs[0].id, progress.resume_phase, progress.done_count, progress.total),
        )


class NameSession(Request):
    tool = "session_name"
    tag: str
    new: str
    force: bool = False
    transport: str = ""

    def build_planner(self, project: Project, caller: Caller) -> Callable[[], Change]:
        store, new = BundleStore(project, self.transport), require_safe_file_name(self.new, "a tag")
        before, existing = store.require_text(self.tag), store.find_text(new)
        return lambda: self._plan_rename(store, before, existing)

    def _plan_rename(self, store: BundleStore, before: str, existing: str | None) -> Change:
        project, tag, new = store.project, self.tag, self.new
        if new == tag:
            return Change(tag, f"it is called `{tag}` already", "", apply=None)
        bundle = parse_tagged_bundle(before, tag)
        if existing is not None and not self.force:
            cause = f"{store.location} already has `{new}`."
            raise MokataError(cause, "Choose another name, or pass --force to replace it.")
        prior_names = (*bundle.provenance.prior_names, tag)
        renamed = bundle.replace(
            provenance=bundle.provenance.replace(name=new, prior_names=prior_names)
        )
        upload = next(
            (_RunTagUpload(r.id, new) for r in list_open_runs(project) if r.name == tag), Upload()
        )
        preview = f"Rename `{tag}` to `{new}` in {store.location}. Its content and author stay."
        change = Change(
            target=new,
            summary=f"rename `{tag}` to `{new}` @{store.transport_kind}",
            preview=preview
            + ("" if existing is None else f"\n{_format_replace_warning(new, existing)}"),
            apply=upload.finish,
            contents=(build_bundle_content(new, renamed),),
            hashed_state=compute_content_hash(existing or ""),
        )
        swaps = BundleSwap(new, existing, renamed.render()), BundleSwap(tag, before, None)
        return store.attach_swaps(change, upload, *swaps)


class _RunTagUpload(Upload):
    """Assigns `tag` to the run `run_id`, and removes it from every other run."""

    run_id: str
    tag: str

    def finish(self, transaction: Transaction) -> None:
        for run in list_open_runs(transaction.project):
            if (run.id == self.run_id) != (run.name == self.tag):
                save_run(transaction, run.replace(name=self.tag if run.id == self.run_id else ""))


def build_bundle_content(tag: str, bundle: Bundle) -> FileContent:
    """Return all text of `bundle`, for the secret scan."""
    document = bundle.document | {"provenance": dump(bundle.provenance), "tag": tag}
    return FileContent(f"{BUNDLES_DIRECTORY}/{tag}.json", render_for_secret_scan(document))


def render_shared_run(run: SharedRun) -> Iterator[str]:
    """Yield the preview lines of everything in `run` that a recipient can read."""
    title = run.spec.title if run.spec else run.notes.topic
    yield f"Run {run.id[:8]}: {collapse_whitespace(title)}"
    for keys, value in iter_json_leaves(export_notes(run.notes) | {"note": run.note}):
        if value and keys[0] != "topic" and keys[-1] != "schema_version":
            yield "  " + collapse_whitespace(
                f"{'.'.join(k for k in keys if not k.isdigit())}: {value}"
            )
    if run.spec:
        yield from (f"  {line}" for line in render_spec(run.spec).split("\n"))
    if history := run.git_metadata.history:
        yield f"  With {format_count(len(history), 'earlier version')} of the spec."


def _try_parse_bundle(text: str | None) -> Bundle | None:
    try:
        return parse_bundle_text(text) if text else None
    except InvalidInputError:
        return None


def _format_replace_warning(tag: str, text: str) -> str:
    origin = "that cannot be read"
    if old := _try_parse_bundle(text):
        origin = f"that {old.provenance.author} pushed on {old.provenance.created[:10]}"
    return collapse_whitespace(f"REPLACES the bundle `{tag}` {origin}.")
