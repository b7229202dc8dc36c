"""The protocols that a memory database implements, and their value types."""

lazy from collections.abc import Sequence

from mokata.memory.item import ItemStatus, MemoryItem, MemoryType
from mokata.records import Record
lazy from mokata.memory.tokenizer import split_identifiers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol
else:
    Protocol = object  # importing `typing` would cost the hook several milliseconds


class ItemFilter(Record):
    """A filter on memory items. An empty tuple matches every value."""

    statuses: tuple[ItemStatus, ...] = (ItemStatus.ACTIVE,)
    mtypes: tuple[MemoryType, ...] = ()
    kinds: tuple[str, ...] = ()
    subject: str | None = None
    """Compared after `normalize_subject`."""
    ids: tuple[str, ...] = ()
    id_prefix: str = ""
    live_at: str = ""
    """A timestamp. Items that expired before it are excluded."""
    briefing_only: bool = False
    """Match only what every briefing considers: rules, pinned items and items with `due_at`."""

    @classmethod
    def from_type(cls, mtype: MemoryType | None) -> ItemFilter:
        """Return a filter for the active items of `mtype`, or of every type if it is None."""
        return cls(mtypes=(mtype,) if mtype else ())


ALL_ITEMS = ItemFilter(statuses=())


class MemoryBatch(Record, keys={"erased_ids": "erased"}):
    """Writes that are applied atomically and idempotently."""

    id: str
    at: str
    items: tuple[MemoryItem, ...] = ()
    """Each replaces the item with its id, in order. An active one that is not episodic also
    supersedes whichever other is active in its slot."""
    erased_ids: tuple[str, ...] = ()
    """The ids of items to delete, without keeping them as history."""


class SearchMatch(Record):
    id: str
    score: float
    """Higher is better. Scores are comparable only within one result list."""
    words: tuple[str, ...] = ()
    """The words that matched. Empty for a turn that scored only through adjacent turns."""


class Embedder(Protocol):
    stamp: str
    """Names the model. Vectors with different stamps are never compared."""
    dimensions: int
    weight: float
    """The weight of the cosine similarity in a hybrid score."""
    min_cosine: float
    """The cosine similarity below which two texts are unrelated."""

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """Return a unit vector of 32-bit floats for each text."""

    def find_nearest(self, query: bytes, vectors: bytes, limit: int) -> list[tuple[int, float]]:
        """Return the index and cosine of the `limit` nearest of the concatenated `vectors`."""


class MemoryBackend(Protocol):
    def write(self, batch: MemoryBatch) -> None: ...

    def select(self, item_filter: ItemFilter, newest: int | None = None) -> list[MemoryItem]:
        """Return matching items in insertion order, or only the last `newest` of them."""

    def count(self, item_filter: ItemFilter) -> int: ...

    def search(self, query: str, item_filter: ItemFilter, limit: int) -> list[SearchMatch]:
        """Return active items that share words with the plain-text `query`, best first.

        The filter's `mtypes` is either the episodic type alone, or fact types.
        """

    def close(self) -> None: ...


class VectorBackend(MemoryBackend, Protocol):
    def get_embedder_stamp(self) -> str:
        """Return the stamp of the embedder of the stored vectors, or "" if there are none."""

    def embed(self, embedder: Embedder) -> None:
        """Store a vector for each active item, after deleting those of any other embedder."""

    def find_nearest(
        self, embedder: Embedder, query: str, item_filter: ItemFilter, limit: int
    ) -> list[SearchMatch]:
        """Return active items by cosine, best first, or [] if the stored stamp differs."""


def get_embedding_text(item: MemoryItem) -> str:
    """Return the text from which the vector of `item` is computed."""
    if item.mtype is MemoryType.EPISODIC:
        return item.value
    return split_identifiers(f"{item.subject}: {item.value}")
