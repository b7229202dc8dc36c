"""The Action's own steps, run as a runner would, and the recipes that ship beside it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from mokata.verification.ci.model import CiReport, CiVerdict
from mokata.verification.ci.render_markdown import render_ci_markdown
from support.branches import BranchShop
from support.shop import CART, DISCOUNT, FILES, NEW_TEST
from support.toolchains import use_toolchain

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "packages" / "mokata-check-action"
ACTION = yaml.safe_load((PACKAGE / "action.yml").read_text(encoding="utf-8"))
SETUP_PYTHON, INSTALL, CHECK, REPORT_ERROR = ACTION["runs"]["steps"]
BASH = shutil.which("bash")
# Read before a test replaces HOME, so that pip finds its settings.
REAL_HOME = {"HOME": os.path.expanduser("~")}

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in runner needs links and bash")


class FakeRunner:
    def __init__(self, workspace, temp):
        self.workspace, self.temp = workspace, temp
        self.python_path = ""  # The output of actions/setup-python, which needs GitHub.
        temp.mkdir()

    def run_step(self, step, env=None, **inputs):
        values = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
        values |= {name.replace("_", "-"): value for name, value in inputs.items()}
        context = {f"inputs.{name}": value for name, value in values.items()}
        context[f"steps.{SETUP_PYTHON['id']}.outputs.python-path"] = self.python_path
        variables = {
            name: context[re.fullmatch(r"\$\{\{ (\S+) \}\}", expression)[1]]
            for name, expression in step["env"].items()
        }
        for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            (self.temp / name).write_text("")
            variables[name] = str(self.temp / name)
        variables |= {"GITHUB_ACTION_PATH": str(PACKAGE), "RUNNER_TEMP": str(self.temp)}
        variables |= {"GITHUB_BASE_REF": "main", "GITHUB_EVENT_PATH": "", **(env or {})}
        return self.workspace.run(BASH, "-eo", "pipefail", "-c", step["run"], env=variables)

    def check_event(self, name, payload, **inputs):
        (self.temp / "event.json").write_text(json.dumps(payload))
        env = {
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_BASE_REF": "",
            "GITHUB_REF_NAME": self.workspace.run_git("branch", "--show-current"),
        }
        return self.run_step(CHECK, env, **inputs)

    @property
    def outputs(self):
        lines = (self.temp / "GITHUB_OUTPUT").read_text().splitlines()
        return dict(line.split("=", 1) for line in lines)


@pytest.fixture
def runner(tmp_path):
    """A runner that uses this environment instead of the one that the install step creates."""
    branch = BranchShop(tmp_path / "shop")
    branch.write_feature()
    branch.replace_text("shop/tax.py", "20", "0")
    runner = FakeRunner(branch.commit_pending().clone(), tmp_path / "temp")
    (runner.temp / "mokata").symlink_to(sys.prefix)
    return runner


def test_no_input_is_pasted_into_a_script():
    assert not [step for step in (INSTALL, CHECK, REPORT_ERROR) if "${{" in step["run"]]


@pytest.mark.parametrize(
    ("fail_on_block", "code", "level"), [("true", 1, "error"), ("False", 0, "warning")]
)
def test_a_block_reaches_the_outputs_the_summary_and_the_file(runner, fail_on_block, code, level):
    result = runner.run_step(CHECK, fail_on_block=fail_on_block, comment_file="out/my report.md")
    expected = {"blocked": "true", "verdict": "block", "comment-file": "out/my report.md"}
    assert (result.code, runner.outputs) == (code, expected), result
    assert expected.keys() == ACTION["outputs"].keys()
    assert f"\n::{level} title=mokata%3A scope,file=shop/tax.py::" in result.out
    summary = (runner.temp / "GITHUB_STEP_SUMMARY").read_text(encoding="utf-8")
    assert "| AC1: 10% off 100 is 90 |" in summary
    assert runner.workspace.read("out/my report.md") == summary


def test_an_input_stays_text(runner):
    result = runner.run_step(CHECK, base="$(touch made); touch made")
    assert (result.code, runner.outputs["verdict"]) == (2, "error"), result
    assert not (runner.workspace.root / "made").exists()
    assert runner.run_step(CHECK, replay="yes").code == 2


@pytest.fixture
def develop_runner(tmp_path):
    """The default branch is `develop`. `work` has a violation, then a harmless commit."""
    branch = BranchShop(tmp_path / "shop")
    branch.run_git("branch", "-m", "main", "develop")
    branch.write_feature()
    branch.replace_text("shop/tax.py", "20", "0")
    branch.commit()
    branch.append("README.md", "More.\n")
    runner = FakeRunner(branch.commit_pending().clone(), tmp_path / "temp")
    runner.workspace.run_git("remote", "set-head", "origin", "--delete")  # as actions/checkout
    (runner.temp / "mokata").symlink_to(sys.prefix)
    return runner


def test_each_event_compares_with_its_own_base(develop_runner, subtests):
    runner = develop_runner
    base, previous = runner.workspace.run_git("rev-parse", "HEAD~2", "HEAD~1").split()
    runner.workspace.run_git("tag", "origin/develop")  # must not shadow the remote branch
    develop, work = ({"repository": {"default_branch": name}} for name in ("develop", "work"))
    for name, payload in [
        ("push", {**develop, "ref": "refs/heads/work", "before": previous}),
        ("push", {**develop, "ref": "refs/heads/work", "before": "0" * 40}),
        ("push", {**work, "ref": "refs/heads/work", "before": base}),
        ("workflow_dispatch", {**develop, "ref": "refs/heads/work"}),
        ("merge_group", {**work, "merge_group": {"base_sha": base}}),
        ("pull_request_review", {**work, "pull_request": {"base": {"ref": "develop"}}}),
    ]:
        with subtests.test(name):
            result = runner.check_event(name, payload)
            assert "shop/tax.py is outside the approved scope" in result.out, payload
            assert (result.code, runner.outputs["verdict"]) == (1, "block")


def test_a_scheduled_run_checks_the_last_commit_and_says_so(develop_runner):
    develop_runner.workspace.run_git("update-ref", "refs/remotes/origin/main", "HEAD~2")
    assert "before HEAD~1" in develop_runner.check_event("schedule", {}).assert_ok().out


def test_the_base_input_overrides_the_event(develop_runner):
    payload = {"merge_group": {"base_sha": "HEAD~2"}}
    develop_runner.check_event("merge_group", payload, base="HEAD~1").assert_ok()


def test_a_default_branch_that_was_not_fetched_is_an_error(develop_runner):
    result = develop_runner.check_event("push", {"repository": {"default_branch": "trunk"}})
    assert (result.code, develop_runner.outputs["verdict"]) == (2, "error")


def test_the_error_step_replaces_an_earlier_report(runner):
    target = runner.temp / "earlier.md"
    target.write_text(passing_report := render_ci_markdown(CiReport(CiVerdict.PASS, "Earlier.")))
    (runner.workspace.root / "report.md").symlink_to(target)
    assert (runner.run_step(CHECK, replay="yes").code, runner.outputs) == (2, {})
    assert REPORT_ERROR["if"] == "${{ always() && !steps.check.outputs.verdict }}"

    assert runner.run_step(REPORT_ERROR, comment_file="report.md\nverdict=pass").code == 2

    assert runner.outputs == {"blocked": "false", "verdict": "error", "comment-file": "report.md"}
    report = runner.workspace.read("report.md")
    assert report.startswith(render_ci_markdown(CiReport(CiVerdict.ERROR, "")).partition("**")[0])
    assert (runner.temp / "GITHUB_STEP_SUMMARY").read_text() == report
    assert target.read_text() == passing_report


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_the_install_step_names_the_required_python(runner, tmp_path):
    required = (ROOT / ".python-version").read_text().strip()
    assert SETUP_PYTHON["with"] == {"python-version": required, "update-environment": False}
    for name in (f"python{required}", "python3", "python"):
        write_script(tmp_path / "bin" / name, "exit 1")

    result = runner.run_step(INSTALL, {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}"})

    assert result.code == 2
    assert f"::error::mokata needs Python {required}" in result.out


@pytest.mark.parametrize("needs_library", [True, False])
def test_the_library_path_is_extended_only_if_python_needs_it(tmp_path, needs_library):
    python = tmp_path.resolve() / "bin" / "python"
    expected = f"/job/lib:{python.parents[1]}/lib" if needs_library else "/job/lib"
    write_script(python, f'[ "$LD_LIBRARY_PATH" = "{expected}" ]')
    env = {**os.environ, "LD_LIBRARY_PATH": "/job/lib"}

    subprocess.run([BASH, PACKAGE / "run-python.sh", python], env=env, check=True)


@pytest.mark.parametrize("report", [None, "<!-- mokata-check -->\n## mokata: BLOCK\n"])
def test_the_example_replaces_its_comment_with_or_without_a_report(tmp_path, report):
    example = yaml.safe_load((PACKAGE / "examples/github.yml").read_text(encoding="utf-8"))
    job = example["jobs"]["comment"]
    step = job["steps"][-1]
    assert all(item["if"].startswith("${{ always()") for item in (job, step))
    # Lists the comment 7, and records the request that updates it.
    write_script(tmp_path / "gh", 'case $* in *--paginate*) echo 7;; *) echo "$*" >request;; esac')
    if report:
        (tmp_path / "mokata-check-comment.md").write_text(report)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.defpath}", "GH_REPO": "owner/name"}

    subprocess.run([BASH, "-e", "-c", step["run"]], cwd=tmp_path, env=env, check=True)

    request = (tmp_path / "request").read_text()
    assert "PATCH repos/owner/name/issues/comments/7 -F body=@mokata-check-comment.md" in request
    expected = report or render_ci_markdown(CiReport(CiVerdict.ERROR, "")).partition("**")[0]
    assert (tmp_path / "mokata-check-comment.md").read_text().startswith(expected)


def create_src_layout_clone(tmp_path):
    files = {path.replace("shop/", "src/shop/"): text for path, text in FILES.items()}
    files["pyproject.toml"] = '[project]\nname = "shop"\nversion = "1"\n'
    branch = BranchShop(tmp_path / "shop", files)
    branch.write_spec(scope={"authorized": ["src/**"]})
    branch.write("tests/test_discount.py", NEW_TEST)
    branch.write("src/shop/cart.py", CART + DISCOUNT)
    clone = branch.commit_pending().clone()
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "job"], check=True)
    clone.env = {"PATH": f"{tmp_path / 'job/bin'}{os.pathsep}{os.defpath}"}
    return clone


@pytest.mark.install
def test_both_steps_prove_a_project_that_is_installed_editable(tmp_path):
    clone = create_src_layout_clone(tmp_path)
    clone.run("pip", "install", "-q", "-e", ".", "pytest", env=REAL_HOME).assert_ok()
    # The branch's modules must not shadow the Action's.
    for name in ("venv", "pip", "mokata_check_action"):
        clone.write(f"{name}.py", "raise SystemExit('imported from the branch')\n")
    runner = FakeRunner(clone, tmp_path / "temp")
    runner.python_path = sys.executable

    runner.run_step(INSTALL, REAL_HOME, install="--no-compile --retries 2").assert_ok()
    result = runner.run_step(CHECK, replay="true").assert_ok()
    assert "(base: red, head: green)" in result.out
    assert runner.outputs["blocked"] == "false"


@pytest.mark.install
def test_the_gitlab_recipe_runs(tmp_path):
    job = yaml.safe_load((PACKAGE / "examples/gitlab.yml").read_text(encoding="utf-8"))["mokata"]
    clone = create_src_layout_clone(tmp_path)
    base = clone.run_git("rev-parse", "origin/main")
    env = {**REAL_HOME, "MOKATA_SOURCE": str(ROOT), "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    # As in the job's image, the base interpreter is on PATH, so uv downloads none.
    env["PATH"] = os.pathsep.join([clone.env["PATH"], str(Path(sys.executable).resolve().parent)])
    clone.run("bash", "-ec", "\n".join(job["before_script"] + job["script"]), env=env).assert_ok()
    assert "| red | green | proved |" in clone.read(job["artifacts"]["paths"][0])


@pytest.mark.toolchain
def test_actionlint_accepts_the_workflows_and_the_actions_interface(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "actionlint")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    workflows = shutil.copytree(ROOT / ".github/workflows", tmp_path / ".github/workflows")
    shutil.copytree(PACKAGE, tmp_path / "action")
    # Named by a local path, the Action has its metadata and its inputs checked too.
    example = (PACKAGE / "examples/github.yml").read_text(encoding="utf-8")
    local = example.replace("OWNER/mokata/packages/mokata-check-action@COMMIT", "./action")
    assert local != example
    (workflows / "example.yml").write_text(local, encoding="utf-8")
    # actionlint does not read a composite action's steps, so they are given to it as a job's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps), encoding="utf-8")

    subprocess.run(["actionlint"], cwd=tmp_path, check=True)
    subprocess.run(["shellcheck", *PACKAGE.glob("*.sh"), *(ROOT / ".ci").iterdir()], check=True)


def test_the_pre_commit_hook_checks_the_branch(runner):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    result = runner.workspace.run(*hook["entry"].split())
    assert (result.code, "shop/tax.py is outside the approved scope" in result.out) == (1, True)
