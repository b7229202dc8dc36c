"""`mokata spec list`: every saved spec and imported draft, with its state and its drift."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cache

from mokata.diagnostics import Diagnostic, DiagnosticLevel
from mokata.project import Project
from mokata.records import Record
from mokata.runs.store import list_open_runs
from mokata.spec_import.drafts import read_import_drafts
from mokata.spec_import.drift import ImportDrift, find_import_drift
from mokata.specs.corpus import get_binding_specs, read_corpus
from mokata.specs.stored import StoredSpec, get_spec_name
from mokata.storage.files import read_regular_file
from mokata.text import collapse_whitespace, format_count, format_list, join_lines

_DRIFT_FIX = "Import the changed document again, then amend or supersede its spec."


class SpecState(StrEnum):
    DRAFT = "draft"
    OPEN = "open"
    SHIPPED = "shipped"
    SUPERSEDED = "superseded"
    DISCARDED = "discarded"
    UNREADABLE = "unreadable"


class SpecRow(Record, keys={"criterion_count": "criteria", "deferred_count": "deferred"}):
    name: str
    state: SpecState
    title: str = ""
    version: int = 0
    criterion_count: int = 0
    deferred_count: int = 0
    file: str = ""
    run: str = ""
    """The open run in this working tree that holds it."""
    sources: tuple[str, ...] = ()
    drift: tuple[ImportDrift, ...] = ()
    note: str = ""

    def render(self) -> str:
        """Render the row, with its note and drift on indented lines."""
        attributes = (
            f"v{self.version}" if self.version else "",
            format_count(self.criterion_count, "criterion", "criteria"),
            f"{self.deferred_count} deferred" if self.deferred_count else "",
            self.run and f"run {self.run}",
        )
        summary = f"  {self.title} ({', '.join(filter(None, attributes))})"
        details = (self.note, *(f"DRIFT {item.message}" for item in self.drift))
        lines = [f"{self.state:<10} {self.name}{summary if self.title else ''}"]
        lines += (f"{'':<11}{detail}" for detail in details if detail)
        return join_lines(lines)


def list_specs(project: Project) -> tuple[SpecRow, ...]:
    """Return every spec and draft, with drifted and unreadable ones first."""
    corpus = read_corpus(project)
    binding = get_binding_specs(corpus.specs)
    runs = {run.spec_file: run.label for run in list_open_runs(project)}
    read = cache(lambda path: read_regular_file(project.get_path(path)))
    rows = [
        SpecRow(get_spec_name(path), SpecState.UNREADABLE, file=path, note=error)
        for path, error in corpus.unreadable.items()
    ]
    for draft in read_import_drafts(project).values():
        files = tuple(source.file for source in draft.sources)
        row = SpecRow(draft.name, SpecState.DRAFT, draft.title, criterion_count=len(draft.criteria))
        rows.append(row.replace(sources=files, drift=find_import_drift(draft, read)))
    for path, stored in corpus.specs.items():
        drift = find_import_drift(stored, read) if path in binding else ()
        rows.append(
            _build_spec_row(path, stored, binding.get(path)).replace(
                run=runs.get(path, ""), drift=drift
            )
        )
    order = [SpecState.UNREADABLE, *SpecState]
    return tuple(sorted(rows, key=lambda row: (not row.drift, order.index(row.state))))


def render_spec_list(rows: tuple[SpecRow, ...]) -> str:
    """Render `rows` as the output of `mokata spec list`."""
    if not rows:
        return "There is no spec yet. `mokata spec emit` and `mokata spec import` make one."
    step = [f"Next: {_DRIFT_FIX}"] if any(row.drift for row in rows) else []
    return "\n".join((*(row.render() for row in rows), *step))


def diagnose_specs(project: Project) -> Iterator[Diagnostic]:
    """Yield a warning for each unreadable spec and each spec that drifted from its source."""
    for row in list_specs(project):
        if row.state is SpecState.UNREADABLE:
            message = f"{row.file} cannot be read, so no check sees it. {row.note}"
            yield Diagnostic(
                DiagnosticLevel.WARNING, "specs", message, "Fix it, or restore it from git."
            )
        if drift := [item.message for item in row.drift if item.alters_criteria]:
            message = f"{row.name} has drifted from its source: {' '.join(drift[:3])}"
            yield Diagnostic(DiagnosticLevel.WARNING, "specs", message, _DRIFT_FIX)


def _build_spec_row(path: str, stored: StoredSpec, binding: StoredSpec | None) -> SpecRow:
    effective = stored.get_effective_version()
    spec = (effective or stored).spec
    state, note = SpecState.DISCARDED if effective is None else SpecState.SUPERSEDED, ""
    if binding:
        state = SpecState.SHIPPED if binding.shipped else SpecState.OPEN
        if superseded_ids := [
            criterion.id for criterion in spec.criteria if criterion not in binding.spec.criteria
        ]:
            note = f"Superseded: {format_list(superseded_ids)}."
    return SpecRow(
        name=get_spec_name(path),
        state=state,
        title=collapse_whitespace(spec.title),
        version=spec.version,
        criterion_count=len(spec.criteria),
        deferred_count=len(spec.scope.deferred),
        file=path,
        sources=tuple(source.file for source in stored.sources),
        note=note,
    )
