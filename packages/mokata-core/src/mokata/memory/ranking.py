"""Lexical ranking in SQLite: BM25, and for a conversation also the turns adjacent to a match."""

import json
import re
from itertools import combinations
lazy from collections.abc import Callable, Collection, Sequence
lazy from typing import Any

from mokata.memory.backend import SearchMatch
from mokata.memory.item import EPISODIC, MemoryItem
from mokata.memory.tokenizer import (
    expand_synonyms,
    extract_query_terms,
    get_stem_prefix,
    tokenize_text,
)

type QueryRunner = Callable[[str, Sequence[object]], list[Any]]
type SqlConditions = tuple[str, list[object]]

_SUBJECT_WEIGHT = 2
_COMMON_ITEM_COUNT = 250
"""A word that occurs in this many items does not by itself make them candidates."""
_MAX_COMMON_TERM_COUNT = 4
_MIN_SEED_TURN_COUNT = 60
_NEIGHBOR_WEIGHTS = "(0, 1), (1, 0.5), (-1, 0.35), (2, 0.3), (-2, 0.25), (3, 0.12), (-3, 0.12)"
"""(offset, weight) of a match's score for adjacent turns. An answer follows its question."""
_NAMED_SPEAKER_WEIGHT = 2
_FULL_WEIGHT_WORD_COUNT = 16


def rank_facts(
    run_query: QueryRunner, query: str, conditions: SqlConditions, limit: int
) -> list[SearchMatch]:
    """Return the `limit` facts that best match `query`, by BM25."""
    search = _FullTextSearch(run_query, "fact_words", extract_query_terms(query), conditions, limit)
    return search.build_matches(run_query(search.sql, search.values) if search.expression else [])


def rank_turns(
    run_query: QueryRunner, query: str, conditions: SqlConditions, limit: int
) -> list[SearchMatch]:
    """Return the `limit` turns that best match `query`, with weight from adjacent turns."""
    search = _FullTextSearch(
        run_query,
        "turn_words",
        extract_query_terms(query),
        conditions,
        max(limit, _MIN_SEED_TURN_COUNT),
    )
    scores = run_query(search.sql, search.values) if search.expression else []
    turn_scores = {item_id: score for _, item_id, score in scores}
    return (
        search.build_matches(score_adjacent_turns(run_query, turn_scores, query, conditions, limit))
        if turn_scores
        else []
    )


def score_adjacent_turns(
    run_query: QueryRunner,
    turn_scores: dict[str, float],
    query: str,
    conditions: SqlConditions,
    limit: int,
) -> list[Any]:
    """Spread `turn_scores` to adjacent turns, and return (seq, id, score) rows."""
    where_clause, values = conditions
    sql = f"""
        WITH weights (step, weight) AS (VALUES {_NEIGHBOR_WEIGHTS}),
        seeds AS (
            SELECT topic AS session, position AS seed_position, scores.value AS score
            FROM json_each(?) AS scores CROSS JOIN items ON items.id = scores.key
        )
        SELECT seq, id, sum(score * weight) * substance
            * CASE WHEN speaker IN (SELECT value FROM json_each(?))
                THEN {_NAMED_SPEAKER_WEIGHT} ELSE 1 END AS total
        FROM seeds CROSS JOIN weights CROSS JOIN items INDEXED BY by_topic
        WHERE topic = session AND position = seed_position + step AND {where_clause}
        GROUP BY seq ORDER BY total DESC, seq DESC LIMIT ?
    """
    return run_query(
        sql, [json.dumps(turn_scores), json.dumps(extract_query_terms(query)), *values, limit]
    )


def get_speaker(item: MemoryItem) -> str:
    """Return the speaker of a turn: its custom role, or else the `Name:` that starts it."""
    if item.mtype is not EPISODIC:
        return ""
    prefix = re.match(r"(?:[\[(][^\])]{0,60}[\])]\s*)?(\w[\w .]{0,30}):\s", item.value)
    role = "" if item.speaker in ("user", "assistant") else item.speaker
    return "".join(tokenize_text(role or (prefix[1] if prefix else ""))[:1])


