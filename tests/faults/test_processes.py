"""Real processes: sixteen at once, and under limits on file size, memory and time."""

import json
import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from mokata.ledger.audit import check_chain, read_last_entries
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY
from mokata.storage.documents import MAX_COMMITTED_BYTES, MAX_DEPTH
from support.crash_injection import read_project_state, restore_snapshot, take_snapshot
from support.shop import BIN, CommandResult

pytestmark = pytest.mark.faults
resource = pytest.importorskip("resource", reason="Windows has no such limits")


def start_process(shop, command, program="mokata", **limits):
    def set_limits():
        for name, limit in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

    return subprocess.Popen(
        [BIN / program, *command.split()],
        cwd=shop.root,
        # Python would keep bytecode files that the limit had truncated.
        env={**os.environ, **shop.env, "PYTHONDONTWRITEBYTECODE": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=set_limits,  # noqa: PLW1509
    )


def wait_for_result(process, stdin=""):
    process.stdout, process.stderr = process.communicate(stdin, timeout=300)
    return CommandResult(process)


def run_write_hook(shop, path, **limits):
    arguments = {"file_path": str(shop.root / path), "content": "x = 1\n"}
    event = {"hook_event_name": "PreToolUse", "session_id": "new", "cwd": str(shop.root)}
    payload = json.dumps(event | {"tool_name": "Write", "tool_input": arguments})
    return wait_for_result(start_process(shop, "guard", "mokata-hook", **limits), payload)


def count_commits(shop):
    entries = read_last_entries(shop.project, 1000)
    return Counter(
        entry.get_text("tool") for entry in entries if entry.get_text("decision") == "committed"
    )


def test_sixteen_concurrent_writes_all_commit(shop_copy):
    tools, before = ("fix", "ship", "park", "accept"), count_commits(shop_copy)
    commands = [f"config set settings.trust.{tool} propose-only" for tool in tools]
    for n in range(4):
        commands += [f"memory add s{n} v{n}", f"vault push d{n} design.md"]
        commands += [f"skill author k{n} --content-file draft.md"]
    for process in [start_process(shop_copy, f"{command} --yes") for command in commands]:
        wait_for_result(process).assert_ok()

    state = read_project_state(shop_copy.project)
    assert json.loads(state[MANIFEST_PATH])["settings"]["trust"].keys() == set(tools)
    assert len(json.loads(state[f"{STATE_DIRECTORY}/vault/index.json"])["entries"]) == 5
    assert len(state["memory"]) == 6
    assert list((count_commits(shop_copy) - before).values()) == [4] * 4


def test_one_of_sixteen_concurrent_processes_consumes_an_approval(shop_copy):
    shop_copy.run_confirmed("config set settings.trust.worktree_create propose-only")
    proposal = shop_copy.run_command("worktree create hotfix --yes").proposal
    shop_copy.run_confirmed(f"approve {proposal}")
    processes = [start_process(shop_copy, f"apply {proposal}") for _ in range(16)]
    gate_counts = Counter(wait_for_result(process).gate for process in processes)
    assert gate_counts == {None: 1, "already-used": 15}
    assert count_commits(shop_copy)["worktree_create"] == 1
    assert check_chain(shop_copy.project).errors == ()


@pytest.mark.parametrize("command", ["memory add cache Redis --yes", "fix rounding --yes"])
def test_a_write_is_atomic_under_a_file_size_limit(shop_copy, command):
    """Unlike a simulated full disk, RLIMIT_FSIZE truncates writes and also affects SQLite."""
    before, snapshot = read_project_state(shop_copy.project), take_snapshot(shop_copy.root)
    ledger_size = len(before[f"{STATE_DIRECTORY}/temp_local/audit/ledger.jsonl"])
    commit_count, outcomes = count_commits(shop_copy).total(), set()
    for limit in (0, 700, *(ledger_size + extra for extra in (50, 500, 5000)), 40_000, 10_000_000):
        restore_snapshot(shop_copy.root, snapshot)
        result = wait_for_result(start_process(shop_copy, command, FSIZE=limit))
        is_committed = read_project_state(shop_copy.project) != before
        assert count_commits(shop_copy).total() == commit_count + is_committed, (limit, result)
        assert result.code == 0 or "repair" not in result.err, (limit, result)
        assert (is_committed and "Nothing was written" not in result.err) or result.code
        if "memory" in command:
            assert len(read_project_state(shop_copy.project)["memory"]) == 2 + is_committed
        outcomes.add(is_committed)
    assert outcomes == {True, False}


def test_the_hook_gives_the_same_verdict_on_a_full_disk(shop_copy):
    assert run_write_hook(shop_copy, "shop/tax.py", FSIZE=0).gate == "spec-scope"
    assert run_write_hook(shop_copy, "shop/cart.py", FSIZE=0).gate is None


def create_huge_file(file):
    with open(file, "wb") as stream:
        stream.truncate(8_000_000_000)  # a sparse file


def create_fifo(file):
    os.mkfifo(file)


def make_nested_json_writer(depth):
    prefix = '{"manifest_version": 1, "schema_version": 1, "x": '
    return lambda file: file.write_text(prefix + "[" * depth + "]" * depth + "}")


OVERSIZED_FILES = {
    "huge": (create_huge_file, "is over"),
    "FIFO": (create_fifo, "not a file|is no file"),
    "just too deep": (make_nested_json_writer(MAX_DEPTH), "levels deep"),
    "far too deep": (make_nested_json_writer(200_000), "levels deep"),
}
LIMITS = {"AS": 400_000_000, "CPU": 5}
COMMAND_BY_FILE = {
    "manifest.json": "config list",
    "secret-ignores.json": "secret ignores",
    "rules/no-fee.json": "memory add a b --yes",
    "specs/x.json": "spec show --spec x",
    "vault/index.json": "vault list",
    "session-bundles/x.json": "session pull x --yes",
    "../x.json": "import x.json --force --yes",
    "../m.json": "memory import m.json --yes",
}


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not limit memory")
@pytest.mark.parametrize("name", COMMAND_BY_FILE)
def test_a_file_past_a_limit_is_refused_in_little_memory_and_time(shop_copy, name):
    file, failures = shop_copy.root / STATE_DIRECTORY / name, {}
    for label, (create_file, cause) in OVERSIZED_FILES.items():
        file.unlink(missing_ok=True)
        create_file(file)
        result = wait_for_result(start_process(shop_copy, COMMAND_BY_FILE[name], **LIMITS))
        if not (result.code == 1 and re.search(cause, result.err)):
            failures[label] = result
        assert run_write_hook(shop_copy, "shop/tax.py", **LIMITS).gate
    assert not failures


def test_a_manifest_at_the_limits_is_read_and_written_again(shop_copy):
    deep = json.loads("[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1))
    extra = {"deep": deep, "padding": " " * (MAX_COMMITTED_BYTES // 10)}
    shop_copy.write(MANIFEST_PATH, json.dumps(json.loads(shop_copy.read(MANIFEST_PATH)) | extra))
    wait_for_result(
        start_process(shop_copy, "config set settings.gates.require_run true --yes", CPU=20)
    ).assert_ok()
    assert json.loads(shop_copy.read(MANIFEST_PATH)).items() >= extra.items()


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not limit memory")
def test_a_huge_file_that_is_only_named_is_neither_read_nor_replaced(shop_copy):
    create_huge_file(shop_copy.root / "local.bin")
    for command in ("memory export {} --yes", "export {}", "vault pull checkout --dest {}"):
        result = wait_for_result(start_process(shop_copy, command.format("local.bin"), **LIMITS))
        assert re.search("Name another file|Move it away", result.err), result
    result = wait_for_result(
        start_process(shop_copy, "memory add a b --about local.bin --yes", **LIMITS)
    )
    assert "not watched" in result.assert_ok().out
