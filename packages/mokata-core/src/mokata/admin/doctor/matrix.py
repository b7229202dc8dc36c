"""`mokata doctor --matrix`: the status of each wiring point and capability in this project."""

from collections.abc import Iterator
from enum import StrEnum

from mokata.config.manifest import Manifest
from mokata.config.routing import resolve_routes
from mokata.config.stack import validate_manifest
from mokata.errors import MokataError
from mokata.harness.clients import CLAUDE
from mokata.harness.components.base import Component
from mokata.harness.components.status_line import StatusLine
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.model import Client
from mokata.harness.pending_files import WiringDraft
from mokata.harness.plugin import is_plugin_enabled
from mokata.harness.wiring import list_wired_clients, locate_components
from mokata.project import Project
from mokata.records import Record


class CoverageGrade(StrEnum):
    PASS = "pass"
    DEGRADED = "degraded"
    FAIL = "fail"


class _WiringState(StrEnum):
    CURRENT = "current"
    OUTDATED = "out of date"
    MISSING = "missing"
    UNREADABLE = "unreadable"

    @property
    def grade(self) -> CoverageGrade:
        return {
            _WiringState.CURRENT: CoverageGrade.PASS,
            _WiringState.OUTDATED: CoverageGrade.DEGRADED,
        }.get(self, CoverageGrade.FAIL)


class CoverageRow(Record):
    kind: str
    """`wiring` or `capability`."""
    name: str
    status: CoverageGrade
    detail: str


def build_coverage_matrix(project: Project) -> tuple[CoverageRow, ...]:
    """Return one graded row for each wiring point and capability."""
    targets = [InstallTarget(scope, project.root) for scope in InstallScope]
    wired = [(client, target) for target in targets for client in list_wired_clients(target)]
    rows = []
    if is_plugin_enabled(project.root):
        rows.append(CoverageRow("wiring", "claude: plugin", CoverageGrade.PASS, "enabled"))
    elif not wired:
        wired = [(CLAUDE, targets[0])]  # to show what is missing
    rows += (row for client, target in wired for row in _iter_wiring_rows(client, target))
    return (*rows, *_iter_capability_rows(project))


def _iter_wiring_rows(client: Client, target: InstallTarget) -> Iterator[CoverageRow]:
    points: dict[tuple[str, str], list[Component]] = {}
    for component, path in locate_components(client.components, target):
        points.setdefault((component.label, path), []).append(component)
    for (label, path), parts in points.items():
        if state := _get_wiring_state(parts, WiringDraft(target), path):
            detail = f"{target.format_path(path)}: {state}"
            yield CoverageRow("wiring", f"{client.name}: {label}", state.grade, detail)
    if not client.can_block_edits:
        detail = "it cannot refuse an edit, so only `mokata verify` and CI hold"
        yield CoverageRow("wiring", f"{client.name}: gates", CoverageGrade.DEGRADED, detail)


def _get_wiring_state(
    components: list[Component], pending: WiringDraft, path: str
) -> _WiringState | None:
    """Return None for an optional component that is absent, such as a disabled status line."""
    try:
        is_present = any(component.is_present(pending, path) for component in components)
        for component in components:
            component.wire(pending, path)
    except MokataError:
        return _WiringState.UNREADABLE
    if is_present:
        return _WiringState.OUTDATED if pending.list_edits() else _WiringState.CURRENT
    return (
        _WiringState.MISSING
        if pending.list_edits() and not isinstance(components[0], StatusLine)
        else None
    )


def _iter_capability_rows(project: Project) -> Iterator[CoverageRow]:
    try:
        resolved = resolve_routes(validate_manifest(Manifest.read(project)), project.root)
    except MokataError as error:
        yield CoverageRow("capability", "all", CoverageGrade.FAIL, error.cause)
        return
    for route in resolved:
        grade = CoverageGrade.DEGRADED if route.is_degraded else CoverageGrade.PASS
        detail = f"{route.tool or 'no provider'} ({route.reason})"
        yield CoverageRow(
            "capability", route.capability, grade if route.tool else CoverageGrade.FAIL, detail
        )
