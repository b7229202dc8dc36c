"""Report which engines rank a recall, and rebuild the vectors."""

from mokata.errors import InvalidInputError, MokataError
from mokata.govern.change import Change, Request
from mokata.memory.backend import ItemFilter
from mokata.memory.embedders import (
    HASHING_EMBEDDER,
    find_model_directory,
    load_embedder,
    parse_model_name,
)
from mokata.memory.local import LocalMemory
from mokata.project import Project
from mokata.sessions.caller import Caller
from mokata.text import format_count

LEXICAL_ENGINE = "fts5 (SQLite FTS5 and BM25, ranked in the database)"


def get_semantic_status(memory: LocalMemory) -> tuple[str, str]:
    """Return the status of semantic ranking, and the fix if the embedder is unusable."""
    setting = memory.manifest.get_setting("memory.embedder")
    if not setting:
        return "off (no embedder is set, so ranking is by words alone)", ""
    try:
        embedder = load_embedder(setting, memory.project.root)
    except MokataError as error:
        return f"off ({error.cause.rstrip('.')})", error.fix
    if memory.backend.get_embedder_stamp() not in ("", embedder.stamp):
        return "off (the stored vectors are another embedder's)", "Run `mokata memory reembed`."
    if setting == HASHING_EMBEDDER:
        return "hashing (the floor: overlap of hashed words, not meaning)", ""
    return f"model2vec:{parse_model_name(setting)}", ""


class ReembedMemory(Request):
    """Recompute the vectors. This is the only operation that downloads a model."""

    tool = "memory_reembed"

    def plan(self, project: Project, caller: Caller) -> Change:
        with LocalMemory(project) as memory:
            setting = memory.manifest.get_setting("memory.embedder")
            count = format_count(memory.backend.count(ItemFilter()), "item")
        if not setting:
            fix = "Run `mokata config set settings.memory.embedder model2vec` first."
            raise InvalidInputError("No embedder is set.", fix)
        preview = f"Compute the vectors of {count} with {setting}, in place of any others."
        if (
            setting != HASHING_EMBEDDER
            and find_model_directory(name := parse_model_name(setting), project.root) is None
        ):
            preview += f"\nThis first DOWNLOADS the model {name} from the Hugging Face Hub."

        def embed() -> None:
            embedder = load_embedder(setting, project.root, may_download=True)
            with LocalMemory(project) as memory:
                memory.backend.embed(embedder)

        # It runs as `send`, because a download must not hold the lock that hooks wait for.
        return Change(
            "memory", f"embed {count} with {setting}", preview, lambda _: None, send=embed
        )
