"""Extract the shareable part of a run, without machine-specific paths."""

import os

from mokata.git.repo import Repo
from mokata.project import Project
from mokata.runs.base import find_run_commits, read_run_start
from mokata.runs.model import Run
from mokata.secrets.path_redaction import redact_machine_paths
from mokata.sharing.bundle import (
    ANSWER_SEPARATOR,
    GitMetadata,
    SharedRequirements,
    SharedRun,
    remove_approvals,
)
from mokata.sharing.untrusted import compute_content_hash, make_path_portable
from mokata.specs.stored import StoredSpec
from mokata.storage.documents import read_disposable
from mokata.storage.files import list_directory, read_text
from mokata.workflow.planning.notes import (
    ApproachOption,
    BrainstormNotes,
    Synthesis,
    export_notes,
    parse_notes,
    read_notes,
)
from mokata.workflow.planning.progress import compute_pipeline_progress

APPROVAL_NOT_TRANSFERRED = (
    "imported: approval not transferred — re-approve on this machine (HARD-GATE)"
)


def export_run(project: Project, run: Run) -> SharedRun:
    """Return the shareable part of `run`."""
    notes = parse_notes(export_notes(read_notes(project, run)))
    if approach := run.approach:
        known_options = notes.select_options((approach.name, *approach.parts))
        options = notes.approaches + (
            () if known_options else (ApproachOption(approach.name, approach.summary),)
        )
        notes = notes.replace(approaches=options, chosen=approach.name)
    shared = SharedRun(
        id=run.id,
        notes=_make_targets_portable(project, notes),
        spec=run.spec,
        note=run.note.removesuffix(APPROVAL_NOT_TRANSFERRED).strip(),
        passed=compute_pipeline_progress(project, run).passed,
        git_metadata=_read_git_metadata(project, run),
    )
    return redact_machine_paths(project, [shared])[0]


def extract_requirements(run: SharedRun) -> SharedRequirements:
    """Return the goal, constraints, answers and criteria of `run`, without its design."""
    notes, synthesis = run.notes, run.notes.synthesis or Synthesis()
    answers = (
        f"{entry.text}{ANSWER_SEPARATOR}{entry.answer}" for entry in notes.questions if entry.answer
    )
    return SharedRequirements(
        anchor=notes.anchor or notes.topic,
        goal=synthesis.goal,
        constraints=synthesis.constraints,
        open_question=synthesis.open_question,
        requirements=(*answers, *(entry.text for entry in (run.spec.criteria if run.spec else ()))),
    )


def compute_repo_fingerprints(project: Project) -> list[str]:
    """Hash the names in the root directory: first without git-ignored ones, then with them."""
    entries = list_directory(project.root)
    names = [f"{name}/" if os.path.isdir(project.get_path(name)) else name for name in entries]
    repo = Repo.find(project.root)
    ignored = repo.find_ignored(names) if repo and names else set()
    listings = ([name for name in names if name not in ignored], names)
    return [compute_content_hash("\n".join(sorted(listing))) for listing in listings]


def _make_targets_portable(project: Project, notes: BrainstormNotes) -> BrainstormNotes:
    """A target is a file or a symbol, so any absolute path in one is machine-specific."""
    options = (
        option.replace(
            targets=tuple(
                make_path_portable(project, target) or target for target in option.targets
            )
        )
        for option in notes.approaches
    )
    return notes.replace(approaches=tuple(options))


def _read_git_metadata(project: Project, run: Run) -> GitMetadata:
    stored = read_disposable(StoredSpec, project.get_path(run.spec_file)) if run.spec_file else None
    repo, start = Repo.find(project.root), read_run_start(project, run)
    committed_text = repo.read_text_at("HEAD", run.spec_file) if repo and stored else None
    return GitMetadata(
        spec_file=run.spec_file,
        spec_is_committed=bool(committed_text)
        and committed_text == read_text(project.get_path(run.spec_file)),
        history=remove_approvals(stored.history if stored else ()),
        base=run.commit,
        branch=run.branch,
        commits=tuple(sorted(find_run_commits(project, repo, run, start)))
        if repo and start
        else (),
        refines=run.is_refinement,
    )
