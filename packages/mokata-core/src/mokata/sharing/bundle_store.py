"""A project's bundles over either transport: `.mokata/session-bundles/`, or the team's database."""

import os
from collections.abc import Sequence
from enum import StrEnum

from mokata.codec import suggest
from mokata.errors import InvalidInputError, MokataError, RefusedError
from mokata.govern.authorization import Authorization
from mokata.govern.change import Change
from mokata.ledger.transaction import Transaction
from mokata.project import STATE_DIRECTORY, Project
from mokata.records import Record
from mokata.sharing.bundle import parse_bundle_text
from mokata.sharing.untrusted import (
    is_safe_file_name,
    read_bounded_text,
    require_safe_file_name,
    resolve_committed_path,
)
from mokata.storage.files import list_directory
from mokata.team.connection import (
    TeamStore,
    connect_team_database,
    is_database_configured,
    is_team_connected,
)
from mokata.team.identity import get_project_id
from mokata.team.transport import BundleBlob, BundleSwap, BundleTransport
from mokata.team.uploads import Upload, begin_upload

BUNDLES_DIRECTORY = f"{STATE_DIRECTORY}/session-bundles"


class TransportKind(StrEnum):
    LOCAL = "local"
    POSTGRES = "postgres"


class DirectoryTransport:
    """Stores bundles as committed files of one project, so it ignores the project id."""

    def __init__(self, project: Project, transaction: Transaction | None = None) -> None:
        self._project = project
        self._transaction = transaction

    def get(self, project: str, tag: str) -> str | None:
        """Return the text of the bundle `tag`, or None if there is none."""
        return (
            read_bounded_text(self._get_path(tag)) if os.path.exists(self._get_path(tag)) else None
        )

    def list_blobs(self, project: str | None) -> Sequence[BundleBlob]:
        """Return every bundle, sorted by tag."""
        names = list_directory(resolve_committed_path(self._project, BUNDLES_DIRECTORY))
        tags = sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))
        return [
            BundleBlob(project or "", tag, self._read_or_empty(tag))
            for tag in tags
            if is_safe_file_name(tag)
        ]

    def swap(self, project: str, swaps: Sequence[BundleSwap]) -> bool:
        """Apply all `swaps` or none, atomically with the ledger entry of the transaction."""
        assert self._transaction, "a swap needs a transaction"
        if any(self.get(project, swap.tag) != swap.before for swap in swaps):
            return False
        for swap in swaps:
            if swap.after is None:
                self._transaction.delete(self._get_path(swap.tag))
            else:
                self._transaction.write(self._get_path(swap.tag), swap.after)
        return True

    def _get_path(self, tag: str) -> str:
        return resolve_committed_path(
            self._project, f"{BUNDLES_DIRECTORY}/{require_safe_file_name(tag, 'a tag')}.json"
        )

    def _read_or_empty(self, tag: str) -> str:
        try:
            return self.get("", tag) or ""
        except InvalidInputError:
            return ""  # it is listed as damaged, and the others are still listed


class BundleStore:
    """A project's bundles, over the selected transport."""

    def __init__(self, project: Project, transport: str) -> None:
        self.project = project
        self.transport_kind = _resolve_transport(project, transport)
        self.project_id = (
            get_project_id(project) if self.transport_kind is TransportKind.POSTGRES else ""
        )
        self.location = (
            f"Postgres, project {self.project_id}" if self.project_id else f"{BUNDLES_DIRECTORY}/"
        )

    def find_text(self, tag: str) -> str | None:
        """Return the text of the bundle `tag`, or None if there is none."""
        require_safe_file_name(tag, "a tag")
        if self.transport_kind is TransportKind.LOCAL:
            return DirectoryTransport(self.project).get(self.project_id, tag)
        with connect_team_database(self.project, TeamStore.SESSIONS) as database:
            return database.bundles.get(self.project_id, tag)

    def require_text(self, tag: str) -> str:
        """Return the text of the bundle `tag`, or raise `InvalidInputError`."""
        if (text := self.find_text(tag)) is None:
            fix = "`mokata session list` shows the tags, and where each is."
            raise InvalidInputError(f"There is no bundle `{tag}` in {self.location}.", fix)
        return text

    def attach_swaps(self, change: Change, upload: Upload, *swaps: BundleSwap) -> Change:
        """Add `swaps` to `change`: files swap with the ledger entry, and rows just before it."""

        def apply(transaction: Transaction) -> None:
            self._apply_swaps(DirectoryTransport(self.project, transaction), swaps)
            upload.finish(transaction)

        def send(authorization: Authorization) -> None:
            with (
                connect_team_database(self.project, TeamStore.SESSIONS) as database,
                begin_upload(self.project, database, authorization, upload),
            ):
                self._apply_swaps(database.bundles, swaps)

        return change.replace(
            apply=apply, upload=send if self.transport_kind is TransportKind.POSTGRES else None
        )

    def _apply_swaps(self, transport: BundleTransport, swaps: Sequence[BundleSwap]) -> None:
        if not transport.swap(self.project_id, swaps):
            cause = f"Somebody else changed `{swaps[0].tag}` in {self.location} just now."
            raise RefusedError(
                "content-changed", cause, "Nothing was written. Look, and try again."
            )


