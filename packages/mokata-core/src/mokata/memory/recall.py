"""Find the few items that are relevant to a query, each with the reason for its match."""

from itertools import islice

from mokata.clock import get_timestamp
from mokata.errors import MokataError
from mokata.memory.anchors import AnchorResolver
from mokata.memory.backend import Embedder, ItemFilter, MemoryBatch, SearchMatch
from mokata.memory.item import EPISODIC, FACT_TYPES, MemoryItem, MemoryType
from mokata.memory.local import LocalMemory
from mokata.memory.relevance import extract_prompt_terms, is_relevant
from mokata.memory.sqlite import SQLiteBackend
from mokata.memory.tokenizer import extract_query_terms
from mokata.records import Record
lazy from mokata.memory.embedders import load_embedder

_FUSION_CANDIDATE_COUNT = 50
"""The number of results of each ranking that a hybrid search considers."""
_TURN_DISCOUNT = 0.7
"""An approved fact outranks a conversation turn that matches equally well."""


class RecallHit(Record):
    item: MemoryItem
    score: float
    words: tuple[str, ...] = ()
    """The words of the item that the query matched."""
    cosine: float | None = None
    """The cosine similarity to the query, if it exceeds the embedder's `min_cosine`."""
    stale: str = ""
    """The reason why the item is stale, or ""."""

    @property
    def subject(self) -> str:
        return self.item.subject

    @property
    def value(self) -> str:
        return self.item.value

    @property
    def why(self) -> str:
        reasons = ["matched " + ", ".join(f'"{w}"' for w in self.words[:4])] if self.words else []
        if self.cosine is not None:
            reasons.append(f"near in meaning ({self.cosine:.2f})")
        return f"[{self.item.group}] {'; '.join(reasons) or 'beside a turn that matched'}"

    def line(self) -> str:
        """Format the item, the reason for the match and any stale reason on one line."""
        stale = f"  STALE: {self.stale}" if self.stale else ""
        return f"- {self.item}  ↳ {self.why}{stale}"


def recall_items(
    memory: LocalMemory,
    query: str,
    limit: int = 5,
    item_filter: ItemFilter = ItemFilter(),  # noqa: B008
    embedder: Embedder | None = None,
) -> list[RecallHit]:
    """Return the best unexpired matches, mark the stale ones, and record the recall."""
    return _record_recall(memory, _rank_hits(memory, query, limit, item_filter, embedder)[:limit])


def recall_for_prompt(memory: LocalMemory, prompt: str, limit: int = 5) -> list[RecallHit]:
    """Return the hits to add to `prompt`, often none. It is lexical, and loads no model."""
    query_terms = extract_prompt_terms(prompt)
    ranked = _rank_hits(memory, " ".join(query_terms), 2 * limit, ItemFilter(), None)
    hits = [hit for hit in ranked if is_relevant(hit.item, hit.words, len(query_terms))]
    top_hits = [hit for hit in hits if hit.score >= 0.3 * hits[0].score]
    resolver = AnchorResolver(memory.project)
    current = (hit for hit in top_hits if not resolver.find_stale_reason(hit.item))
    selected = list(islice(current, max(limit, 0)))
    if selected:
        memory.backend.record_recall(hit.item.id for hit in selected)
    return selected


def recall_subject(
    memory: LocalMemory, subject: str, mtype: MemoryType | None = None
) -> list[RecallHit]:
    """Return the current values of `subject` as hits, and record the recall."""
    return _record_recall(
        memory, [RecallHit(item, 1.0) for item in memory.select_current_values(subject, mtype)]
    )


def load_configured_embedder(memory: LocalMemory) -> Embedder | None:
    """Return the project's embedder, or None if it is unusable. `doctor` reports the cause."""
    setting = memory.manifest.get_setting("memory.embedder")
    if not setting:
        return None
    try:
        return load_embedder(setting, memory.project.root)
    except MokataError:
        return None


