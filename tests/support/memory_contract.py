"""Contract tests for memory backends. A test class inherits them and supplies `backend`."""

import os

import pytest

from mokata.clock import get_timestamp
from mokata.memory.backend import ALL_ITEMS, ItemFilter, MemoryBatch
from mokata.memory.embedders import HashingEmbedder
from mokata.memory.item import DECISION, EPISODIC, FACT_TYPES, ItemStatus, MemoryItem

FACTS = ItemFilter(mtypes=FACT_TYPES)
make_item = MemoryItem.create


def write_items(backend, *items, erased=()):
    batch = MemoryBatch(os.urandom(16).hex(), get_timestamp(), items, erased)
    backend.write(batch)
    return batch


def get_subjects(backend, matches):
    return [backend.select(ItemFilter(ids=(match.id,)))[0].subject for match in matches]


def search_subjects(backend, query, selection=FACTS):
    return get_subjects(backend, backend.search(query, selection, 10))


class BackendContract:
    def test_a_new_store_is_empty(self, backend):
        assert (backend.select(ALL_ITEMS), backend.count(ALL_ITEMS)) == ([], 0)
        assert backend.search("anything", FACTS, 5) == []

    def test_an_item_round_trips_with_every_field(self, backend):
        item = make_item(
            'café\'s "menu"',
            "naïve 🎉\n%s ; -- $1",
            kind="context",
            about_code=["a.py::b"],
            expires_at="2999-01-01T00:00:00.000000+00:00",
            extra={"theirs": {"deep": [1]}},
        )
        write_items(backend, item)
        assert backend.select(ItemFilter()) == [item]

    def test_a_new_value_supersedes_the_one_in_its_slot_and_no_other(self, backend):
        others = (make_item("db", "a", DECISION), make_item("db", "b", scope_level="project"))
        write_items(backend, make_item("db", "old"), *others)
        batch = write_items(backend, make_item("DB ", "new"))

        assert [item.value for item in backend.select(ItemFilter())] == ["a", "b", "new"]
        [old] = backend.select(ItemFilter(statuses=(ItemStatus.SUPERSEDED,)))
        assert (old.value, old.valid_to) == ("old", batch.at)

    def test_turns_of_one_session_do_not_supersede_each_other(self, backend):
        write_items(backend, *(make_item("s1", text, EPISODIC) for text in ("one", "two", "one")))
        assert backend.count(ItemFilter(subject="s1")) == 3

    def test_a_batch_that_is_sent_again_changes_nothing(self, backend):
        first = write_items(backend, make_item("db", "old"))
        write_items(backend, make_item("db", "new"))
        backend.write(first)
        assert [item.value for item in backend.select(ItemFilter())] == ["new"]

    def test_writing_an_id_again_replaces_the_item_and_keeps_its_position(self, backend):
        first, second = make_item("a", "apples"), make_item("b", "pears")
        write_items(backend, first, second)
        write_items(backend, first.replace(value="plums"))

        assert [item.value for item in backend.select(ALL_ITEMS)] == ["plums", "pears"]
        assert (search_subjects(backend, "apples"), search_subjects(backend, "plums")) == (
            [],
            ["a"],
        )

    def test_erased_and_retired_items_are_not_found(self, backend):
        first, second = make_item("a", "apples"), make_item("b", "apples")
        write_items(backend, first, second)
        write_items(
            backend, second.retired(ItemStatus.ARCHIVED, get_timestamp()), erased=(first.id,)
        )

        assert search_subjects(backend, "apples") == []
        assert [item.id for item in backend.select(ALL_ITEMS)] == [second.id]

    def test_each_part_of_a_selection_narrows_it(self, backend):
        rule = make_item("rule", "x", kind="rule", id="abc123")
        decision, expired = make_item("choice", "x", DECISION), make_item("gone", "x", valid_for=-1)
        write_items(backend, rule, decision, expired, make_item("pinned", "x", pin=True))

        def select_subjects(newest=None, **filters):
            return [item.subject for item in backend.select(ItemFilter(**filters), newest)]

        assert (
            select_subjects(mtypes=(DECISION,))
            == select_subjects(kinds=("decision",))
            == ["choice"]
        )
        assert select_subjects(kinds=("rule",)) == select_subjects(subject=" RULE") == ["rule"]
        assert select_subjects(ids=(rule.id,)) == select_subjects(id_prefix="abc12") == ["rule"]
        assert select_subjects(live_at=get_timestamp()) == ["rule", "choice", "pinned"]
        assert select_subjects(briefing_only=True) == ["rule", "pinned"]
        assert select_subjects(newest=2) == ["gone", "pinned"]

    def test_search_puts_the_item_with_more_of_the_words_first(self, backend):
        write_items(backend, *(make_item(f"n{i}", f"unrelated note {i}") for i in range(5)))
        write_items(
            backend, make_item("both", "billing retries"), make_item("one", "billing currency")
        )
        assert search_subjects(backend, "how does billing retry?") == ["both", "one"]

    @pytest.mark.parametrize(
        ("text", "query"),
        [
            ("tokens are rotated daily", "token rotation"),
            ("we chose blue", "what did you choose"),
            ("RedisCache wraps the client", "redis"),
            ("the redis cache is shared", "RedisCache"),
            ("MAX_RETRY_COUNT is five", "retry"),
            ("部署使用蓝绿策略", "蓝绿部署"),
            ("デプロイは金曜日に行わない", "金曜日"),
            ("배포는 금요일에 하지 않는다", "배포"),
            ("Храним данные в базе", "база"),
            ("डेटाबेस पोस्टग्रेस है", "डेटाबेस"),
        ],
    )
    def test_search_matches_stems_identifiers_and_any_script(self, backend, text, query):
        write_items(backend, make_item("wanted", text), make_item("other", "nothing alike"))
        assert search_subjects(backend, query) == ["wanted"]

    @pytest.mark.parametrize("query", ["", "the of and", '"', "* ^ ( : -", "\0", "a" * 5000])
    def test_a_query_without_words_finds_nothing(self, backend, query):
        write_items(backend, make_item("note", "the rest of it, and more"))
        assert search_subjects(backend, query) == []

    @pytest.mark.parametrize(
        "query", ["NOT apples", 'apples" OR', "subject:apples*", "!apples & (", "NEAR(apples"]
    )
    def test_search_syntax_is_just_text(self, backend, query):
        write_items(backend, make_item("fruit", "apples"), make_item("other", "pears"))
        assert search_subjects(backend, query) == ["fruit"]

    def test_search_is_limited_to_the_selection(self, backend):
        write_items(
            backend, make_item("a", "apples", valid_for=-1), make_item("b", "apples", DECISION)
        )
        write_items(backend, make_item("s1", "apples", EPISODIC))

        assert search_subjects(backend, "apples", FACTS.replace(live_at=get_timestamp())) == ["b"]
        assert search_subjects(backend, "apples", ItemFilter(mtypes=(EPISODIC,))) == ["s1"]


class OtherEmbedder(HashingEmbedder):
    stamp = "another"


class VectorContract(BackendContract):
    def test_the_nearest_comes_first(self, backend):
        embedder = HashingEmbedder()
        write_items(backend, make_item("fruit", "apples and pears"), make_item("tools", "hammers"))
        backend.embed(embedder)
        write_items(backend, make_item("trees", "oaks and elms"))
        backend.embed(embedder)

        for query, subject in (("apples", "fruit"), ("elms", "trees")):
            assert get_subjects(backend, backend.find_nearest(embedder, query, FACTS, 1)) == [
                subject
            ]

    def test_vectors_of_two_embedders_never_mix(self, backend):
        write_items(backend, make_item("fruit", "apples"))
        backend.embed(HashingEmbedder())
        assert backend.find_nearest(OtherEmbedder(), "apples", FACTS, 5) == []

        backend.embed(OtherEmbedder())
        assert backend.get_embedder_stamp() == "another"
        assert backend.find_nearest(HashingEmbedder(), "apples", FACTS, 5) == []
        assert len(backend.find_nearest(OtherEmbedder(), "apples", FACTS, 5)) == 1
