"""What a lane's subagent is given: its share of the spec, and a brief."""

import shlex

from mokata.project import Project
from mokata.runs.model import Run
from mokata.specs.model import DeferredItem, Spec, SpecScope
from mokata.specs.render import render_spec
from mokata.workflow.lanes.split import TaskSplit

_BRIEF_TEMPLATE = """\
# A lane of: {title}

Work only in {directory}. It is a worktree with a run of its own, and others work beside you.
Give every mokata tool `path` = that directory, and every mokata command `--path {quoted}`.

{spec}

1. Take the criteria in that order. Write the named test, and see it fail with `mokata test`.
   (A `keep` needs a pass, not a failure.) Where the name gives no file, start a new one.
2. Write the least code that passes it, then run the whole suite with `mokata test`.
3. `mokata verify` must exit 0.
4. Review the diff against the criteria, then for quality, and record your verdict with
   `mokata progress record-review --passed` or `--failed --findings "<why>"`.
5. Hand back with `mokata progress working-set --note "<what you did, and what is left>"`.

Do not ship, merge or amend. If the scope is in your way, stop and say so in your note.
"""


def build_lane_spec(spec: Spec, split: TaskSplit, group: tuple[str, ...]) -> Spec:
    """Return a spec with the criteria of `group`, and a scope without the other lanes' files."""
    own_paths = [path for task in split.tasks if task.id in group for path in task.files]
    other_tasks = [task for task in split.tasks if task.id not in group]
    other_paths = {path for task in other_tasks for path in task.files}
    shared = (pattern for pattern in spec.scope.authorized if pattern not in other_paths)
    authorized = (
        (*filter(spec.scope.is_allowed, own_paths), *shared) if spec.scope.authorized else ()
    )
    deferred = (
        DeferredItem(f"lane-{task.id}", "another lane's work", task.files) for task in other_tasks
    )
    tests = (
        test.replace(ac_ids=criterion_ids)
        for test in spec.tests
        if (criterion_ids := tuple(name for name in test.ac_ids if name in group))
        or not test.ac_ids
    )
    return Spec(
        title=f"{spec.title} ({', '.join(group)})",
        criteria=tuple(map(spec.get_criterion, group)),
        tests=tuple(tests),
        scope=SpecScope(tuple(dict.fromkeys(authorized)), (*spec.scope.deferred, *deferred)),
        approach=spec.approach,
        domains=spec.domains,
        version=1,
        fix=spec.fix,
    )


def render_lane_brief(run: Run, spec: Spec, worktree: Project) -> str:
    """Render the instructions for the subagent that implements `spec` in `worktree`."""
    text = render_spec(spec)
    if run.approach:
        text += f"\nThe approved approach: {run.approach.name}. {run.approach.summary}".rstrip()
    quoted = shlex.quote(worktree.root)
    return _BRIEF_TEMPLATE.format(
        title=run.title, directory=worktree.root, quoted=quoted, spec=text
    )
