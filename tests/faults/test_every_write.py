"""Every durable write, stopped at each step by a kill and by a full disk."""

import importlib
import json
import pkgutil
import re
import shutil
from contextlib import suppress
from itertools import count

import pytest

import mokata
from mokata.errors import MokataError
from mokata.govern import write_gate
from mokata.govern.change import Request
from mokata.ledger.transaction import Transaction
from mokata.project import LOCAL_DIRECTORY, STATE_DIRECTORY
from support.crash_injection import (
    ALLOCATING_CALLS,
    MUTATING_CALLS,
    LimitedDisk,
    diff_states,
    intercept_calls,
    read_project_state,
    restore_snapshot,
    take_snapshot,
)
from support.populated_shop import FALSE_POSITIVE
from support.sample import complete_lanes, emit_two_lane_spec
from support.shop import DISCOUNT, SPEC


def skip_setup(shop):
    pass


def make_setup(*commands):
    return lambda shop: [shop.run_confirmed(command) for command in commands]


def remove_state_directory(shop):
    shutil.rmtree(shop.root / STATE_DIRECTORY)


def make_green(shop):
    shop.append("shop/cart.py", DISCOUNT)
    shop.run_tests().assert_ok()
    shop.run_command("progress record-review --passed").assert_ok()


def delete_test(shop):
    shop.write("tests/test_cart.py", "def test_total(): pass\n")
    make_green(shop)


def write_wider_spec(shop):
    shop.write("../spec.json", json.dumps(SPEC | {"scope": {"authorized": ["shop/*"]}}))


def emit_splittable_spec(shop):
    shop.run_confirmed("ship --landing discarded")
    (shop.root / "tests/test_discount.py").unlink()
    emit_two_lane_spec(shop)


def open_lanes(shop):
    emit_splittable_spec(shop)
    shop.run_confirmed("exec --parallel")


def finish_lanes(shop):
    open_lanes(shop)
    complete_lanes(shop)


def make_page_stale(shop):
    shop.write("README.md", "# Shop\n\n## Layout\n\nRates are in `shop/tax.py`.\n")
    shop.commit()
    shop.run_git("mv", "shop/tax.py", "shop/vat.py")
    shop.commit()


def corrupt_run(shop):
    next(shop.root.glob(f"{LOCAL_DIRECTORY}/runs/open/*/run.json")).write_text("{")


def create_proposal(shop):
    shop.run_confirmed("config set settings.trust.remember propose-only")
    return shop.run_command("memory add cache Redis --yes").proposal


def approve_proposal(shop):
    shop.run_confirmed(f"approve {(proposal := create_proposal(shop))}")
    return proposal


def add_duplicate_items(shop):
    shop.run_confirmed("memory add vat", "Tax is 20 percent")
    shop.run_confirmed("memory add tax", "Tax is 20 percent")
    return re.search(r"merge (\w+):", shop.run_command("memory consolidate").out)[1]


def ship_run(shop):
    make_green(shop)
    shop.run_confirmed("ship --landing kept")


def export_stack(shop):
    shop.run_command("export ../stack.json").assert_ok()
    shop.run_confirmed("memory forget no-fee")


def remove_imports(shop):
    shutil.rmtree(shop.root / LOCAL_DIRECTORY / "imports")


def create_other_project(shop):
    shutil.copytree(shop.root / STATE_DIRECTORY, shop.root.parent / "other" / STATE_DIRECTORY)
    shutil.rmtree(shop.root / STATE_DIRECTORY / "vault")
    shop.run_confirmed("memory forget no-fee")


