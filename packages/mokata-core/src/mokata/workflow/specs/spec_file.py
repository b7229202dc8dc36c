"""Keeping a run's committed spec file in sync with the run, which is what the gates trust."""

from mokata.errors import RefusedError
from mokata.ledger.transaction import Transaction
from mokata.project import Project
from mokata.runs.model import Run
from mokata.specs.model import Spec
from mokata.specs.render import find_reverted_parts
from mokata.specs.stored import ImportSource, Shipment, StoredSpec, SupersededVersion, get_spec_name
from mokata.storage.documents import read_document, render_document
from mokata.text import format_list, quote_argument


def read_spec_file(project: Project, run: Run) -> StoredSpec | None:
    """Read the run's spec file. A corrupt one raises, since overwriting it would lose history."""
    return read_document(StoredSpec, project.get_path(run.spec_file)) if run.spec_file else None


def get_latest_spec(project: Project, run: Run) -> Spec | None:
    """Return the run's spec, or a later version that a pull or merge put in its file."""
    stored = read_spec_file(project, run)
    is_later = stored and stored.spec.version > (run.spec.version if run.spec else 0)
    return stored.spec if stored and is_later else run.spec


def check_amendment_base(project: Project, run: Run, current: Spec, amended: Spec) -> None:
    """Refuse `amended` if it is based on a version older than `current`.

    An amendment without a version is detected as stale by the changes that it would revert.
    """
    spec_name = quote_argument(get_spec_name(run.spec_file))
    fix = f"Start again from `mokata spec show --spec {spec_name} --json`."
    base_version = amended.version or (run.spec or current).version
    if base_version != current.version:
        cause = (
            f"This amendment starts from v{base_version}, but the spec is now v{current.version}."
        )
        raise RefusedError("spec-conflict", cause, fix)
    stored = None if amended.version else read_spec_file(project, run)
    for old in reversed(stored.history if stored else ()):
        if reverted := find_reverted_parts(old.spec, current, amended):
            cause = (
                f"This amendment seems to start from v{old.spec.version}: it would undo what "
                f"changed up to v{current.version} ({format_list(reverted)})."
            )
            hint = f'If that is meant, add `"version": {current.version}` to it.'
            raise RefusedError("spec-conflict", cause, f"{fix} {hint}")


def write_spec_file(
    transaction: Transaction,
    run: Run,
    *,
    superseded: SupersededVersion | None = None,
    shipped: Shipment | None = None,
    sources: tuple[ImportSource, ...] = (),
) -> None:
    """Write the run's spec to its committed file, preserving history and sources."""
    if run.spec:
        stored = read_spec_file(transaction.project, run)
        history = (*(stored.history if stored else ()), *filter(None, [superseded]))
        sources = sources or (stored.sources if stored else ())
        document = StoredSpec(run.spec, run.accepted, shipped, history, sources)
        path = transaction.project.get_path(run.spec_file)
        transaction.write(path, render_document(document, is_indented=True))
