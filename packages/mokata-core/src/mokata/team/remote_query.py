"""Direct queries on the team's database, for projects that have no local replica.

`project_filter` is a project's id, or None for all projects.
"""

from mokata.clock import get_timestamp
from mokata.config.manifest import Manifest
from mokata.memory import access
from mokata.memory.backend import Embedder, ItemFilter
from mokata.memory.item import FACT_TYPES, MemoryItem
from mokata.project import Project
from mokata.sessions.caller import Caller, Interface
from mokata.team.connection import connect_team_database, is_pgvector_enabled
from mokata.team.database import TeamMemory
from mokata.team.identity import get_project_id
from mokata.team.vectors import load_team_embedder


def count_items_by_project(project: Project | None) -> dict[str, int]:
    """Return the number of active items by project id."""
    with connect_team_database(project) as database:
        return database.count_active_items()


def fetch_shared_items(
    project: Project | None, project_filter: str | None, selection: ItemFilter
) -> dict[str, list[MemoryItem]]:
    """Return the visible items that match `selection`, by project id."""
    with connect_team_database(project) as database:
        owners = [project_filter] if project_filter else database.count_active_items()
        items_by_project = {
            owner: database.open_memory(owner).select(selection) for owner in owners
        }
    return {
        owner: _filter_visible_items(project, owner, items)
        for owner, items in items_by_project.items()
    }


def search_shared_memory(
    project: Project | None, project_filter: str | None, query: str, limit: int
) -> list[tuple[str, MemoryItem]]:
    """Return the `limit` best matching facts for `query`, each with its project id."""
    embedder = load_team_embedder(project) if project and is_pgvector_enabled(project) else None
    scored = []
    with connect_team_database(project) as database:
        for owner in [project_filter] if project_filter else database.count_active_items():
            shared = database.open_memory(owner)
            scores = _score_items(shared, embedder, query, limit)
            items = shared.select(ItemFilter(ids=tuple(scores))) if scores else []
            scored += [
                (scores[item.id], owner, item)
                for item in _filter_visible_items(project, owner, items)
            ]
    scored.sort(key=lambda row: row[0], reverse=True)
    return [(owner, item) for _, owner, item in scored[:limit]]


def _score_items(
    shared: TeamMemory, embedder: Embedder | None, query: str, limit: int
) -> dict[str, float]:
    selection = ItemFilter(mtypes=FACT_TYPES, live_at=get_timestamp())
    scores = {match.id: match.score for match in shared.search(query, selection, limit)}
    if embedder:
        best_score = max(scores.values(), default=1)
        for match in shared.find_nearest(embedder, query, selection, limit):
            if match.id in scores or match.score >= embedder.min_cosine:
                scores[match.id] = (
                    scores.get(match.id, 0) + best_score * embedder.weight * match.score
                )
    return scores


def _filter_visible_items(
    project: Project | None, owner: str, items: list[MemoryItem]
) -> list[MemoryItem]:
    """Grants are in a project's own manifest, so only this project's are known."""
    if project is None or not items or owner != get_project_id(project):
        return items
    allowed = access.find_viewable_ids(
        Manifest.read(project), Caller.detect(project, Interface.CLI).actor, items
    )
    return [item for item in items if item.id in allowed]
