"""The tables. `provision_schema` runs the only DDL, and `inspect_schema` only reads."""

from mokata.team import MIN_SCHEMA_VERSION, SCHEMA_VERSION, DatabaseSchema, VectorSupport
from mokata_memory_pg.access import install_policies
from mokata_memory_pg.connection import PostgresClient

FALLBACK_SCHEMA = "mokata"

REQUIRED_PRIVILEGES = {
    "mokata_schema_version": ("SELECT",),
    "mokata_memory": ("SELECT", "INSERT", "UPDATE"),
    "mokata_events": ("SELECT", "INSERT"),
    "mokata_session_bundle": ("SELECT", "INSERT", "UPDATE", "DELETE"),
    "mokata_audit_log": ("SELECT", "INSERT"),
}
"""Each table, and what a role needs on it at run time."""

# Schema v1. `install_policies` migrates it to v2, in a new database too.
_CREATE_TABLES_SQL = """
CREATE TABLE IF NOT EXISTS mokata_schema_version (
    version integer PRIMARY KEY,
    min_supported integer NOT NULL,
    provisioned_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE IF NOT EXISTS mokata_memory (
    project_id text NOT NULL,
    id text NOT NULL,
    seq bigint GENERATED ALWAYS AS IDENTITY,
    revision bigint NOT NULL,
    status text NOT NULL,
    mtype text,
    kind text,
    topic text,
    slot text,
    expires_at text COLLATE "C",
    standing boolean,
    doc text,
    words tsvector,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, id),
    -- Checked at the commit, so that one statement can replace a value.
    CONSTRAINT mokata_one_active_value EXCLUDE (project_id WITH =, slot WITH =)
        WHERE (status = 'active') DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX IF NOT EXISTS mokata_memory_by_revision ON mokata_memory (project_id, revision);
CREATE INDEX IF NOT EXISTS mokata_memory_by_words ON mokata_memory USING gin (words)
    WITH (fastupdate = off);

CREATE TABLE IF NOT EXISTS mokata_events (
    project_id text NOT NULL,
    -- Its position in the history of the project's memory. Other writes have none.
    revision bigint,
    write_id text NOT NULL,
    actor text NOT NULL,
    approval_ledger_id bigint NOT NULL,
    approved_at text NOT NULL,
    item_ids text NOT NULL,
    db_role text NOT NULL DEFAULT current_user,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, write_id),
    UNIQUE (project_id, revision)
);

CREATE TABLE IF NOT EXISTS mokata_session_bundle (
    project_id text NOT NULL,
    tag text NOT NULL,
    blob text NOT NULL,
    PRIMARY KEY (project_id, tag)
);

CREATE TABLE IF NOT EXISTS mokata_audit_log (
    project_id text NOT NULL,
    ledger text NOT NULL,
    seq bigint NOT NULL,
    actor text NOT NULL,
    kind text NOT NULL,
    at text NOT NULL,
    entry text NOT NULL,
    db_role text NOT NULL DEFAULT current_user,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, ledger, seq)
);
CREATE INDEX IF NOT EXISTS mokata_audit_log_by_time ON mokata_audit_log (project_id, at);
"""

# Projects may use embedders of different sizes, and HNSW indexes one size.
_CREATE_VECTOR_TABLE_SQL = """
CREATE EXTENSION IF NOT EXISTS vector;
CREATE TABLE IF NOT EXISTS mokata_memory_embeddings (
    project_id text NOT NULL,
    id text NOT NULL,
    revision bigint NOT NULL,
    embedder text NOT NULL,
    dimensions integer NOT NULL,
    embedding vector NOT NULL,
    PRIMARY KEY (project_id, id)
);
CREATE INDEX IF NOT EXISTS mokata_hnsw_{size} ON mokata_memory_embeddings
    USING hnsw ((embedding::vector({size})) vector_cosine_ops) WHERE dimensions = {size};
"""
_FIND_VECTORS_SQL = """
SELECT true, to_regtype('vector') IS NOT NULL, ARRAY(
    SELECT split_part(indexrelid::regclass::text, 'mokata_hnsw_', 2)::integer FROM pg_index
    WHERE indrelid = to_regclass('mokata_memory_embeddings')
        AND indexrelid::regclass::text ~ 'mokata_hnsw_[0-9]+$'
)
FROM pg_available_extensions WHERE name = 'vector'
"""

