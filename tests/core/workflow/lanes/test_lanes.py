import shutil
import sysconfig
import venv

import pytest

from mokata.errors import MokataError
from mokata.git.repo import Repo
from mokata.ledger.transaction import Transaction
from mokata.runs.lanes import LANES_DIRECTORY
from mokata.runs.store import list_open_runs, save_run
from mokata.verification.evidence.workspace import Workspace
from mokata.workflow.lanes.overlay import merge_lane_files
from mokata.workflow.lanes.status import build_lane_tree_diff
from mokata.workflow.lanes.worktrees import commit_lane_to_branch
from support.planning import VAT, PlanningShop, build_criterion
from support.shop import FILES, OLD_TESTS
from support.toolchains import link_node_modules


def merge_in_memory(shop):
    (run,) = list_open_runs(shop.project)
    lanes = {lane.number: build_lane_tree_diff(shop.project, run, lane) for lane in run.lanes}
    files = merge_lane_files(
        Workspace(shop.project, run.policy), Repo.find(shop.project.root), lanes
    )
    return {path: file.content and file.content.decode() for path, file in files.items()}


def test_lanes_go_from_not_started_to_a_new_proof_of_the_merged_tree(shop):
    first, second = shop.start_lanes()
    first.run_cli("progress", "working-set", "--note", "All done!").assert_ok()
    first.record_review()
    assert shop.get_lane_states() == ["not started", "not started"]
    assert shop.run_cli("exec", "--merge", "--yes").gate == "lane-readiness"
    assert shop.run_cli("ship", "--landing", "discarded", "--yes").gate == "ship-readiness"

    first.implement_criterion(1)
    first.commit()
    second.write("shop/tax.py", "RATE = 20\n# soon\n")
    assert shop.get_lane_states() == ["proved", "working"]
    first.record_review()
    assert first.run_cli("ship", "--landing", "kept", "--yes").gate == "ship-readiness"
    assert "Lane 2 is not done" in shop.run_cli("exec", "--merge", "--yes").err
    second.implement_criterion(2)
    second.record_review()
    assert shop.get_lane_states() == ["done", "done"]

    shop.run_cli("park", "--yes").assert_ok()
    run = shop.run_json("progress")["run"]
    assert "is parked" in shop.run_cli("exec", "--merge", "--run", run, "--yes").err
    shop.run_cli("resume").assert_ok()

    agent = {"CLAUDE_CODE_SESSION_ID": "s1"}
    proposal = shop.run_cli("exec", "--merge", env=agent).proposal
    shop.run_cli("approve", proposal, "--yes").assert_ok()
    second.write("README.md", "changed after the person looked\n")
    assert shop.run_cli("apply", proposal, env=agent).gate == "content-changed"
    assert "vat" not in shop.read("shop/tax.py")

    shop.run_cli("exec", "--merge", "--lane", "2", "--yes").assert_ok()
    assert (shop.get_lane_states(), shop.read("shop/tax.py")) == (["done", "merged"], VAT)
    shop.run_cli("exec", "--merge", "--yes").assert_ok()
    assert not (shop.root / LANES_DIRECTORY).exists()
    assert len(shop.run_git("worktree", "list").splitlines()) == 1
    assert len(list(shop.root.glob(".mokata/temp_local/audit/lanes/*"))) == 2
    assert shop.get_lane_states() == ["merged", "merged", "working"]
    assert shop.ship().gate == "ship-readiness"

    shop.run_tests().assert_ok()
    assert [c["tests"][0]["before"] for c in shop.get_proof()["criteria"]] == ["red", "red"]
    shop.ship().assert_ok()
    assert shop.get_lane_states() == ["merged", "merged", "shipped"]