class BundleRow(Record):
    tag: str
    transport: TransportKind
    project: str = ""
    resume: str = ""
    author: str = ""
    created: str = ""


class BundleListing(Record):
    bundles: tuple[BundleRow, ...]
    skipped: str = ""
    """The reason why the team's database is not included."""


def list_bundles(
    project: Project | None,
    transport: str = "",
    *,
    other_project_id: str = "",
    all_projects: bool = False,
) -> BundleListing:
    """List bundles. `other_project_id` selects another project in the team's database."""
    only_kind: TransportKind | None = None
    if other_project_id or not project:
        only_kind = TransportKind.POSTGRES
    elif transport:
        only_kind = _resolve_transport(project, transport)
    if not (project or other_project_id or all_projects):
        fix = "Run it in a project, or choose with --all, --project ID or --list-projects."
        raise MokataError("This directory is in no project, so it is unclear whose to list.", fix)
    local = (
        DirectoryTransport(project).list_blobs(None)
        if project and only_kind is not TransportKind.POSTGRES
        else ()
    )
    rows = tuple(_build_row(blob, TransportKind.LOCAL) for blob in local)
    is_shared = project and (
        is_database_configured(project, TeamStore.SESSIONS) or is_team_connected(project)
    )
    if only_kind is TransportKind.LOCAL or not (only_kind or is_shared):
        return BundleListing(rows)
    try:
        with connect_team_database(project, TeamStore.SESSIONS) as database:
            owner = other_project_id or (
                None if all_projects or not project else get_project_id(project)
            )
            shared = database.bundles.list_blobs(owner)
    except MokataError as error:
        if only_kind:
            raise
        return BundleListing(rows, f"Postgres was skipped. {error}")
    return BundleListing((*rows, *(_build_row(blob, TransportKind.POSTGRES) for blob in shared)))


def list_bundle_projects(project: Project | None) -> list[str]:
    """Return the ids of the projects that have bundles in the team's database."""
    with connect_team_database(project, TeamStore.SESSIONS) as database:
        return sorted({blob.project for blob in database.bundles.list_blobs(None)})


def _resolve_transport(project: Project, transport: str) -> TransportKind:
    if not transport:
        return TransportKind.POSTGRES if is_team_connected(project) else TransportKind.LOCAL
    if transport == "vault":
        locations = f"{BUNDLES_DIRECTORY}/ (`local`), or in the team's database (`postgres`)"
        raise InvalidInputError(
            "The vault holds no session bundles.", f"Bundles are in {locations}."
        )
    if transport not in tuple(TransportKind):
        raise InvalidInputError(
            f"There is no transport `{transport}`.", suggest(transport, TransportKind)
        )
    return TransportKind(transport)


def _build_row(blob: BundleBlob, transport: TransportKind) -> BundleRow:
    try:
        bundle = parse_bundle_text(blob.text)
    except InvalidInputError as error:
        return BundleRow(blob.tag, transport, blob.project, f"unusable ({error.cause})")
    stage = "test" if "emitted_spec" in bundle.state else bundle.resume.resume_phase or "brainstorm"
    resume_point = "requirements only" if bundle.requirements_only else f"resumes at {stage}"
    provenance = bundle.provenance
    return BundleRow(
        blob.tag, transport, blob.project, resume_point, provenance.author, provenance.created
    )
