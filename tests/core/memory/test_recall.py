"""Recall ranking, and when nothing is added to a prompt."""

import pytest

from mokata.memory import EPISODIC, EpisodicMemory, MemoryItem, jit_recall
from mokata.memory.vectors import ReembedMemory, get_semantic_status
from support.memory_contract import write_items

FACTS = {
    "db.engine": "postgres",
    "webhooks": "Outgoing calls are signed with HMAC, and a failed one is tried five times",
    "release.day": "We ship on Tuesdays, after the smoke tests on staging have passed overnight",
    "headers.case": "Header names are compared without regard to letter case, by default",
    "money": "Amounts are integer cents; never use a float anywhere in the checkout code",
}


def store_items(driver, *items):
    with driver.open_memory() as memory:
        write_items(memory.backend, *items)


def store_conversation(driver, *turns):
    store_items(driver, *(MemoryItem.create(session, text, EPISODIC) for session, text in turns))
    return lambda query: [hit.item.value for hit in EpisodicMemory(driver.store).search(query, 3)]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("add a retry to the webhook sender", ["webhooks"]),
        ("write a migration for our Postgres tables", ["db.engine"]),
        ("why is this amount a float?", ["money"]),
        ("set up the database connection", ["db.engine"]),
        ("thanks, go on", []),
        ("in that case, revert it", []),
        ("what's the default branch?", []),
        ("fix the code and use a better name", []),
        ("what is the capital of France?", []),
        ("rename the five helper classes in the parser module and sort their imports", []),
    ],
)
def test_a_prompt_gets_only_relevant_facts(driver, prompt, expected):
    store_items(driver, *(MemoryItem.create(*fact) for fact in FACTS.items()))
    assert [hit.subject for hit in jit_recall(driver.store, prompt)] == expected


def test_a_shared_directory_name_does_not_make_a_fact_relevant(driver):
    driver.remember("rates", "Whole percents", about_code=["shop/tax.py"])
    assert jit_recall(driver.store, "refactor shop/cart.py") == []
    assert [hit.subject for hit in jit_recall(driver.store, "refactor shop/tax.py")] == ["rates"]


def test_an_answer_gains_score_from_its_question_within_its_session(driver):
    search = store_conversation(
        driver,
        ("a", "Which queue should carry the invoices?"),
        ("b", "Lunch is at noon"),
        ("a", "RabbitMQ, since we already run it"),
    )
    assert search("invoice queue") == [
        "Which queue should carry the invoices?",
        "RabbitMQ, since we already run it",
    ]


def test_a_query_that_names_a_speaker_ranks_their_turns_first(driver):
    search = store_conversation(
        driver,
        ("a", "Mira: my favourite editor is Helix"),
        ("b", "Tom: Mira, my favourite editor is Vim"),
    )
    assert search("What is Mira's favourite editor?")[0].endswith("Helix")


def test_an_old_fact_of_common_words_is_found_among_many(driver):
    areas, topics = ("billing", "search", "auth"), ("retry", "cache", "limit", "owner")
    notes = (
        f"{areas[n % 3]} note {n}" if n % 2 else f"{topics[n % 4]} note {n}" for n in range(2400)
    )
    expected = MemoryItem.create("wanted", "billing retry note")
    store_items(
        driver, expected, *(MemoryItem.create(f"n{n}", text) for n, text in enumerate(notes))
    )

    assert driver.search_subjects("the billing retry note")[0] == "wanted"
    assert driver.search_subjects("billing note 1203")[0] == "n1203"


def test_the_hashing_embedder_is_labeled_and_adds_no_false_match(driver):
    driver.configure(settings={"memory": {"embedder": "hashing"}})
    store_items(driver, *(MemoryItem.create(*fact) for fact in FACTS.items()))

    assert driver.search_subjects("postgres") == ["db.engine"]
    assert not [word for word in map(str, range(300)) if driver.search_subjects(f"zz{word}")]
    with driver.open_memory() as memory:
        assert "not meaning" in get_semantic_status(memory)[0]


def test_another_embedders_vectors_wait_for_reembed(driver):
    driver.configure(settings={"memory": {"embedder": "hashing"}})
    driver.remember("db.engine", "postgres")
    with driver.open_memory() as memory:
        memory.backend.execute("INSERT INTO notes VALUES ('embedder', 'another')")

        assert driver.search_subjects("postgres") == ["db.engine"]
        assert get_semantic_status(memory)[1] == "Run `mokata memory reembed`."
        driver.submit(ReembedMemory())
        assert (memory.backend.get_embedder_stamp(), get_semantic_status(memory)[1]) == (
            "hashing:1",
            "",
        )


def test_a_model_that_is_absent_is_not_fetched_by_a_recall(driver, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(hub, "snapshot_download", lambda *_, **__: pytest.fail("it downloaded"))
    driver.configure(settings={"memory": {"embedder": "model2vec:nobody/nothing"}})
    driver.remember("db.engine", "postgres")

    assert driver.search_subjects("postgres") == ["db.engine"]
    assert "DOWNLOADS" in ReembedMemory().plan(driver.project, None).preview
