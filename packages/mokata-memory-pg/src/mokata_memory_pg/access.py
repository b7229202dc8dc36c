"""Row-level security: the policies, and a project's grants as `mokata.team.database.AccessControl`.

`access.sql` defines the functions and triggers that the policies use.
"""

import json
from collections.abc import Collection
from importlib.resources import files

from mokata.memory import AccessRole, RankedGrants
from mokata.team import SUBJECT_TOOLS
from mokata_memory_pg.connection import PostgresClient, sanitize_postgres_text

_RANKS = "(SELECT mokata_get_ranks()) -> project_id"
_IS_OWN_ROW = "db_role = session_user"


def build_rank_condition(role: AccessRole, scope: str = "'project:'") -> str:
    """SQL that is true if the caller has `role` in the SQL expression `scope`."""
    return f"mokata_get_rank({_RANKS}, project_id, {scope}) >= {role.rank}"


def _build_vector_condition(role: AccessRole) -> str:
    # A scalar subquery is an index lookup per vector. EXISTS may hash the whole table instead.
    return f"""(
        SELECT {build_rank_condition(role, "scope")} FROM mokata_memory item
        WHERE item.project_id = mokata_memory_embeddings.project_id
            AND item.id = mokata_memory_embeddings.id
    )"""


def _build_policies(read: str, write: str) -> dict[str, str]:
    return {
        "SELECT": f"USING ({read})",
        "INSERT": f"WITH CHECK ({write})",
        "UPDATE": f"USING ({write})",
        "DELETE": f"USING ({write})",
    }


_IS_VIEWER = build_rank_condition(AccessRole.VIEWER)
# A ledger entry names a subject without its scope, so it takes access to every scope.
_MAY_READ_SUBJECT = f"""
    NOT coalesce({_RANKS} @? '$.* ? (@ == 0)', false)
    OR entry !~ '"(tool|action)": "({"|".join(SUBJECT_TOOLS)})"'
"""
_POLICIES = {
    "mokata_memory": _build_policies(
        build_rank_condition(AccessRole.VIEWER, "scope"),
        build_rank_condition(AccessRole.EDITOR, "scope"),
    ),
    "mokata_memory_embeddings": _build_policies(
        _build_vector_condition(AccessRole.VIEWER), _build_vector_condition(AccessRole.EDITOR)
    ),
    "mokata_session_bundle": _build_policies(
        _IS_VIEWER, f"{build_rank_condition(AccessRole.EDITOR)} OR {_IS_VIEWER} AND {_IS_OWN_ROW}"
    ),
    # The two logs have no UPDATE or DELETE policy, so they are append-only.
    "mokata_events": {
        "SELECT": f"USING ({_IS_OWN_ROW} OR {_IS_VIEWER})",
        "INSERT": "WITH CHECK (true)",  # the trigger `mokata_check` checks the items' scopes
    },
    "mokata_audit_log": {
        "SELECT": f"USING ({_IS_OWN_ROW} OR {_IS_VIEWER} AND ({_MAY_READ_SUBJECT}))",
        "INSERT": f"WITH CHECK ({_IS_VIEWER})",
    },
}
# The functions must belong to the tables' owner, even if a superuser runs the migration.
_ASSUME_OWNER = """
SELECT set_config('role', pg_get_userbyid(relowner), true),
    set_config('search_path', relnamespace::regnamespace || ', pg_temp', true)
FROM pg_class WHERE oid = 'mokata_memory'::regclass
"""
_FIND_UNKNOWN_NAMES = """
SELECT name FROM unnest(%s::text[]) AS name
WHERE name NOT IN (SELECT lower(rolname::text COLLATE "default") FROM pg_roles) ORDER BY 1
"""


def install_policies(client: PostgresClient) -> None:
    """Create or replace the functions, triggers and policies, in the caller's transaction."""
    (settings,) = client.execute("SELECT current_setting('role'), current_setting('search_path')")
    client.execute(_ASSUME_OWNER)
    client.execute(files(__package__).joinpath("access.sql").read_text(encoding="utf-8"))
    client.execute(
        "SELECT set_config('role', %s, true), set_config('search_path', %s, true)", settings
    )
    for table, policies in _POLICIES.items():
        if not client.execute("SELECT to_regclass(%s)", (table,))[0][0]:
            continue  # the table of vectors is optional
        client.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        for command, clause in policies.items():
            policy = f"mokata_{command.lower()} ON {table}"
            client.execute(f"DROP POLICY IF EXISTS {policy}")
            client.execute(f"CREATE POLICY {policy} FOR {command} {clause}")


class PostgresAccessControl:
    def __init__(self, client: PostgresClient) -> None:
        self._client = client

    def get_grants(self, project: str) -> RankedGrants | None:
        """Return the published grants, or None if the project has never published any."""
        rows = self._client.execute("SELECT mokata_get_grants(%s)", (project,))
        grants: RankedGrants | None = rows[0][0]
        return grants

    def can_set_grants(self, project: str, grants: RankedGrants) -> bool:
        """Whether the role may publish `grants`."""
        query = "SELECT mokata_can_set_grants(%s, %s::jsonb)"
        return bool(self._client.execute(query, (project, json.dumps(grants)))[0][0])

    def is_new_restriction(self, project: str, grants: RankedGrants) -> bool:
        """Whether `grants` raise no rank, and were never published before."""
        query = "SELECT mokata_is_new_restriction(%s, %s::jsonb)"
        return bool(self._client.execute(query, (project, json.dumps(grants)))[0][0])

    def set_grants(self, project: str, grants: RankedGrants) -> bool:
        """Publish `grants`. Return False if the role may not."""
        with self._client.transaction():
            self._client.acquire_lock(f"memory {project}")
            query = "SELECT mokata_set_grants(%s, %s::jsonb)"
            return bool(self._client.execute(query, (project, json.dumps(grants)))[0][0])

    def get_ranks(self, project: str) -> dict[str, int]:
        """Return the role's rank by scope key."""
        return self._client.execute("SELECT mokata_get_ranks() -> %s::text", (project,))[0][0] or {}

    def find_read_only_scopes(self, project: str, scopes: Collection[str]) -> set[str]:
        """Return those of `scopes` in which the role is not an editor."""
        scope_list = list(scopes)
        rows = self._client.execute(
            "SELECT position FROM CAST(%s AS text) AS project_id,"
            " unnest(%s::text[]) WITH ORDINALITY AS requested (scope, position)"
            f" WHERE NOT {build_rank_condition(AccessRole.EDITOR, 'scope')}",
            (project, [*map(sanitize_postgres_text, scope_list)]),
        )
        return {scope_list[position - 1] for (position,) in rows}

    def is_exempt(self) -> bool:
        """Whether the role owns the tables, or bypasses row-level security."""
        return bool(self._client.execute("SELECT mokata_is_exempt()")[0][0])

    def get_role_names(self) -> list[str]:
        """Return the lowercase names of the role and of its memberships."""
        return list(self._client.execute("SELECT mokata_get_role_names()")[0][0])


def find_unknown_names(client: PostgresClient, names: Collection[str]) -> list[str]:
    """Return those of `names` that no Postgres role has."""
    return [name for (name,) in client.execute(_FIND_UNKNOWN_NAMES, (list(names),))]
