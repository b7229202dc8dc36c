"""A payload that cannot be read blocks a call that may write, and nothing else."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.hook_calls import DIALECTS, call_hook, load_payloads

HOOK_ERROR_PREFIX = "BLOCKED [hook-fault]"


@pytest.mark.parametrize("text", ["", " \n", "[]", "null", "{}", "not json", '{"a":' * 9999])
def test_unreadable_payload_blocks_only_where_it_may_be_a_write(hook_shop, text):
    assert hook_shop.call(text).stderr.startswith(HOOK_ERROR_PREFIX)
    assert hook_shop.call(text, "gate-guard").exit_code == 2
    assert hook_shop.call(text, "guard", "--event", "agentStop").exit_code == 0
    assert hook_shop.call(text, "session-start").exit_code == 0
    assert hook_shop.call(text, "stop").exit_code == 0


def test_no_input_outside_a_project_passes(tmp_path):
    assert call_hook("", "gate-guard", cwd=tmp_path).exit_code == 0


@pytest.mark.parametrize("dialect", DIALECTS)
def test_truncated_write_is_refused_and_truncated_stop_passes(idle_shop, dialect):
    write = json.dumps(idle_shop.build_payload(dialect, "pre_write"))
    for length in range(1, len(write), 23):
        response = idle_shop.call(write[:length])
        assert (response.exit_code, response.stderr[: len(HOOK_ERROR_PREFIX)]) == (
            2,
            HOOK_ERROR_PREFIX,
        ), write[:length]

    for name in {"stop", "session_start", "post_shell_fail"} & load_payloads(dialect).keys():
        payload = idle_shop.build_payload(dialect, name)
        if dialect == "opencode":  # its plugin names the event first
            payload = {"event": payload["input"].get("type", "tool.execute.after"), **payload}
        response = idle_shop.call(json.dumps({**payload, "more": "text"})[:-4])
        assert response.exit_code == 0, name
        assert "skipped this event" in response.stderr


def test_truncated_call_of_a_read_only_tool_passes(hook_shop):
    assert (
        hook_shop.call(json.dumps(hook_shop.build_payload("vscode", "pre_read"))[:-30]).exit_code
        == 0
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_input": None},
        {"tool_input": ["app.py"]},
        {"tool_input": "app.py"},
        {"tool_input": {"file_path": 7, "content": ""}},
        {"tool_input": {"file_path": "", "content": ""}},
        {"tool_input": {"file_path": "a\0.md", "content": ""}},
        {"tool_input": {"file_path": "a.md", "content": ["x"]}},
        {"tool_input": {"file_path": "a.md", "edits": "x"}},
        {"tool_input": {"file_path": "a.md", "edits": ["x"]}},
        {"tool_name": "Bash", "tool_input": {"command": ["rm", "app.py"]}},
        {"tool_name": "Bash", "tool_input": {}},
        {"tool_name": ["Write"]},
        {"cwd": 7},
        {"session_id": {}},
    ],
)
def test_field_of_the_wrong_type_blocks_a_write_alone(idle_shop, fields):
    assert idle_shop.send("claude", "pre_write", **fields).stderr.startswith(HOOK_ERROR_PREFIX)
    assert idle_shop.send("claude", "post_write", **fields).exit_code == 0
    assert idle_shop.send("claude", "pre_read", **{**fields, "tool_name": "Read"}).exit_code == 0


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_value_in_any_field_gets_a_response(idle_shop, data):
    dialect = data.draw(st.sampled_from(DIALECTS))
    payload = idle_shop.build_payload(
        dialect, data.draw(st.sampled_from(sorted(load_payloads(dialect))))
    )
    payload[data.draw(st.sampled_from(sorted(payload)))] = data.draw(JSON_VALUES)

    response = idle_shop.call(payload)

    assert response.exit_code == 0 or response.stderr.startswith(HOOK_ERROR_PREFIX)
    assert isinstance(json.loads(response.stdout or "{}"), dict)


def test_unknown_option_is_ignored(hook_shop):
    start = hook_shop.build_payload("claude", "session_start")
    assert (
        "Percent discount" in hook_shop.call(start, "session-start", "--plugin-root", "/x").stdout
    )


def test_unknown_subcommand_is_an_error_and_no_refusal(idle_shop):
    response = idle_shop.call("", "gaurd")

    assert (response.exit_code, response.stderr[:6]) == (1, "usage:")
