"""The writes and commands that are parsed from each client's tool calls."""

import json
import os

import pytest

from mokata.gates.effects import FileWrite
from mokata.gates.paths import to_native_path
from mokata_hooks.dialects.translate import ClientMessage
from support.shop import BIN
from support.wiring import LEAKED_TOKEN

LEAK = f'TOKEN = "{LEAKED_TOKEN}"\n'
HEURISTIC_LEAK = 'api_key = "' + "9f8Gh2kLq0ZxW4vB" + '7nM1cR5tY3uI6oPa"\n'


def parse_event(directory, tool, arguments):
    return ClientMessage(
        {"tool_name": tool, "tool_input": arguments, "cwd": str(directory)}
    ).parse_event()


def build_edit(old, new, **extra):
    return {"old_string": old, "new_string": new, **extra}


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Write", {"content": ""}, {"content": ""}),
        ("Write", {"contents": "b\n"}, {"content": "b\n"}),
        ("Write", {}, {}),
        ("Edit", build_edit("a", "b"), {"content": "b\na\n"}),
        ("Edit", build_edit("a\r\na", "b\r\nb"), {"content": "b\nb\n"}),
        ("Edit", build_edit("a", "b", replace_all=True), {"content": "b\nb\n"}),
        ("replace", build_edit("a", "b", allow_multiple=True), {"content": "b\nb\n"}),
        ("edit", {"oldString": "a", "newString": "", "replaceAll": True}, {"content": "\n\n"}),
        ("Edit", build_edit("  a", "b"), {"fragments": ("b",)}),
        (
            "MultiEdit",
            {"edits": [build_edit("a", "b"), build_edit("b", "c")]},
            {"content": "c\na\n"},
        ),
        ("str_replace_editor", {"command": "insert", "new_str": "b"}, {"fragments": ("b",)}),
        ("insert_edit_into_file", {"code": "b"}, {"fragments": ("b",)}),
        ("edit_notebook_file", {"newCode": ["b", "c"]}, {"fragments": ("b\nc",)}),
        ("Delete", {}, {"is_deletion": True}),
    ],
)
def test_file_tools(tmp_path, tool, arguments, expected):
    file = tmp_path.resolve() / ("a.ipynb" if "notebook" in tool else "a.py")
    file.write_bytes(b"\xef\xbb\xbfa\r\na\r\n")

    event = parse_event(tmp_path, tool, {"path": str(file), **arguments})

    assert event.writes == (FileWrite(str(file), **expected),)


def test_tools_that_name_several_files(tmp_path):
    replacements = [{"filePath": name, "oldString": "", "newString": "x"} for name in "ab"]

    replacements_event = parse_event(
        tmp_path, "multi_replace_string_in_file", {"replacements": replacements}
    )
    files_event = parse_event(tmp_path, "editFiles", {"files": ["a", "b"]})

    for event in (replacements_event, files_event):
        assert [os.path.basename(write.path) for write in event.writes] == ["a", "b"]


def test_copilots_arguments_may_be_json_text(hook_shop):
    create = json.dumps({"path": "new.py", "file_text": "x"})
    view = json.dumps({"command": "view", "path": "app.py"})

    assert "new.py is blocked" in hook_shop.send("copilot", "pre_write", toolArgs=create).stderr
    assert not hook_shop.send(
        "copilot", "pre_write", toolName="str_replace_editor", toolArgs=view
    ).stderr


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("run_shell_command", {"command": "touch a.py", "dir_path": "shop"}),
        ("bash", {"command": "touch a.py", "workdir": "shop"}),
        ("Shell", {"command": "touch a.py", "working_directory": "shop"}),
        ("pre_run_command", {"command_line": "touch a.py", "cwd": "shop"}),
        ("write_bash", {"input": "touch shop/a.py{enter}"}),
        ("write_to_process", {"text_input": "touch shop/a.py"}),
        ("Monitor", {"command": "touch shop/a.py"}),
    ],
)
def test_shell_tools_use_their_own_working_directory(hook_shop, tool, arguments):
    response = hook_shop.call({"tool_name": tool, "tool_input": arguments})

    assert "] shop/a.py is blocked" in response.stderr


