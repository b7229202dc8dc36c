import json
import os
import venv

import pytest

from mokata.admin.bench import LATENCY_BUDGETS_MS
from mokata.project import MANIFEST_PATH
from support.in_process import run_cli
from support.reference import get_reference_file
from support.shop import BIN, Shop
from support.wiring import read_json, read_tree, run_setup, write_file


def collect_findings(root, env=None):
    result = run_cli(root, "doctor", "--json", env=env)
    problems = [check for check in result.json if check["level"] in ("warning", "error")]
    assert all(check["fix"] for check in problems)
    assert result.code == any(check["level"] == "error" for check in problems)
    return [
        (check["level"], check["subject"]) for check in problems if check["subject"] != "wiring"
    ]


def read_matrix_statuses(root):
    rows = run_cli(root, "doctor", "--matrix", "--json").json["matrix"]
    return {row["name"]: row["status"] for row in rows}


def test_a_healthy_project_gets_a_short_report_and_is_not_written_to(shop):
    run_setup(shop.root)
    before = read_tree(shop.root, exclude=[".git"])
    lines = run_cli(shop.root, "doctor").assert_ok().out.splitlines()
    assert lines[-1] == "No problems found."
    assert len(lines) <= 12
    assert read_tree(shop.root, exclude=[".git"]) == before


@pytest.mark.parametrize("profile", ["minimal", "standard", "full", "custom"])
def test_no_profile_has_a_false_finding(shop, profile):
    manifest = json.loads(get_reference_file(f"manifests/{profile}.json").read_text())
    manifest["settings"] = {"baseline": {"test_command": "make"}, "events": {"enabled": True}}
    write_file(shop.root, MANIFEST_PATH, manifest)
    assert collect_findings(shop.root, {"PATH": os.defpath}) == []


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        (
            '"settings": {',
            '"settings": {"gates": {"require_runs": true}, ',
            ("warning", "manifest"),
        ),
        ('"settings": {', '"settings": {"trust": {"mcp": "yolo"}, ', ("error", "manifest")),
        (
            '"settings": {',
            '"settings": {"memory": {"embedder": "x"}, ',
            ("warning", "retrieval stack"),
        ),
        ('["sqlite"]', '["sqlite", "grep"]', ("error", "memory_store")),
        ('"python -m pytest -q"', '""', ("warning", "tests")),
        ('"manifest_version": 1,', '"manifest_version": 1', ("error", "manifest")),
    ],
)
def test_a_manifest_error_is_one_finding_with_its_fix(shop, old, new, finding):
    shop.replace_text(MANIFEST_PATH, old, new)
    assert collect_findings(shop.root) == [finding]


def test_a_directory_without_git_gets_a_warning(tmp_path):
    assert collect_findings(Shop(tmp_path / "plain", git=False).root) == [("warning", "git")]


def test_a_broken_adapter_is_an_error_and_its_failure_is_remembered(shop, tmp_path):
    write_file(tmp_path, "bin/code-review-graph", "#!/bin/sh\nexit 3\n").chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{BIN}{os.pathsep}{os.defpath}"}
    run_cli(shop.root, "reconfigure", "--add", "code-review-graph", "--yes", env=env).assert_ok()
    assert collect_findings(shop.root, env) == [("error", "code_graph")]
    run_cli(shop.root, "query", "callers", "total", env=env).assert_ok()
    assert ("warning", "degraded this session") in collect_findings(shop.root, env)


def test_an_adapter_that_is_only_slow_is_no_error(shop, tmp_path):
    write_file(tmp_path, "bin/code-review-graph", "#!/bin/sh\nexec sleep 30\n").chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{BIN}{os.pathsep}{os.defpath}"}
    timeout_option = "--set=tools.code-review-graph.config.timeout_seconds=0.2"
    run_cli(
        shop.root, "reconfigure", "--add=code-review-graph", timeout_option, "--yes", env=env
    ).assert_ok()
    assert collect_findings(shop.root, env) == [("warning", "code_graph")]


def test_the_matrix_grades_each_component_without_changing_the_exit_code(shop):
    run_cli(shop.root, "config", "set", "tools.ast.enabled", "false", "--yes").assert_ok()
    assert "fail  " in run_cli(shop.root, "doctor", "--matrix").assert_ok().out
    expected = {"claude: hooks": "fail", "code_graph": "degraded", "memory_store": "pass"}
    assert expected.items() <= read_matrix_statuses(shop.root).items()

    run_setup(shop.root)
    settings = read_json(shop.root, ".claude/settings.json")
    del settings["hooks"]["Stop"]
    write_file(shop.root, ".claude/settings.json", settings)
    (shop.root / ".mcp.json").unlink()
    expected = {"claude: hooks": "degraded", "claude: MCP server": "fail", "claude: skills": "pass"}
    assert expected.items() <= read_matrix_statuses(shop.root).items()
    assert run_cli(shop.root, "doctor").code == 1


def test_bench_times_each_path_and_writes_nothing(shop, scratch_home):
    write_file(scratch_home, ".claude/settings.json", {"statusLine": {"command": "touch ~/ran"}})
    run_cli(shop.root, "memory", "add", "database", "the tests use Postgres", "--yes").assert_ok()
    before = read_tree(shop.root, exclude=[".git"])

    result = (
        shop.run_cli("bench", "--repeat=2", "--json", env={"MOKATA_PERF_RELAX": "1e6"})
        .assert_ok()
        .json
    )

    budgets = {timing["name"]: timing["budget_ms"] / 1e6 for timing in result["timings"]}
    assert budgets == LATENCY_BUDGETS_MS
    assert all(0 < t["min_ms"] <= t["median_ms"] <= t["max_ms"] for t in result["timings"])
    assert read_tree(shop.root, exclude=[".git"]) == before
    assert not (scratch_home / "ran").exists()


def test_bench_fails_over_budget_and_refuses_a_bad_factor(shop):
    over = shop.run_cli("bench", "--repeat=1", env={"MOKATA_PERF_RELAX": "1e-9"})
    assert (over.code, over.out.count("FAIL")) == (1, len(LATENCY_BUDGETS_MS))
    assert "positive" in run_cli(shop.root, "bench", env={"MOKATA_PERF_RELAX": "nan"}).err


@pytest.mark.parametrize(
    ("key", "value", "level"),
    [
        ("baseline.test_command", "no-such-runner -q", "warning"),
        ("baseline.test_command", "./gradlew test", "warning"),
        ("baseline.test_commands.gone", "git status", "warning"),
        ("python", "no/such/env", "error"),
        ("baseline.test_command", "cd shop && FAST=1 ./anything", None),
    ],
)
def test_a_test_command_that_cannot_start_is_found(shop, key, value, level):
    run_cli(shop.root, "config", "set", f"settings.{key}", value, "--yes").assert_ok()
    assert collect_findings(shop.root) == ([(level, "tests")] if level else [])


def test_an_environment_without_pytest_is_found(shop, tmp_path):
    venv.create(tmp_path / "bare", symlinks=os.name != "nt")
    for key, value in ("python", tmp_path / "bare"), ("baseline.test_command", "python -m pytest"):
        run_cli(shop.root, "config", "set", f"settings.{key}", str(value), "--yes").assert_ok()
    assert "as pytest was not found" in run_cli(shop.root, "doctor").out
