"""Embedders that convert text to vectors: a model2vec model, or a word-hashing baseline."""

import heapq
import math
import os
import zlib
from array import array
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

lazy import numpy
lazy from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
lazy from model2vec import StaticModel

from mokata.errors import InvalidInputError, MokataError
from mokata.memory.backend import Embedder
from mokata.memory.tokenizer import tokenize_text
lazy from mokata.installation import find_installation

HASHING_EMBEDDER = "hashing"
MODEL2VEC_EMBEDDER = "model2vec"
DEFAULT_EMBEDDING_MODEL = "minishlab/potion-base-8M"
_MODEL_FILES = ["config.json", "model.safetensors", "tokenizer.json"]
# httpcore2 passes its timeout to poll(), which overflows above 2**31 - 1 milliseconds.
_MAX_TIMEOUT_SECONDS = 24 * 60 * 60


class HashingEmbedder:
    """Needs no package. It measures the overlap of words, not meaning."""

    stamp = "hashing:1"
    dimensions = 256
    weight = 0.1
    # Two words may share a bucket, so the cosine only reorders lexical matches.
    min_cosine = 1.0

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """Return a unit vector of hashed words for each text."""
        return [self._hash_words(text).tobytes() for text in texts]

    def find_nearest(self, query: bytes, vectors: bytes, limit: int) -> list[tuple[int, float]]:
        """Return the index and cosine of the `limit` nearest of the concatenated `vectors`."""
        table = memoryview(vectors).cast("f")
        cosines = [0.0] * (len(table) // self.dimensions)
        for bucket, weight in enumerate(array("f", query)):
            if weight:
                column = table[bucket :: self.dimensions].tolist()
                cosines = [sum_ + weight * part for sum_, part in zip(cosines, column, strict=True)]
        best = heapq.nlargest(limit, range(len(cosines)), key=cosines.__getitem__)
        return [(index, cosines[index]) for index in best]

    def _hash_words(self, text: str) -> array[float]:
        buckets = {zlib.crc32(word[:6].encode()) % self.dimensions for word in tokenize_text(text)}
        vector = array("f", bytes(4 * self.dimensions))
        for bucket in buckets:
            vector[bucket] = 1 / math.sqrt(len(buckets))
        return vector


class ModelEmbedder:
    """Embeds text with a model2vec model."""

    weight = 0.35
    min_cosine = 0.3

    def __init__(self, name: str, directory: str) -> None:
        try:
            self._model = StaticModel.from_pretrained(directory)
        except Exception as error:  # tokenizers raises the base class for a corrupt file.
            fix = "Name a model2vec model in `settings.memory.embedder`."
            raise MokataError(f"The model {name} cannot be loaded: {error}.", fix) from None
        self.dimensions = int(self._model.dim)
        # The stamp includes the weights, as another model may reuse the name or directory.
        weights = zlib.crc32(self._model.embedding[::64].tobytes())
        self.stamp = (
            f"{MODEL2VEC_EMBEDDER}:{os.path.basename(name)}:{self.dimensions}:{weights:08x}"
        )

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """Return a unit vector of 32-bit floats for each text."""
        vectors = self._model.encode(list(texts)).astype("float32")
        lengths = numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
        return [vector.tobytes() for vector in vectors / lengths]

    def find_nearest(self, query: bytes, vectors: bytes, limit: int) -> list[tuple[int, float]]:
        """Return the index and cosine of the `limit` nearest of the concatenated `vectors`."""
        table = numpy.frombuffer(vectors, "float32").reshape(-1, self.dimensions)
        cosines = table @ numpy.frombuffer(query, "float32")
        return [(int(index), float(cosines[index])) for index in numpy.argsort(-cosines)[:limit]]


def load_embedder(setting: str, root: str, *, may_download: bool = False) -> Embedder:
    """Load the embedder that `setting` names. A model may be a directory under `root`."""
    if setting == HASHING_EMBEDDER:
        return HashingEmbedder()
    name = parse_model_name(setting)
    directory = find_model_directory(name, root) or (may_download and _download_model(name))
    if not directory:
        fix = "`mokata memory reembed` asks before it downloads it."
        raise MokataError(f"The model {name} is not on this machine.", fix)
    return _load_model(name, directory)


def parse_model_name(setting: str) -> str:
    """Return the model name in a `model2vec[:name]` setting."""
    family, _, name = setting.partition(":")
    if family != MODEL2VEC_EMBEDDER:
        custom_model = f"{MODEL2VEC_EMBEDDER}:<model or directory>"
        fix = f"Use `{HASHING_EMBEDDER}`, `{MODEL2VEC_EMBEDDER}`, or `{custom_model}`."
        raise InvalidInputError(f"`settings.memory.embedder` cannot be {setting!r}.", fix)
    return name or DEFAULT_EMBEDDING_MODEL


def find_model_directory(name: str, root: str) -> str | None:
    """Return the local directory of the model `name`, if any, without downloading it."""
    if find_spec(MODEL2VEC_EMBEDDER) is None:
        fix = find_installation().format_install_hint("embeddings")
        raise MokataError("model2vec is not installed.", fix)
    if os.path.isdir(directory := os.path.join(root, os.path.expanduser(name))):
        return directory
    try:
        files = [try_to_load_from_cache(name, file) for file in _MODEL_FILES]
    except ValueError:
        raise InvalidInputError(
            f"There is no directory {name}.", "Correct the model's name."
        ) from None
    return os.path.dirname(str(files[0])) if all(isinstance(f, str) for f in files) else None


def _download_model(name: str) -> str:
    # The constants hold the environment variables of the same names, and override any argument.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    try:
        return str(snapshot_download(name, allow_patterns=_MODEL_FILES))
    except Exception as error:  # The hub client, httpx2 and hf-xet share no narrower base class.
        fix = f"Try again, or set `settings.memory.embedder` to `{MODEL2VEC_EMBEDDER}:<directory>`."
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise MokataError(f"The model {name} could not be downloaded: {reason}", fix) from None


_load_model = cache(ModelEmbedder)
