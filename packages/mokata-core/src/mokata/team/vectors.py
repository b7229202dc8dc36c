"""Keeping the team's vectors up to date, for a project whose memory is on pgvector."""

from mokata.config.manifest import Manifest
from mokata.memory.backend import Embedder
from mokata.memory.embedders import HASHING_EMBEDDER, load_embedder
from mokata.project import Project
from mokata.team.connection import connect_team_database, is_pgvector_enabled
from mokata.team.identity import get_project_id


def load_team_embedder(project: Project) -> Embedder:
    """Load the embedder that the project uses for pgvector."""
    manifest = Manifest.read(project)
    tool_setting = manifest.get_optional(
        str, "tools", "pgvector", "config", "embedder", default="auto"
    )
    setting = manifest.get_setting("memory.embedder") if tool_setting == "auto" else tool_setting
    return load_embedder(setting or HASHING_EMBEDDER, project.root)


def embed_new_items(project: Project) -> None:
    """Embed items without a vector. Only `memory migrate` replaces another embedder's vectors."""
    if not is_pgvector_enabled(project):
        return
    embedder = load_team_embedder(project)
    with connect_team_database(project) as database:
        shared = database.open_memory(get_project_id(project))
        has_index = database.get_vector_support().indexed_dimensions
        if has_index and shared.get_embedder_stamp() in ("", embedder.stamp):
            shared.embed(embedder)