def test_the_hook_limits_a_subagent_to_its_lane_from_the_main_directory(shop):
    first, _ = shop.start_lanes()
    lane = first.root.relative_to(shop.root).as_posix()
    assert shop.get_write_gate(f"{lane}/shop/cart.py") == "no-code-without-failing-test"
    first.write("tests/test_discount.py", "def test_discount():\n    assert 1 == 2\n")
    first.run_tests()

    assert shop.get_write_gate(f"{lane}/shop/helper.py") is None
    assert shop.get_write_gate(f"{lane}/shop/tax.py") == "spec-scope"
    assert shop.run_shell(f"cd {lane} && echo 'x = 1' >> shop/cart.py").assert_ok().ran


def test_a_lane_starts_from_uncommitted_work_and_is_not_credited_with_it(shop):
    shop.write("shop/draft.py", "x = 1\n")
    shop.write("local/settings.py", "DEBUG = True\n")
    (shop.root / "README.md").unlink()
    _, second = shop.start_lanes("--isolation")

    assert (second.read("shop/draft.py"), second.read("local/settings.py")[:5]) == (
        "x = 1\n",
        "DEBUG",
    )
    assert not (second.root / "README.md").exists()
    assert not (second.root / LANES_DIRECTORY).exists()
    assert LANES_DIRECTORY not in shop.run_git("status", "--short")
    assert shop.get_lane_states() == ["not started", "waiting"]
    assert "AC1:" not in second.read(".mokata/temp_local/brief.md")
    assert "open already" in shop.run_cli("exec", "--parallel", "--yes").err


def test_a_lane_tests_its_own_code_under_the_main_trees_editable_install(tmp_path):
    files = {("src/" if "shop/" in path else "") + path: text for path, text in FILES.items()}
    shop = PlanningShop(tmp_path / "shop", files | {".gitignore": "__pycache__/\n.venv/\n"})
    shutil.rmtree(shop.root / "shop")
    venv.create(shop.root / ".venv")
    (packages,) = shop.root.glob(".venv/**/site-packages")
    (packages / "shop.pth").write_text(f"{shop.root / 'src'}\n{sysconfig.get_path('purelib')}\n")
    shop.set_config("settings.python", ".venv")
    first, _ = shop.start_lanes(directory="src/shop")

    first.write("src/shop/cart.py", first.read("src/shop/cart.py") + "\nSOON = True\n")
    first.implement_criterion(1, "src/")

    assert shop.get_lane_states() == ["proved", "not started"]


def test_dropping_keeps_work_and_lets_the_run_split_again(shop):
    first, second = shop.start_lanes()
    first.write("tests/test_draft.py", "# half an idea\n")
    assert "No open lane has the number 3" in shop.run_cli("exec", "--abort", "--lane", "3").err

    shop.run_cli("exec", "--abort", "--yes").assert_ok()

    assert shop.run_git("branch", "--format=%(refname:short)").split() == sorted(
        [first.root.name, "main"]
    )
    assert shop.run_git("show", f"{first.root.name}:tests/test_draft.py") == "# half an idea"
    assert not (first.root.exists() or second.root.exists())
    shop.run_cli("exec", "--parallel", "--yes").assert_ok()
    shutil.rmtree(next(shop.root.glob(f"{LANES_DIRECTORY}/*-lane3")))
    assert shop.get_lane_states() == ["dropped", "dropped", "broken", "not started"]
    shop.run_cli("exec", "--abort", "--yes").assert_ok()
    assert len(shop.run_git("worktree", "list").splitlines()) == 1


def test_dropping_a_lane_again_after_a_kill_adds_to_its_branch(shop):
    first, _ = shop.start_lanes()
    first.write("tests/test_draft.py", "# first\n")
    (run,) = list_open_runs(shop.project)
    commit_lane_to_branch(Repo.find(shop.project.root), run, run.lanes[0])
    first.write("tests/test_draft.py", "# second\n")

    shop.run_cli("exec", "--abort", "--yes").assert_ok()

    versions = [shop.run_git("show", f"{first.root.name}~{n}:tests/test_draft.py") for n in (1, 0)]
    assert versions == ["# first", "# second"]


