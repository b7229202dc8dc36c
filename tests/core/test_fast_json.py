"""The hook's JSON functions return the same results as `json`."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mokata import fast_json

TEXTS = st.text(st.characters())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)
INVALID_TEXTS = [
    "",
    " ",
    "{",
    '{"a": }',
    '{"a": 1} x',
    '"\\x"',
    '"a\nb"',
    "\ufeff{}",
    "[1,]",
    "{}\x0c",
]


@given(VALUES, st.sampled_from([None, 2]), st.booleans(), st.sampled_from(["", " ", "\r\n"]))
def test_dumps_and_loads_match_json(value, indent, escaped, space):
    text = space + json.dumps(value, indent=indent, ensure_ascii=escaped) + space
    assert fast_json.dumps(value) == json.dumps(value)
    assert repr(fast_json.loads(text)) == repr(json.loads(text))
    actual, expected = (module.loads(text, object_pairs_hook=tuple) for module in (fast_json, json))
    assert repr(actual) == repr(expected)


@pytest.mark.parametrize("text", INVALID_TEXTS)
def test_error_messages_match_in_a_process_that_has_not_loaded_json(text):
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(text)
    script = f"from mokata import fast_json; fast_json.loads({text!a})"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert process.stderr.decode().strip().endswith(f"JSONDecodeError: {expected.value}")


def test_an_unserializable_value_is_refused():
    with pytest.raises(TypeError, match="set"):
        fast_json.dumps([set()])