discard_run = make_setup("ship --landing discarded")
start_brainstorm = make_setup("ship --landing discarded", "brainstorm Refunds")
WRITES = {
    "init --yes": remove_state_directory,
    "setup codex --yes": skip_setup,
    "unsetup codex --yes": make_setup("setup codex"),
    "config set settings.baseline.test_command pytest --yes": skip_setup,
    "reconfigure --profile full --yes": skip_setup,
    "graph adopt serena --yes": skip_setup,
    "reset --yes": skip_setup,
    "reset --keep-config --yes": skip_setup,
    "repair --yes": corrupt_run,
    "brainstorm Refunds --yes": discard_run,
    "brainstorm --approve simple --yes": start_brainstorm,
    "session save --file ../notes.json": start_brainstorm,
    "plan export --yes": skip_setup,
    "fix rounding --yes": skip_setup,
    "spec emit --file ../spec.json --yes": discard_run,
    "spec amend --file ../spec.json --reason more --yes": write_wider_spec,
    "spec import specs/004-gift-cards": remove_imports,
    "spec discard 004-gift-cards --yes": skip_setup,
    "gate override spec-scope --reason spike --yes": skip_setup,
    "gate clear": make_setup("gate override spec-scope --reason spike"),
    "progress mark develop": skip_setup,
    "progress record-review --passed": skip_setup,
    "park --yes": skip_setup,
    "resume --yes": make_setup("park"),
    "accept --yes": delete_test,
    "ship --landing kept --yes": make_green,
    "exec --parallel --yes": emit_splittable_spec,
    "exec --abort --yes": open_lanes,
    "worktree create hotfix --yes": skip_setup,
    "memory add cache Redis --yes": skip_setup,
    "memory edit db.engine --value MySQL --yes": skip_setup,
    "memory forget db.engine --yes": skip_setup,
    "memory promote no-fee --to soft --yes": skip_setup,
    "memory resolve db.engine approve --yes": make_setup(
        "memory add db.engine MySQL --kind decision"
    ),
    "memory review --submit cache --yes": make_setup("memory add cache Redis --draft"),
    "memory export backup.json --yes": skip_setup,
    "memory import ../m.json --yes": make_setup("memory export ../m.json", "reset --keep-config"),
    "rules override no-fee --file shop/tax.py --reason fees --yes": make_setup(
        "memory promote no-fee --to soft"
    ),
    "apply {id}": approve_proposal,
    f"secret ignore --remove --file shop/ids.py --token {FALSE_POSITIVE} --yes": skip_setup,
    "skill author undo --content-file draft.md --yes": skip_setup,
    "docsync --reconcile --yes": make_page_stale,
    "vault push second design.md --yes": skip_setup,
    "session push discount --yes": skip_setup,
    "session name refunds returns --yes": skip_setup,
    "session pull discount --force --yes": make_setup(
        "session push discount", "ship --landing discarded"
    ),
    "export stack.json": skip_setup,
    "stacks install python-web --force --yes": skip_setup,
    "import ../stack.json --force --yes": export_stack,
    "team adopt ../other --force --yes": create_other_project,
    "team disconnect --yes": make_setup("config set settings.team.dsn_env SHOP_DSN"),
    "memory consolidate --apply {id} --yes": add_duplicate_items,
    "memory reembed --yes": make_setup("config set settings.memory.embedder hashing"),
    "spec-check --files shop/cart.py --reason fine --yes": ship_run,
    "exec --merge --yes": finish_lanes,
    "approve {id} --yes": create_proposal,
    "test --quiet": lambda shop: shop.append("shop/cart.py", DISCOUNT),
}
"""Each command, and its setup function."""
DEFAULT_SUITE_COMMANDS = ("fix rounding --yes", "apply {id}")
parametrize_writes = pytest.mark.parametrize(
    "command",
    [
        pytest.param(
            command,
            marks=() if command in DEFAULT_SUITE_COMMANDS else pytest.mark.faults,
            id=command[:28],
        )
        for command in WRITES
    ],
)


@pytest.fixture
def write(shop_copy, command, monkeypatch):
    monkeypatch.chdir(shop_copy.root)
    target_id = WRITES[command](shop_copy)
    monkeypatch.setenv("PATH", shop_copy.env["PATH"])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return lambda: shop_copy.run_command(command.format(id=target_id))


def collect_consistent_snapshots(directory, write):
    """Return snapshots from before `write`, and after each of its commits and transactions."""
    states = [take_snapshot(directory)]

    def wrap_with_snapshot(method):
        return lambda *arguments: (method(*arguments), states.append(take_snapshot(directory)))[0]

    with pytest.MonkeyPatch.context() as patch:
        for name in ("_recover", "__exit__"):
            patch.setattr(Transaction, name, wrap_with_snapshot(getattr(Transaction, name)))
        write().assert_ok()
    return states


