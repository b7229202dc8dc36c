"""The four Karpathy checks. They advise, and block nothing."""

import os
import re

from mokata.config.manifest import Manifest
from mokata.config.policy import FileRole
from mokata.gates.roles import get_file_role
from mokata.git.repo import LIST_UNIGNORED, Repo
from mokata.project import Project
from mokata.records import Record
from mokata.runs.model import Run
from mokata.specs.model import CriterionKind, Spec
from mokata.text import format_count, format_list
from mokata.workflow.planning.notes import BrainstormNotes
from mokata.workflow.planning.plans import has_plan

MAX_DESIGN_STEPS = 5
MAX_SCOPE_FILES = 10


class Advice(Record):
    check: str
    met: bool
    detail: str


def collect_advice(project: Project, run: Run, notes: BrainstormNotes) -> tuple[Advice, ...]:
    """Run the checks that are enabled and that apply at the run's current phase."""
    enabled = Manifest.read(project).get_setting("governance.karpathy")
    results = [_check_think_first(project, run), _check_simplicity(notes)]
    if run.spec:
        results += [_check_verifiable(run.spec), _check_surgical_scope(project, run, run.spec)]
    return tuple(result for result in results if result and enabled.get(result.check, True))


def _check_think_first(project: Project, run: Run) -> Advice | None:
    if run.approach and has_plan(project, run.approach.plan):
        return Advice("think-first", True, f"the plan is `{run.approach.plan}`")
    if run.approach or (run.spec and not run.spec.fix and not run.parent_label):
        return Advice("think-first", False, "no plan was written before the spec")
    return None


def _check_simplicity(notes: BrainstormNotes) -> Advice | None:
    if not notes.strawman:
        return None
    step_count = len(notes.strawman)
    warning = (
        f"; over {MAX_DESIGN_STEPS}, look for a simpler one"
        if step_count > MAX_DESIGN_STEPS
        else ""
    )
    return Advice(
        "simplicity", not warning, f"the design has {format_count(step_count, 'step')}{warning}"
    )


def _check_verifiable(spec: Spec) -> Advice:
    if manual := [
        criterion.id for criterion in spec.criteria if criterion.kind is CriterionKind.MANUAL
    ]:
        return Advice("verify", False, f"no test can verify {format_list(manual)}")
    return Advice("verify", True, "a test is to verify each criterion")


def _check_surgical_scope(project: Project, run: Run, spec: Spec) -> Advice | None:
    if not spec.scope.authorized:
        return Advice("surgical-scope", False, "the spec names no scope, so any file may change")
    repo = Repo.find(project.root)
    if repo is None:
        return None
    # A file that does not exist yet is known only if the scope names it literally.
    literal_paths = (
        path for path in spec.scope.authorized if not any(char in path for char in "*?{")
    )
    pathspecs = [
        _build_prefix_pathspec(p)
        for p in spec.scope.authorized
        if not os.path.isfile(project.get_path(p))
    ]
    existing = repo.read_records(*LIST_UNIGNORED, "--", *pathspecs) if pathspecs else []
    files = [
        path
        for path in {*existing, *(path.removeprefix("./") for path in literal_paths)}
        if spec.scope.is_allowed(path)
        and get_file_role(path, run.policy.paths) is FileRole.IMPLEMENTATION
    ]
    warning = (
        f"; over {MAX_SCOPE_FILES}, narrow it or split the work"
        if len(files) > MAX_SCOPE_FILES
        else ""
    )
    detail = f"the scope holds {format_count(len(files), 'source file')}{warning}"
    return Advice("surgical-scope", not warning, detail)


def _build_prefix_pathspec(pattern: str) -> str:
    """Match the literal prefix of `pattern`, so that git skips the rest of a large tree."""
    prefix = re.match(r"(?:[\w-]+/)*[\w-]*", pattern, re.ASCII)
    return f":(icase){prefix[0] if prefix else ''}*"