def _rank_hits(
    memory: LocalMemory, query: str, limit: int, item_filter: ItemFilter, embedder: Embedder | None
) -> list[RecallHit]:
    if limit < 1 or not query.strip():
        return []
    item_filter, hits = item_filter.replace(live_at=get_timestamp()), list[RecallHit]()
    for family, weight in ((FACT_TYPES, 1), ((EPISODIC,), _TURN_DISCOUNT)):
        types = tuple(
            t for t in family if t in memory.types and t in (item_filter.mtypes or family)
        )
        if types:
            matches = _search_backend(
                memory.backend, query, limit, item_filter.replace(mtypes=types), embedder
            )
            hits += (hit.replace(score=hit.score * weight) for hit in matches)
    if rules := memory.select_checked_rules(item_filter):
        # They are files, and differ from branch to branch, so the store does not index them.
        scratch = SQLiteBackend(":memory:")
        scratch.write(MemoryBatch("", "", tuple(rules)))
        hits += _search_backend(scratch, query, limit, ItemFilter(), None)
        scratch.close()
    return sorted(hits, key=lambda hit: -hit.score)


def _search_backend(
    backend: SQLiteBackend,
    query: str,
    limit: int,
    item_filter: ItemFilter,
    embedder: Embedder | None,
) -> list[RecallHit]:
    if embedder and backend.get_embedder_stamp() in ("", embedder.stamp):
        matches = backend.search(query, item_filter, max(limit, _FUSION_CANDIDATE_COUNT))
        scores, cosines = _score_hybrid(
            backend, embedder, query, max(limit, _FUSION_CANDIDATE_COUNT), item_filter, matches
        )
    else:
        matches = backend.search(query, item_filter, limit)
        scores, cosines = _normalize_scores(matches, query), {}
    best_ids = sorted(scores, key=lambda item_id: -scores[item_id])[: 2 * limit]
    items = (
        {item.id: item for item in backend.select(item_filter.replace(ids=tuple(best_ids)))}
        if best_ids
        else {}
    )
    words_by_id = {match.id: match.words for match in matches}
    return [
        RecallHit(items[i], scores[i], words_by_id.get(i, ()), cosines.get(i))
        for i in best_ids
        if i in items
    ]


def _score_hybrid(
    backend: SQLiteBackend,
    embedder: Embedder,
    query: str,
    limit: int,
    item_filter: ItemFilter,
    matches: list[SearchMatch],
) -> tuple[dict[str, float], dict[str, float]]:
    """Return by id the fused lexical and semantic scores, and cosines above `min_cosine`."""
    backend.embed(embedder)
    scores = _normalize_scores(matches, query)
    neighbors = backend.find_nearest(embedder, query, item_filter, limit)
    cosines = {match.id: match.score for match in neighbors if match.score > embedder.min_cosine}
    margins = _compute_margins(neighbors)
    if item_filter.mtypes == (EPISODIC,) and (cosines or scores):
        margins = backend.rank_with_adjacent_turns(margins, query, item_filter, limit)
    else:
        margins = [match for match in margins if match.id in cosines or match.id in scores]
    return _fuse_rankings(scores, margins, embedder.weight), cosines


def _normalize_scores(matches: list[SearchMatch], query: str) -> dict[str, float]:
    """Scale scores to 0..1. The top score grows with the fraction of `query` that matched."""
    if not matches:
        return {}
    coverage = min(1, max(len(match.words) for match in matches) / len(extract_query_terms(query)))
    return {match.id: coverage**0.5 * match.score / matches[0].score for match in matches}


def _compute_margins(nearest: list[SearchMatch]) -> list[SearchMatch]:
    """Cosines cluster, so score each match by its margin over the last candidate."""
    baseline = nearest[-1].score if len(nearest) >= _FUSION_CANDIDATE_COUNT else 0
    return [
        match.replace(score=match.score - baseline) for match in nearest if match.score > baseline
    ]


def _fuse_rankings(
    scores: dict[str, float], margins: list[SearchMatch], weight: float
) -> dict[str, float]:
    fused = {item_id: (1 - weight) * score for item_id, score in scores.items()}
    for margin in margins:
        fused[margin.id] = fused.get(margin.id, 0) + weight * margin.score / margins[0].score
    return fused


def _record_recall(memory: LocalMemory, hits: list[RecallHit]) -> list[RecallHit]:
    if hits:
        memory.backend.record_recall(hit.item.id for hit in hits)
    return mark_stale_hits(memory, hits)


def mark_stale_hits(memory: LocalMemory, hits: list[RecallHit]) -> list[RecallHit]:
    """Return `hits` with the `stale` reason of each filled in."""
    resolver = AnchorResolver(memory.project)
    return [hit.replace(stale=resolver.find_stale_reason(hit.item)) for hit in hits]
