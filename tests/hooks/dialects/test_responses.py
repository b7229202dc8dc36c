"""Each client gets the response format that it obeys, with the reason where its model reads it."""

import json

import pytest

from support.hook_calls import DIALECTS, list_dialects_with, load_payloads

NO_RED_PREFIX = "BLOCKED [no-code-without-failing-test]"
NESTED_CONTEXT_KEY = "hookSpecificOutput.additionalContext"

# The exit code, and the field of standard output that the client reads. None is standard error.
REFUSALS = {
    "copilot": (2, "permissionDecisionReason"),
    "copilot-pascal": (2, "permissionDecisionReason"),
    "gemini": (2, "reason"),
    "cursor": (2, "agent_message"),
}
REPORTS = {
    "copilot": (0, "additionalContext"),
    "copilot-pascal": (0, "additionalContext"),
    "gemini": (2, NESTED_CONTEXT_KEY),
    "cursor": (0, "additional_context"),
}
STOP_REFUSALS = {
    "copilot": (0, "reason"),
    "copilot-pascal": (0, "reason"),
    "gemini": (2, "reason"),
    "cursor": (0, "followup_message"),
}
CONTEXTS = {
    **dict.fromkeys(DIALECTS, (0, NESTED_CONTEXT_KEY)),
    "copilot": (0, "additionalContext"),
    "copilot-pascal": (0, "additionalContext"),
    "cursor": (0, "additional_context"),
    "opencode": (0, "context"),
}


def extract_model_text(response, formats, dialect):
    exit_code, field = formats.get(dialect, (2, None))
    assert response.exit_code == exit_code, response
    if field is None:
        return response.stderr
    value = json.loads(response.stdout)
    for key in field.split("."):
        value = value[key]
    return value


def is_silent(response):
    return (response.exit_code, response.stdout, response.stderr) == (0, "", "")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_writes_before_red_are_refused_with_the_reason(hook_shop, dialect):
    calls = {"pre_write": "new.py", "pre_edit": "app.py", "pre_patch": "added.py"}
    responses = {
        hook_shop.send(dialect, name): file_name
        for name, file_name in calls.items()
        if name in load_payloads(dialect)
    }
    responses[hook_shop.send(dialect, "pre_shell_pass", "echo x > shop/cart.py")] = "shop/cart.py"

    for response, file in responses.items():
        assert extract_model_text(response, REFUSALS, dialect).startswith(f"{NO_RED_PREFIX} {file}")
        assert response.stderr.startswith(NO_RED_PREFIX)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_event_is_attributed_to_its_client_and_harmless_ones_pass(idle_shop, dialect):
    for name in load_payloads(dialect):
        response = idle_shop.send(dialect, name)
        assert (response.exit_code, response.stderr) == (0, ""), name
        if dialect == "cursor" and name.startswith("pre_") and name != "pre_compact":
            assert json.loads(response.stdout) == {"permission": "allow"}
        elif name not in ("session_start", "prompt_submit"):
            assert response.stdout == "", name

    fired = {marker.name for marker in (idle_shop.root / ".mokata/temp_local/fired").iterdir()}
    client = dialect.removesuffix("-pascal")
    assert {marker.partition(".")[0] for marker in fired} == {client}
    assert {
        f"{client}.{event_type}" for event_type in ("before-tool", "after-tool", "prompt")
    } <= fired


@pytest.mark.parametrize("dialect", DIALECTS)
def test_opaque_write_is_reported_after_success_and_failure(hook_shop, dialect):
    for status in ("pass", "fail"):
        assert hook_shop.send(dialect, f"pre_shell_{status}", "./generate").exit_code == 0
        hook_shop.write(f"shop/{status}.py", "x = 1\n")

        response = hook_shop.send(dialect, f"post_shell_{status}", "./generate")

        assert extract_model_text(response, REPORTS, dialect).startswith(
            f"{NO_RED_PREFIX} shop/{status}.py"
        )


@pytest.mark.parametrize("dialect", list_dialects_with("session_start"))
def test_briefing_reaches_the_model_once(hook_shop, dialect):
    assert "Percent discount" in extract_model_text(
        hook_shop.send(dialect, "session_start"), CONTEXTS, dialect
    )
    assert is_silent(hook_shop.send(dialect, "session_start"))
    assert "mokata" not in hook_shop.send(dialect, "prompt_submit").stdout


def test_codex_gets_no_field_that_it_does_not_know(hook_shop):
    assert json.loads(hook_shop.send("codex", "session_start").stdout).keys() == {
        "hookSpecificOutput"
    }


@pytest.mark.parametrize("dialect", sorted(set(list_dialects_with("stop")) - {"opencode"}))
def test_stop_with_unproven_work_is_refused_but_never_in_a_loop(hook_shop, dialect):
    hook_shop.append("shop/cart.py", "x = 1\n")
    reason = extract_model_text(hook_shop.send(dialect, "stop"), STOP_REFUSALS, dialect)
    assert "not proved yet" in reason

    hook_shop.append("shop/cart.py", "y = 1\n")
    hook_shop.send(dialect, "prompt_submit", prompt=reason)
    repeated_stop_fields = {"cursor": {"loop_count": 1}, "devin": {}}.get(
        dialect, {"stop_hook_active": True}
    )
    assert is_silent(hook_shop.send(dialect, "stop", **repeated_stop_fields))

    hook_shop.send(dialect, "prompt_submit", prompt="Please go on.")
    assert "not proved yet" in extract_model_text(
        hook_shop.send(dialect, "stop"), STOP_REFUSALS, dialect
    )


def test_stop_that_cannot_or_must_not_be_refused_passes(hook_shop):
    hook_shop.append("shop/cart.py", "x = 1\n")

    assert is_silent(hook_shop.send("opencode", "stop"))
    assert is_silent(hook_shop.send("cursor", "stop", status="aborted"))


@pytest.mark.parametrize("dialect", ["codex", "gemini", "copilot-pascal", "cursor", "claude"])
def test_environment_of_an_outer_client_does_not_mislead(idle_shop, dialect, monkeypatch):
    for name in ("COPILOT_CLI", "GEMINI_SESSION_ID", "DEVIN_PROJECT_DIR", "CLAUDECODE"):
        monkeypatch.setenv(name, "1")

    idle_shop.send(dialect, "session_start")

    (marker,) = (idle_shop.root / ".mokata/temp_local/fired").iterdir()
    assert marker.name == f"{dialect.removesuffix('-pascal')}.session-start"