# mokata 0.0.25 gives its tables the same names, and none of them has either of these columns.
_FIND_TABLES_SQL = """
SELECT relname, relnamespace::regnamespace::text = %(fallback)s, EXISTS (
    SELECT FROM pg_attribute
    WHERE attrelid = pg_class.oid AND attname IN ('project_id', 'provisioned_at')
)
FROM pg_class
WHERE relname = ANY(%(names)s)
    AND (pg_table_is_visible(oid) OR relnamespace::regnamespace::text = %(fallback)s)
"""


def inspect_schema(client: PostgresClient) -> DatabaseSchema:
    """Find mokata's tables, and set the preferred schema of `client` to theirs."""
    tables = client.execute(
        _FIND_TABLES_SQL, {"names": list(REQUIRED_PRIVILEGES), "fallback": FALLBACK_SCHEMA}
    )
    is_namespaced = any(
        is_in_fallback == is_mokata_table for _, is_in_fallback, is_mokata_table in tables
    )
    existing = {
        name
        for name, is_in_fallback, is_mokata_table in tables
        if is_mokata_table and is_in_fallback == is_namespaced
    }
    client.preferred_schema = FALLBACK_SCHEMA if is_namespaced else ""
    schema = DatabaseSchema(
        missing_tables=tuple(name for name in REQUIRED_PRIVILEGES if name not in existing),
        is_namespaced=is_namespaced,
    )
    if "mokata_schema_version" in existing:
        query = "SELECT version, min_supported FROM mokata_schema_version ORDER BY 1 DESC LIMIT 1"
        for version, min_supported in client.execute(query):
            return schema.replace(version=version, min_supported=min_supported)
    return schema


def provision_schema(client: PostgresClient, schema: DatabaseSchema, dimensions: int) -> None:
    """Create missing tables and policies, and an index for vectors of `dimensions`."""
    with client.transaction(is_slow=True):
        client.acquire_lock("schema")
        if schema.is_namespaced:
            client.execute(f"CREATE SCHEMA IF NOT EXISTS {FALLBACK_SCHEMA}")
        client.execute(_CREATE_TABLES_SQL)
        if dimensions:
            client.execute(_CREATE_VECTOR_TABLE_SQL.format(size=dimensions))
        install_policies(client)
        client.execute(
            "INSERT INTO mokata_schema_version VALUES (%s, %s) ON CONFLICT DO NOTHING",
            (SCHEMA_VERSION, MIN_SCHEMA_VERSION),
        )


def inspect_vector_support(client: PostgresClient) -> VectorSupport:
    """Return the state of pgvector in the database."""
    for available, installed, sizes in client.execute(_FIND_VECTORS_SQL):
        return VectorSupport(available, installed, tuple(sizes))
    return VectorSupport()


def list_missing_privileges(client: PostgresClient) -> list[str]:
    """Return each required privilege that the role lacks, as `PRIVILEGE ON table`."""
    required = [
        (table, privilege)
        for table, privileges in REQUIRED_PRIVILEGES.items()
        for privilege in privileges
    ]
    missing = client.execute(
        "SELECT privilege, name FROM unnest(%s::text[], %s::text[]) AS needed(name, privilege)"
        " WHERE NOT has_table_privilege(name, privilege)",
        [list(column) for column in zip(*required, strict=True)],
    )
    return [f"{privilege} ON {table}" for privilege, table in missing]