@parametrize_writes
def test_a_kill_at_any_step_leaves_all_of_a_write_or_none(shop_copy, write):
    """A kill leaves the disk as it is at that step, so one run's snapshots cover every case."""
    directory, project, step_snapshots = shop_copy.root.parent, shop_copy.project, []

    def record_step():
        if [current := take_snapshot(directory)] != step_snapshots[-1:]:
            step_snapshots.append(current)

    with intercept_calls(MUTATING_CALLS, record_step):
        consistent_snapshots = collect_consistent_snapshots(directory, write)

    def recover_from(state):
        restore_snapshot(directory, state)
        return read_project_state(project)

    consistent_states = [recover_from(state) for state in consistent_snapshots]
    assert consistent_states[0] != consistent_states[-1]
    rolled_back = []
    for step, state in enumerate(step_snapshots):
        recovered = recover_from(state)
        assert recovered in consistent_states, (
            step,
            min((diff_states(recovered, expected) for expected in consistent_states), key=len),
        )
        rolled_back += [state] if recovered == consistent_states[0] else []
    restore_snapshot(directory, rolled_back[-1])
    write().assert_ok()  # no leftover file blocks a retry


@parametrize_writes
def test_a_full_disk_at_any_step_leaves_all_of_a_write_or_none(shop_copy, write):
    directory, project = shop_copy.root.parent, shop_copy.project
    before, initial_snapshot = read_project_state(project), take_snapshot(directory)

    def get_outcome():
        """Return the changed paths and the ledger's decisions, without ids and timestamps."""
        current = read_project_state(project)
        changed = {re.sub(r"[0-9a-f]{6,}|\d+", "#", name) for name in diff_states(before, current)}
        entries = map(
            json.loads, current.get(f"{LOCAL_DIRECTORY}/audit/ledger.jsonl", b"").splitlines()
        )
        return changed, [(entry["kind"], entry.get("decision")) for entry in entries]

    consistent_outcomes = []
    for state in collect_consistent_snapshots(directory, write):
        restore_snapshot(directory, state)
        consistent_outcomes.append(get_outcome())

    for allowed_calls in count():
        restore_snapshot(directory, initial_snapshot)
        disk, result = LimitedDisk(allowed_calls), None
        with intercept_calls(ALLOCATING_CALLS, disk.allocate), suppress(OSError):
            result = write()
        if not disk.was_full:
            break
        assert get_outcome() in consistent_outcomes, (allowed_calls, result)
        if result and result.code:
            assert "No space left" in result.err
        elif result:
            assert get_outcome() == consistent_outcomes[-1]
    assert allowed_calls > 1


EXCLUDED_REQUEST_TYPES = {
    # These need a server, or are steps of a command that does. See test_server_writes.py.
    *("InitTeam", "ConnectTeam", "SetMode", "MigrateMemory", "DropMigrationSource", "ShareAudit"),
    *("SetAuditConsent", "ResolveConflict", "ShareExistingWrites", "WriteCompose", "MergeVault"),
    "PullIntoWorktree",  # the MCP form of `session pull` into another worktree
    "UpgradeRequest",  # it reinstalls the program under test
    "MemoryRequest",  # only a base class
}


@pytest.mark.faults
def test_the_table_has_every_gated_write(shop_copy, monkeypatch):
    for module in pkgutil.walk_packages(mokata.__path__, "mokata."):
        if not module.name.endswith("__main__") and ".probes" not in module.name:
            importlib.import_module(module.name)
    monkeypatch.chdir(shop_copy.root)
    initial_snapshot, seen = take_snapshot(shop_copy.root.parent), set()

    def record_request(_project, _caller, request):
        seen.add(type(request))
        raise MokataError("The request type is recorded, so the test stops the command.")

    for command, prepare in WRITES.items():
        restore_snapshot(shop_copy.root.parent, initial_snapshot)
        target_id = prepare(shop_copy)
        with monkeypatch.context() as patch:
            patch.setattr(write_gate, "_check_trust", record_request)
            shop_copy.run_command(command.format(id=target_id))

    def collect_subclasses(base):
        return {
            subclass
            for kind in base.__subclasses__()
            for subclass in (kind, *collect_subclasses(kind))
        }

    unseen_types = {
        kind for kind in collect_subclasses(Request) - seen if kind.__module__.startswith("mokata.")
    }
    assert {kind.__name__ for kind in unseen_types} <= EXCLUDED_REQUEST_TYPES
