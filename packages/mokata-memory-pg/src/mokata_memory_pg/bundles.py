"""Session bundles, as a `mokata.team.transport.BundleTransport`."""

from collections.abc import Sequence

from psycopg import errors

from mokata.team import BundleBlob, BundleSwap
from mokata_memory_pg.connection import PostgresClient


class PostgresBundleTransport:
    def __init__(self, client: PostgresClient) -> None:
        self._client = client

    def get(self, project: str, tag: str) -> str | None:
        """Return the text stored under `tag`, or None."""
        query = "SELECT blob FROM mokata_session_bundle WHERE project_id = %s AND tag = %s"
        return next((blob for (blob,) in self._client.execute(query, (project, tag))), None)

    def list_blobs(self, project: str | None) -> Sequence[BundleBlob]:
        """Return the blobs of `project`, or all if it is None, ordered by project and tag."""
        rows = self._client.execute(
            "SELECT project_id, tag, blob FROM mokata_session_bundle"
            " WHERE %(project)s::text IS NULL OR project_id = %(project)s"
            ' ORDER BY project_id COLLATE "C", tag COLLATE "C"',
            {"project": project},
        )
        return [BundleBlob(*row) for row in rows]

    def swap(self, project: str, swaps: Sequence[BundleSwap]) -> bool:
        """Apply all `swaps` atomically. Return False if a tag does not hold its `before`."""
        with self._client.transaction():
            self._client.acquire_lock(f"bundles {project}")
            if any(self.get(project, swap.tag) != swap.before for swap in swaps):
                return False
            for swap in swaps:
                self._write_blob(project, swap.tag, swap.after)
            return True

    def _write_blob(self, project: str, tag: str, text: str | None) -> None:
        if text is None:
            self._client.execute(
                "DELETE FROM mokata_session_bundle WHERE project_id = %s AND tag = %s",
                (project, tag),
            )
            if self.get(project, tag) is not None:  # a policy filters a DELETE without an error
                raise errors.InsufficientPrivilege
        else:
            self._client.execute(
                "INSERT INTO mokata_session_bundle (project_id, tag, blob) VALUES (%s, %s, %s)"
                " ON CONFLICT (project_id, tag) DO UPDATE SET blob = excluded.blob",
                (project, tag, text),
            )
