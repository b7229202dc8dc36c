import json
import os
import random
import shutil
import subprocess
import sys
import sysconfig

import pytest

from mokata.playbook import feature_scenario, sample
from mokata.playbook.sandbox import MokataExecutables, PlaybookSandbox
from mokata.secrets.scanner import scan_added_text
from mokata_cli.main import main
from support.wiring import create_repository

MOKATA = os.path.join(sysconfig.get_path("scripts"), "mokata")

# For each checkpoint, a patch that breaks the component that it checks.
LOCK_BLOCKS, IS_IN_SCOPE = (
    "gates.decision._iter_precondition_blocks",
    "specs.model.SpecScope.is_allowed",
)
# `holds` is an instance field, so there is no class attribute of that name to patch.
PROOF_GETATTRIBUTE = "verification.proof.model.Proof.__getattribute__"
FIXED_HOLDS = "lambda self, name: {} if name == 'holds' else object.__getattribute__(self, name)"
# Each checkpoint, an attribute in `mokata`, and the source of its broken replacement.
INJECTED_BUGS = [
    ("blocked-before-spec", LOCK_BLOCKS, "lambda *a: iter(())"),
    ("approval", "guard.human_only.check_invocation", "lambda *a: None"),
    ("approval", "govern.proposals.approve_proposal", "lambda *a: None"),
    ("blocked-before-red", LOCK_BLOCKS, "lambda *a: iter(())"),
    ("red", "verification.evidence.observations.RED_OUTCOMES", "frozenset()"),
    ("unproven", PROOF_GETATTRIBUTE, FIXED_HOLDS.format(True)),
    ("blocked-out-of-scope", IS_IN_SCOPE, "lambda *a: True"),
    ("blocked-on-secret", "secrets.scanner.scan_added_text", "lambda *a, **k: ()"),
    ("green", IS_IN_SCOPE, "lambda *a: False"),
    ("proof", PROOF_GETATTRIBUTE, FIXED_HOLDS.format(False)),
]


def build_patched_programs(patch):
    def build_argv(package):
        return (sys.executable, "-c", f"{patch}\nfrom {package}.main import main; main()")

    return MokataExecutables(build_argv("mokata_cli"), build_argv("mokata_hooks"))


def snapshot_directory(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.fixture(scope="module")
def step_snapshots(tmp_path_factory):
    """Copies of the sample project from before each checkpoint of a passing playbook."""
    directory = tmp_path_factory.mktemp("playbook")
    sandbox = PlaybookSandbox(str(directory / "live"), build_patched_programs(""))
    sandbox.create_repository()
    for step in feature_scenario.FEATURE_STEPS:
        shutil.copytree(directory / "live", directory / step.id)
        checkpoint = step.run_step(sandbox)
        assert checkpoint.passed, checkpoint
    return directory


def test_each_checkpoint_has_an_injected_bug():
    assert {name for name, *_ in INJECTED_BUGS} == {
        step.id for step in feature_scenario.FEATURE_STEPS
    }


@pytest.mark.parametrize(
    ("name", "target", "replacement"), INJECTED_BUGS, ids=[name for name, *_ in INJECTED_BUGS]
)
def test_a_checkpoint_fails_when_its_component_is_broken(
    step_snapshots, tmp_path, name, target, replacement
):
    # Unlike an assignment, `mock.patch` raises if `target` does not exist.
    patch = f"from unittest import mock; mock.patch('mokata.{target}', {replacement}).start()"
    shutil.copytree(step_snapshots / name, tmp_path / "copy")
    step = next(step for step in feature_scenario.FEATURE_STEPS if step.id == name)

    checkpoint = step.run_step(
        PlaybookSandbox(str(tmp_path / "copy"), build_patched_programs(patch))
    )

    assert not checkpoint.passed
    assert checkpoint.expected
    assert not any("Traceback" in exchange.reply for exchange in checkpoint.exchanges)


def test_an_agent_can_start_it_inside_a_repository_that_stays_untouched(tmp_path, scratch_home):
    user_repo, temporary = tmp_path / "theirs", tmp_path / "tmp"
    create_repository(user_repo)
    temporary.mkdir()
    (scratch_home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    before = snapshot_directory(user_repo), snapshot_directory(scratch_home)
    ambient = {
        "CLAUDECODE": "1",
        "CLAUDE_CODE_SESSION_ID": "outer",
        "CLAUDE_PROJECT_DIR": str(user_repo),
        "CODEX_THREAD_ID": "playbook",
        "MOKATA_SESSION_ID": "pinned",
        "MOKATA_HOOK_PROBE": "1",
        "GIT_DIR": str(user_repo / ".git"),
        "GIT_INDEX_FILE": str(user_repo / ".git" / "index"),
        "GIT_WORK_TREE": str(user_repo),
        "PATH": os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath]),
        "TMPDIR": str(temporary),
    }

    result = subprocess.run(
        [MOKATA, "playbook", "--path", str(user_repo)],
        cwd=user_repo,
        env={**os.environ, **ambient},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("  PASS ") == len(feature_scenario.FEATURE_STEPS)
    assert "BLOCKED [spec-scope] payments.py" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("Next: Run `mokata init")
    assert "\x1b" not in result.stdout
    assert "ghp_" not in result.stdout
    assert (snapshot_directory(user_repo), snapshot_directory(scratch_home)) == before
    assert snapshot_directory(temporary) == {}


@pytest.fixture
def run_failing_playbook(monkeypatch, capsys):
    """Return a function that runs the playbook with no-op programs and returns its output."""
    no_op = (sys.executable, "-S", "-c", "")
    monkeypatch.setattr(MokataExecutables, "find", lambda: MokataExecutables(no_op, no_op))

    def run(*options):
        monkeypatch.setattr(sys, "argv", ["mokata", "playbook", *options])
        with pytest.raises(SystemExit) as exit_info:
            main()
        assert exit_info.value.code == 1
        return "".join(capsys.readouterr())

    return run


def test_a_failure_says_what_was_expected(run_failing_playbook):
    output = run_failing_playbook()

    assert "FAIL    blocked-on-secret: expected the gate secret-guard to block this" in output
    assert "PASS" not in output


def test_json_lists_every_checkpoint(run_failing_playbook):
    report = json.loads(run_failing_playbook("--json"))

    assert report["passed"] is False
    assert [(c["id"], c["passed"]) for c in report["checkpoints"]] == [
        (step.id, False) for step in feature_scenario.FEATURE_STEPS
    ]


def test_missing_git_is_reported(run_failing_playbook, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert "error: The playbook needs git" in run_failing_playbook()


def test_every_generated_token_is_detected_as_a_secret():
    random.seed(1)
    for _ in range(2000):
        assert scan_added_text("", f'TOKEN = "{sample.generate_fake_token()}"\n', sample.CART)


def test_the_lane_scenario_runs_the_real_commands(tmp_path):
    arguments = [MOKATA, "playbook", "--fanout", "--dense", "--json"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, check=False)

    checkpoints = json.loads(result.stdout)["checkpoints"]
    assert [item for item in checkpoints if not item["passed"]] == []
    assert "says: ok (x4)" in checkpoints[4]["exchanges"][-1]["reply"]


def test_no_lane_checkpoint_passes_with_no_op_programs(run_failing_playbook):
    assert "PASS" not in run_failing_playbook("--parallel")
