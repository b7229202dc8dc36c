"""Records, their JSON form, and path patterns."""

import json

import pytest

from mokata.codec import dump, dump_keys, load
from mokata.errors import InvalidInputError, NewerVersionError
from mokata.globs import matches_globs
from mokata.memoization import memoize
from mokata.records import Record
from mokata.storage.documents import load_document, render_document


class Line(Record):
    name: str
    counts: tuple[int, ...] = ()


def test_replace_keeps_the_original_and_rejects_unknown_fields():
    line = Line("tea")
    assert (line.replace(counts=(1,)), line) == (Line("tea", (1,)), Line(name="tea"))
    assert hash(line.replace(name="tea")) == hash(line)
    with pytest.raises(TypeError):
        line.replace(colour="green")


def test_each_item_of_a_list_is_checked():
    assert load(Line, dump(Line("tea", (1, 2)))).counts == (1, 2)
    with pytest.raises(InvalidInputError, match=r"`counts\[1\]` is true or false"):
        load(Line, {"name": "tea", "counts": [1, True]})


def test_a_pattern_matches_however_an_accent_was_typed():
    assert matches_globs("cafe\u0301/menu.py", ("caf\u00e9/*",))
    assert matches_globs("caf\u00e9/menu.py", ("cafe\u0301",))


def migrate_v1(document):
    return {"label": document.pop("title"), **document}


def migrate_v2(document):
    return document | {"label": document["label"].upper()}


class Item(Record, keys={"name": "label"}, migrations=(migrate_v1, migrate_v2)):
    name: str
    prices: frozendict[str, int] = frozendict()


class TaggedItem(Item, keys={"tags": "marks"}):
    tags: tuple[str, ...] = ()


def test_a_field_is_stored_under_its_declared_key():
    item = TaggedItem("tea", frozendict(small=2), ("hot",))
    document = {"label": "tea", "prices": {"small": 2}, "marks": ["hot"]}

    assert dump(item) == document
    assert hash(load(TaggedItem, document)) == hash(item)
    assert dump_keys(item, ["marks"]) == {"marks": ["hot"]}


@pytest.mark.parametrize(
    ("document", "message"),
    [({"name": "tea"}, "`name` is not a known key"), ({}, "`label` is missing")],
)
def test_errors_name_the_key_and_not_the_field(document, message):
    with pytest.raises(InvalidInputError, match=message):
        load(Item, document)


@pytest.mark.parametrize(
    ("version", "fields"), [(1, {"title": "tea"}), (2, {"label": "tea"}), (3, {"label": "TEA"})]
)
def test_an_older_document_passes_through_each_later_migration(version, fields):
    item = load_document(Item, {"schema_version": version, **fields})

    assert json.loads(render_document(item)) == {"schema_version": 3, "label": "TEA"}


@pytest.mark.parametrize(
    ("version", "error"), [(4, NewerVersionError), (0, InvalidInputError), ("1", InvalidInputError)]
)
def test_an_unknown_version_is_rejected(version, error):
    with pytest.raises(error):
        load_document(Item, {"schema_version": version, "label": "TEA"})


def test_memoize_reuses_results_and_bounds_its_cache():
    calls = []
    double = memoize(lambda number: calls.append(number) or 2 * number)

    assert [double(1), double(2), double(1)] == [2, 4, 2]
    assert calls == [1, 2]
    for number in range(3, 2000):
        double(number)
    assert (double(1), calls[-1]) == (2, 1)
