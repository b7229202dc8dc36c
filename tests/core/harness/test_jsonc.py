import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mokata.errors import InvalidInputError
from mokata.harness.jsonc import JsoncDocument

TRICKY_STRINGS = st.sampled_from(
    ["a", "b", "//", "/* x */", '"', "\\", ",]", ", }", "é", "http://x"]
)
VALUES = st.recursive(
    st.one_of(st.none(), st.integers(), TRICKY_STRINGS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_STRINGS, inner, max_size=3),
    max_leaves=6,
)
SEPARATORS = st.sampled_from(["", " ", "\n", "\n\t", " // a, ]\n", " /* }, */ ", "\n  // end \n  "])


@st.composite
def draw_jsonc_text(draw, value):
    """Serialize `value` with whitespace, comments and trailing commas wherever they are valid."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=draw(st.booleans()))
    if isinstance(value, dict):
        members = [
            f"{json.dumps(k)}:{draw(SEPARATORS)}{draw(draw_jsonc_text(v))}"
            for k, v in value.items()
        ]
    else:
        members = [draw(draw_jsonc_text(item)) for item in value]
    body = ",".join(f"{draw(SEPARATORS)}{member}{draw(SEPARATORS)}" for member in members)
    body += ("," if members and draw(st.booleans()) else "") + draw(SEPARATORS)
    return f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"


def parse_document(text):
    return JsoncDocument(text, "settings.json", allows_comments=True)


@settings(max_examples=150)
@given(st.data(), st.lists(VALUES, min_size=1, max_size=3), VALUES)
def test_removing_additions_restores_the_exact_text(data, items, added):
    text = data.draw(draw_jsonc_text({"list": items}))
    edited = parse_document(text)

    edited.append(["list"], added)
    edited.set(["new", "deep"], [added])
    assert parse_document(edited.text).data == {"list": [*items, added], "new": {"deep": [added]}}

    edited.remove(["new", "deep"])
    edited.remove(["list", len(items)])
    assert edited.text == text


@settings(max_examples=150)
@given(st.data(), st.lists(st.integers(), min_size=2, max_size=4))
def test_any_item_can_be_removed_without_losing_a_comment(data, items):
    text = data.draw(draw_jsonc_text({"list": items}))
    index = data.draw(st.integers(0, len(items) - 1))
    edited = parse_document(text)

    edited.remove(["list", index])

    assert edited.data == {"list": items[:index] + items[index + 1 :]}
    assert [edited.text.count(opener) for opener in ("//", "/*")] == [
        text.count(m) for m in ("//", "/*")
    ]


def test_addition_follows_the_files_indentation_and_leaves_a_comment_with_its_line():
    edited = parse_document('{\n\t"a": 1 // about a\n}\n')

    edited.set(["b"], [2])

    assert edited.text == '{\n\t"a": 1, // about a\n\t"b": [\n\t\t2\n\t]\n}\n'


@pytest.mark.parametrize("text", ["{", "[]", '{"a": 1} /* open', '{"a": 1, "a": 2}', "[" * 10**5])
def test_invalid_json_object_raises_an_error_that_names_the_file(text):
    with pytest.raises(InvalidInputError, match=r"settings\.json"):
        parse_document(text)


def test_comments_are_refused_where_the_client_would_refuse_them():
    with pytest.raises(InvalidInputError):
        JsoncDocument("{} // note", "settings.json", allows_comments=False)