def test_command_that_starts_outside_the_project_is_still_compared(hook_shop, tmp_path):
    assert hook_shop.send("codex", "pre_shell_pass", "./generate", cwd=str(tmp_path)).exit_code == 0
    hook_shop.write("shop/a.py", "x = 1\n")

    response = hook_shop.send("codex", "post_shell_pass", "./generate", cwd=str(tmp_path))

    assert "shop/a.py is blocked" in response.stderr


def test_cursors_narrower_shell_event(hook_shop):
    event = {"hook_event_name": "beforeShellExecution", "conversation_id": "c"}

    response = hook_shop.call(
        {**event, "command": "touch a.py", "cwd": str(hook_shop.root / "shop")}
    )

    assert "shop/a.py is blocked" in json.loads(response.stdout)["agent_message"]


@pytest.mark.parametrize("field", ["file_path", "notebook_path", "path", "target_file"])
def test_minimal_payload_works_with_each_guard_subcommand(hook_shop, field):
    code = {"tool_name": "Write", "tool_input": {field: "app.py", "content": "y = 1\n"}}
    leak = {"tool_name": "Write", "tool_input": {field: "README.md", "content": LEAK}}

    def get_exit_codes(payload):
        return [
            hook_shop.call(payload, subcommand).exit_code
            for subcommand in ("guard", "gate-guard", "secret-guard")
        ]

    assert get_exit_codes(code) == [2, 2, 0]
    assert get_exit_codes(leak) == [2, 0, 2]


def test_flags_replace_a_payload(hook_shop):
    assert hook_shop.call("", "gate-guard", "--path", "cart.py", "--cwd", "shop").exit_code == 2
    assert hook_shop.call("", "gate-guard", "--path=tests/test_x.py").exit_code == 0
    assert hook_shop.call("", "gate-guard", "--command", "rm app.py").exit_code == 2


def test_notebook_edit_is_evaluated_against_existing_cells(idle_shop):
    cells = [{"id": "one", "source": [HEURISTIC_LEAK, "coupon_code = 1\n"]}, {"source": []}]
    idle_shop.write("n.ipynb", json.dumps({"cells": cells}, indent=1))
    idle_shop.commit()

    def build_payload(**arguments):
        return {
            "tool_name": "NotebookEdit",
            "tool_input": {"notebook_path": "n.ipynb", **arguments},
        }

    def predict_cell_sources(**arguments):
        (write,) = parse_event(idle_shop.root, *build_payload(**arguments).values()).writes
        return ["".join(cell["source"]) for cell in json.loads(write.content)["cells"]]

    edited_source = HEURISTIC_LEAK + "coupon_code = 2\n"
    assert idle_shop.call(build_payload(cell_id="one", new_source=edited_source)).exit_code == 0
    assert "[secret-guard]" in idle_shop.call(build_payload(cell_id="one", new_source=LEAK)).stderr
    assert predict_cell_sources(cell_id="one", new_source=edited_source) == [edited_source, ""]
    assert predict_cell_sources(cell_id="cell-1", new_source="x")[1] == "x"
    assert predict_cell_sources(edit_mode="insert", new_source="x")[2] == "x"
    assert predict_cell_sources(edit_mode="delete", cell_id="one", new_source="x") == ["", ""]


def test_every_windows_spelling_is_one_path():
    spellings = ["D:\\my repo\\src\\café.py", "d:/my repo/src/café.py", "/d/my repo/src/café.py"]
    root = {"conversation_id": "c", "workspace_roots": ["/d:/my repo"], "hook_event_name": "stop"}

    assert {to_native_path(path, windows=True) for path in spellings} == {"D:/my repo/src/café.py"}
    assert to_native_path(ClientMessage(root).parse_event().root, windows=True) == "D:/my repo"


def test_backslashes_and_a_legacy_code_page_give_one_verdict(hook_shop):
    file = str(hook_shop.root / "shop" / "café.py")
    legacy = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}

    for spelling in (file, file.replace("/", "\\")):
        payload = {"tool_name": "Write", "tool_input": {"file_path": spelling, "content": "✓\x81"}}
        text = "\ufeff" + json.dumps(payload, ensure_ascii=False)
        process = hook_shop.run(BIN / "mokata-hook", "guard", stdin=text, env=legacy)
        assert process.gate == "no-code-without-failing-test"
        assert "shop/café.py is blocked" in process.err
