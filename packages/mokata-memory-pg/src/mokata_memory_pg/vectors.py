"""Vectors of a project's active items, with pgvector. Each carries its embedder's stamp."""

from array import array

from mokata.memory import Embedder, ItemFilter, SearchMatch, get_embedding_text
from mokata_memory_pg import rows
from mokata_memory_pg.connection import PostgresClient

_BATCH_SIZE = 100
_IS_CURRENT_SQL = """
item.project_id = vector.project_id AND item.id = vector.id AND item.revision = vector.revision
"""
_DROP_OUTDATED_SQL = f"""
DELETE FROM mokata_memory_embeddings vector WHERE project_id = %s
    AND (embedder != %s OR NOT EXISTS (SELECT FROM mokata_memory item WHERE {_IS_CURRENT_SQL}))
"""
_FIND_MISSING_SQL = f"""
SELECT id, revision, doc FROM mokata_memory item WHERE project_id = %s AND status = 'active'
    AND NOT EXISTS (SELECT FROM mokata_memory_embeddings vector WHERE {_IS_CURRENT_SQL})
"""
_INSERT_SQL = """
INSERT INTO mokata_memory_embeddings (project_id, id, revision, embedder, dimensions, embedding)
SELECT * FROM unnest(
    %b::text[], %b::text[], %b::bigint[], %b::text[], %b::integer[], %b::text[]::vector[]
)
ON CONFLICT DO NOTHING
"""
NEAREST_SQL = f"""
SELECT item.id, embedding::vector({{size}}) <=> %(query)s::vector({{size}}) AS distance
FROM mokata_memory_embeddings vector JOIN mokata_memory item ON {_IS_CURRENT_SQL}
WHERE dimensions = {{size}} AND embedder = %(stamp)s AND {{conditions}}
ORDER BY distance LIMIT %(limit)s
"""
# Without an iterative scan, the index returns a fixed number of all projects' vectors, which may
# exclude this project's. The default of 40 candidates misses many of the nearest in a large
# project. A vendor's version may end in a word, as 0.8.0.google-3 does.
_ITERATIVE_SCAN_SQL = """
SELECT set_config('hnsw.iterative_scan', 'strict_order', true),
    set_config('hnsw.ef_search', '200', true)
FROM pg_extension
WHERE extname = 'vector' AND (string_to_array(extversion, '.'))[1:2]::integer[] >= '{0,8}'
"""


def get_embedder_stamp(client: PostgresClient, project: str) -> str:
    """Return the stamp of the embedder that made the project's vectors, or ""."""
    query = "SELECT embedder FROM mokata_memory_embeddings WHERE project_id = %s LIMIT 1"
    records = client.execute(query, (project,)) if _has_table(client) else []
    return records[0][0] if records else ""


def has_missing_vectors(
    client: PostgresClient, project: str, embedder: Embedder, is_writable: str
) -> bool:
    """Whether a writable active item has no vector, or the vectors are another embedder's."""
    is_foreign = get_embedder_stamp(client, project) not in ("", embedder.stamp)
    return is_foreign or bool(
        client.execute(f"{_FIND_MISSING_SQL} AND {is_writable} LIMIT 1", (project,))
    )


def embed_items(client: PostgresClient, project: str, embedder: Embedder, is_writable: str) -> None:
    """Embed the rows that meet the SQL condition `is_writable`, in small, resumable commits."""
    client.execute(_DROP_OUTDATED_SQL, (project, embedder.stamp))
    records = client.execute(f"{_FIND_MISSING_SQL} AND {is_writable}", (project,))
    missing = [
        (revision, item) for _, revision, doc in records if (item := rows.parse_item_document(doc))
    ]
    for start in range(0, len(missing), _BATCH_SIZE):
        batch = missing[start : start + _BATCH_SIZE]
        encoded = embedder.encode([get_embedding_text(item) for _, item in batch])
        vector_rows = [
            (
                project,
                item.id,
                revision,
                embedder.stamp,
                embedder.dimensions,
                _format_vector_literal(vector),
            )
            for (revision, item), vector in zip(batch, encoded, strict=True)
        ]
        client.execute_many(_INSERT_SQL, vector_rows)


def find_nearest_items(
    client: PostgresClient,
    project: str,
    embedder: Embedder,
    query: str,
    selection: ItemFilter,
    limit: int,
) -> list[SearchMatch]:
    """Return the `limit` items nearest to `query`, or none if another embedder made the vectors."""
    condition, values = rows.build_selection_condition(project, selection)
    values |= {
        "query": _format_vector_literal(embedder.encode([query])[0]),
        "stamp": embedder.stamp,
    }
    with client.transaction():
        if get_embedder_stamp(client, project) != embedder.stamp:
            return []
        client.execute(_ITERATIVE_SCAN_SQL)
        statement = NEAREST_SQL.format(size=embedder.dimensions, conditions=condition)
        records = client.execute(statement, {**values, "limit": limit})
    # A text without words has no direction, and its distance is not a number.
    return [SearchMatch(item_id, 1 - distance) for item_id, distance in records if distance <= 2]


def delete_vectors(client: PostgresClient, project: str) -> None:
    """Delete the project's vectors, if the table exists."""
    if _has_table(client):
        client.execute("DELETE FROM mokata_memory_embeddings WHERE project_id = %s", (project,))


def _has_table(client: PostgresClient) -> bool:
    return bool(client.execute("SELECT to_regclass('mokata_memory_embeddings')")[0][0])


def _format_vector_literal(vector: bytes) -> str:
    return f"[{','.join(f'{number:.9g}' for number in array('f', vector))}]"