def test_lanes_that_the_run_never_recorded_are_replaced_unless_they_hold_work(shop):
    first, _ = shop.start_lanes()
    (run,) = list_open_runs(shop.project)
    with Transaction(shop.project) as transaction:
        save_run(transaction, run.replace(lanes=()))
    first.write("notes.md", "half an idea\n")
    assert "left from earlier work" in shop.run_cli("exec", "--parallel", "--yes").err

    (first.root / "notes.md").unlink()
    shop.run_cli("exec", "--parallel", "--yes").assert_ok()
    assert shop.get_lane_states() == ["not started", "not started"]


def test_without_a_commit_the_tasks_are_done_in_sequence(tmp_path):
    shop = PlanningShop(tmp_path / "shop", git=False)
    shop.emit_criteria(build_criterion(1, "shop/cart.py"), build_criterion(2, "shop/tax.py"))

    assert "lanes need a git commit" in shop.run_cli("exec", "--parallel", "--yes").assert_ok().out
    assert shop.get_lane_states() == ["not started"]


def test_changes_to_one_file_are_merged_where_they_do_not_conflict(shop):
    first, second = shop.start_lanes()
    tests = [f"\n\ndef test_{name}():\n    x = 1\n    assert x == {name!r}\n" for name in "ab"]
    first.append("tests/test_cart.py", tests[0])
    second.append("tests/test_cart.py", tests[1])
    first.append("shop/checkout.py", "# end\n")
    shop.write("shop/checkout.py", "# start\n" + shop.read("shop/checkout.py"))
    (second.root / "README.md").unlink()

    files = merge_in_memory(shop)

    assert files["tests/test_cart.py"] == OLD_TESTS + "".join(tests)
    assert files["shop/checkout.py"] == shop.read("shop/checkout.py") + "# end\n"
    assert files["README.md"] is None


@pytest.mark.parametrize("ours", ["RATE = 5\n", None])
def test_a_merge_conflict_is_refused(shop, ours):
    _, second = shop.start_lanes()
    second.write("shop/tax.py", "RATE = 19\n")
    shop.write("shop/tax.py", ours) if ours else (shop.root / "shop/tax.py").unlink()

    with pytest.raises(MokataError, match=r"Lane 2 cannot be merged: shop/tax\.py"):
        merge_in_memory(shop)


def test_a_lanes_tests_are_no_evidence_for_the_main_tree(shop):
    shop.set_config("settings.baseline.test_command", "python -m pytest -q -o norecursedirs=.git")
    first, second = shop.start_lanes()
    for lane in (first, second):
        (lane.root / "tests/test_cart.py").unlink()
    first.write("tests/test_discount.py", "def test_discount():\n    assert 1 == 2\n")

    result = shop.run_tests()

    assert "2 passed, 0 failed" in result.text
    assert "seen red: yes" not in result.text


def test_while_lanes_are_open_a_test_run_in_the_main_tree_points_to_them(shop):
    shop.start_lanes()

    assert "The work is in lanes" in shop.run_tests().assert_ok().text


@pytest.mark.toolchain
def test_a_lanes_red_does_not_fail_jest_in_the_main_tree(tmp_path):
    files = {
        "package.json": '{"name": "shop"}',
        ".gitignore": "node_modules\n",
        "old.test.js": "test('old', () => {});\n",
    }
    link_node_modules(tmp_path / "shop")
    shop = PlanningShop(tmp_path / "shop", files, command="node_modules/.bin/jest")
    lane, _ = shop.start_lanes()
    lane.write("new.test.js", "test('new', () => expect(1).toBe(2));\n")
    assert lane.run_tests().code == 1

    assert shop.run_tests("--json").assert_ok().json["passed"] == 1
    shop.write("own.test.js", lane.read("new.test.js"))
    assert shop.run_tests().code == 1