def remove_speaker_names(text: str, speakers: Collection[str]) -> str:
    """Remove `speakers` from `text`. They recur in every turn, and would dominate its vector."""
    return re.sub(
        r"(\w+)(?:['\u2019]s)?:?", lambda m: "" if m[1].lower() in speakers else m[0], text
    )


def compute_length_weight(word_count: int) -> float:
    """Return a weight that offsets BM25's bias to short texts such as "Sounds good!"."""
    return float(min(1, (word_count + 1) / _FULL_WEIGHT_WORD_COUNT) ** 0.25)


class _FullTextSearch:
    """The SQL query for the best matches in one FTS5 table."""

    def __init__(
        self,
        run_query: QueryRunner,
        table: str,
        query_terms: list[str],
        conditions: SqlConditions,
        limit: int,
    ) -> None:
        self._run_query, self._table = run_query, table
        phrases = (
            f'"{prefix}"*' if (prefix := get_stem_prefix(t)) else f'"{t}"'
            for t in expand_synonyms(query_terms)
        )
        seqs_by_phrase = {phrase: self._find_newest_seqs(phrase) for phrase in phrases}
        rare = [
            phrase for phrase, seqs in seqs_by_phrase.items() if 0 < len(seqs) < _COMMON_ITEM_COUNT
        ]
        # The older its newest matching rows are, the rarer a word is.
        common = [
            phrase for phrase, seqs in seqs_by_phrase.items() if len(seqs) == _COMMON_ITEM_COUNT
        ]
        common.sort(key=lambda phrase: seqs_by_phrase[phrase][-1])
        common = common[:_MAX_COMMON_TERM_COUNT]
        self.expression = " OR ".join(rare + common)
        where_clause, values = conditions
        self.values: list[object] = [self.expression, *values, limit]
        rowid_filter = ""
        if common:
            rowid_filter = f"AND +{table}.rowid IN (SELECT value FROM json_each(?))"
            self.values.insert(1, json.dumps(self._select_candidates(seqs_by_phrase, rare, common)))
        self.sql = f"""
            SELECT seq, id, -bm25({table}, {_SUBJECT_WEIGHT}, 1) AS score
            FROM {table} CROSS JOIN items ON seq = {table}.rowid
            WHERE {table} MATCH ? {rowid_filter} AND {where_clause}
            ORDER BY score DESC, seq DESC LIMIT ?
        """

    def build_matches(self, rows: list[Any]) -> list[SearchMatch]:
        """Convert (seq, id, score) `rows` to matches that list the matched words."""
        table = self._table
        highlights = " || ' ' || ".join(
            f"highlight({table}, {column}, '<', '>')" for column in (0, 1)
        )
        rowid_filter = "rowid IN (SELECT value FROM json_each(?))"
        sql = f"SELECT rowid, {highlights} FROM {table} WHERE {table} MATCH ? AND {rowid_filter}"
        seqs = json.dumps([seq for seq, _, _ in rows])
        highlighted = dict(self._run_query(sql, [self.expression, seqs])) if rows else {}
        return [
            SearchMatch(item_id, score, _extract_highlighted_words(highlighted.get(seq, "")))
            for seq, item_id, score in rows
        ]

    def _select_candidates(
        self, seqs_by_phrase: dict[str, list[int]], rare: list[str], common: list[str]
    ) -> list[int]:
        """Return the rows with a rare word or several common ones.

        Scoring costs far more than matching, so only these are scored, however large the store is.
        """
        seqs = {seq for phrase in rare for seq in seqs_by_phrase[phrase]}
        for size in range(len(common), 0, -1):
            groups = (f"({' AND '.join(group)})" for group in combinations(common, size))
            matches = self._find_newest_seqs(" OR ".join(groups))
            seqs.update(matches)
            if len(matches) == _COMMON_ITEM_COUNT:
                break
        return list(seqs)

    def _find_newest_seqs(self, expression: str) -> list[int]:
        table = self._table
        sql = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [seq for (seq,) in self._run_query(sql, [expression, _COMMON_ITEM_COUNT])]


def _extract_highlighted_words(text: str) -> tuple[str, ...]:
    spans = (part.partition(">")[0] for part in text.split("<")[1:])
    return tuple(dict.fromkeys(word for span in spans for word in span.split()))
