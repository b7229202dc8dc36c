"""The default embedding model, downloaded once into a cache that the tests share."""

from importlib.util import find_spec
from pathlib import Path

from mokata.errors import MokataError
from mokata.memory.embedders import (
    DEFAULT_EMBEDDING_MODEL,
    MODEL2VEC_EMBEDDER,
    find_model_directory,
    load_embedder,
)
from support import require_dependency

HUB_CACHE = str(Path(__file__).parents[2] / ".cache" / "huggingface")


def use_default_model(monkeypatch):
    """Make the model available to this process and its children, and return its directory."""
    require_dependency(find_spec(MODEL2VEC_EMBEDDER), MODEL2VEC_EMBEDDER)
    monkeypatch.setenv("HF_HUB_CACHE", HUB_CACHE)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", HUB_CACHE)
    try:
        load_embedder(MODEL2VEC_EMBEDDER, HUB_CACHE, may_download=True)
    except MokataError as error:
        require_dependency(False, f"{DEFAULT_EMBEDDING_MODEL} ({error.cause})")
    return find_model_directory(DEFAULT_EMBEDDING_MODEL, HUB_CACHE)
