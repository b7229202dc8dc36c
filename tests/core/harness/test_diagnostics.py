import os
import sys

import pytest

from mokata.diagnostics import DiagnosticLevel
from mokata.harness import diagnostics, probes
from mokata.harness.clients import CLIENTS
from mokata.harness.diagnostics import (
    NOT_WIRED_CHECK,
    ProbeLevel,
    check_wiring,
    summarize_enforcement,
)
from mokata.harness.install_target import InstallScope, InstallTarget
from mokata.harness.trust import is_trusted_by_client
from support.wiring import BARE_PATH, read_json, read_tree, run_setup, write_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
SETTINGS = ".claude/settings.json"


@pytest.fixture(autouse=True)
def bare_path(monkeypatch):
    monkeypatch.setenv("PATH", BARE_PATH)


@pytest.fixture
def stub_server(monkeypatch):
    """Stub the server probe, because the real server takes a second to start."""
    monkeypatch.setattr(probes, "fetch_server_version", lambda argv, root: diagnostics.__version__)


def collect_messages(root, level, **options):
    checks = check_wiring(str(root), **options)
    return " ".join(f"{check.message} {check.fix}" for check in checks if check.level is level)


def test_nothing_wired_is_an_error_even_without_a_project(tmp_path):
    assert check_wiring(str(tmp_path)) == (NOT_WIRED_CHECK,)
    assert NOT_WIRED_CHECK.level is DiagnosticLevel.ERROR


def test_fresh_wiring_of_every_client_works_but_is_not_called_enforcing(root):
    for client in CLIENTS:
        run_setup(root, client)
    before = read_tree(root, exclude=[".git"])

    checks = check_wiring(str(root))

    assert {check.level for check in checks} == {DiagnosticLevel.OK, DiagnosticLevel.INFO}
    assert {c.subject for c in checks if "refuse a made-up secret" in c.message} == set(CLIENTS)
    assert any("answers, with version" in check.message for check in checks)
    assert "not yet seen enforcing" in summarize_enforcement(checks)
    assert read_tree(root, exclude=[".git"]) == before


def test_user_scope_is_checked_outside_any_project(tmp_path, stub_server):
    run_setup(tmp_path, "gemini", "user")
    assert "refuse a made-up secret" in collect_messages(tmp_path, DiagnosticLevel.OK)
    assert not collect_messages(tmp_path, DiagnosticLevel.ERROR)


def test_enforcing_requires_a_fired_hook_and_a_trusting_client(root, scratch_home, stub_server):
    run_setup(root, "gemini")
    marker = write_file(root, ".mokata/temp_local/fired/gemini.before-tool", "")
    os.utime(marker, (0, marker.stat().st_mtime - 7300))
    assert "does not trust" in collect_messages(root, DiagnosticLevel.WARNING)
    assert "are enforcing" not in collect_messages(root, DiagnosticLevel.OK)

    write_file(scratch_home, ".gemini/trustedFolders.json", {str(root.parent): "TRUST_FOLDER"})

    assert (
        summarize_enforcement(check_wiring(str(root))) == "The gates are enforcing here in gemini."
    )
    assert "before-tool 2 hours ago" in collect_messages(root, DiagnosticLevel.INFO)
    assert "are enforcing" not in collect_messages(
        root, DiagnosticLevel.OK, probe_level=ProbeLevel.NOTHING
    )


@pytest.mark.parametrize(
    ("client", "name", "settings"),
    [
        ("claude", ".claude.json", '{"projects": {"@": {"hasTrustDialogAccepted": true}}}'),
        ("copilot", ".copilot/config.json", '// managed\n{"trustedFolders": ["@"]}'),
    ],
)
def test_trust_is_read_from_the_clients_own_file(client, name, settings, root, scratch_home):
    write_file(scratch_home, name, settings.replace("@", str(root)))

    assert is_trusted_by_client(client, InstallTarget(InstallScope.PROJECT, str(root))) is True
    assert is_trusted_by_client(client, InstallTarget(InstallScope.PROJECT, f"{root} 2")) is False


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (SETTINGS, "|NotebookEdit", "", "settings.json is missing, or is not what"),
        (SETTINGS, "{", "{{", "not valid JSON"),
        (SETTINGS, "{", "{\0", "not UTF-8"),
        (SETTINGS, "{", '{"disableAllHooks": true,', "`disableAllHooks`"),
        (".mcp.json", "exit", "touch ran", ".mcp.json is missing, or is not what"),
        (".mokata/launch.sh", "shift", "touch ran", "launch.sh is missing, or is not what"),
        (".mokata/temp_local/install", "v1 ", "v1 /gone", "cannot find mokata-hook"),
    ],
)
def test_broken_wiring_is_an_error_and_is_not_run(name, old, new, cause, root, stub_server):
    run_setup(root)
    write_file(root, name, (root / name).read_text("utf-8").replace(old, new, 1))

    assert cause in collect_messages(root, DiagnosticLevel.ERROR)

    assert not (root / "ran").exists()
    if (
        "mokata setup claude"
        in collect_messages(root, DiagnosticLevel.ERROR, probe_level=ProbeLevel.NOTHING)
        or "find" in cause
    ):
        run_setup(root)
        assert not collect_messages(
            root,
            DiagnosticLevel.ERROR,
            probe_level=ProbeLevel.PROGRAMS if "find" in cause else ProbeLevel.NOTHING,
        )


def test_executable_inside_the_repository_is_reported_and_not_run(root, stub_server):
    run_setup(root)
    write_file(root, "bin/mokata-hook", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    write_file(root, ".mokata/temp_local/install", "v1 bin\n")

    assert "another installation" in collect_messages(root, DiagnosticLevel.WARNING)
    assert not (root / "ran").exists()


def test_client_without_hooks_is_not_wired(root):
    run_setup(root, hooks=False)
    assert NOT_WIRED_CHECK in check_wiring(str(root), probe_level=ProbeLevel.NOTHING)


def test_removing_the_status_line_and_grants_is_not_reported(root):
    run_setup(root)
    write_file(root, SETTINGS, {"hooks": read_json(root, SETTINGS)["hooks"]})
    assert not collect_messages(
        root, DiagnosticLevel.ERROR, probe_level=ProbeLevel.NOTHING
    ) + collect_messages(root, DiagnosticLevel.WARNING, probe_level=ProbeLevel.NOTHING)


def test_hook_that_allows_a_secret_fails_its_probe(root):
    with pytest.raises(probes.ProbeError, match="does not refuse"):
        probes.probe_hook(["true"], str(root), "before-tool")


def test_server_of_another_version_is_an_error(root, monkeypatch):
    run_setup(root)
    monkeypatch.setattr(probes, "fetch_server_version", lambda argv, root: "0.0.1")
    assert "is version 0.0.1" in collect_messages(root, DiagnosticLevel.ERROR)


@pytest.mark.parametrize("script", ["exit 1", "echo noise; exec sleep 60"])
def test_server_that_ends_or_hangs_fails_its_probe(script, root, monkeypatch):
    monkeypatch.setattr(probes, "_TIMEOUT_SECONDS", 0.2)
    with pytest.raises(probes.ProbeError, match="without answering"):
        probes.fetch_server_version(["sh", "-c", script], str(root))


def test_server_whose_sdk_cannot_load_is_an_error_that_says_why(root, tmp_path, monkeypatch):
    run_setup(root)
    # The tests may run from a checkout, which has no record of installed packages.
    monkeypatch.setattr("mokata_mcp.requirements.has_intact_dependencies", lambda: True)
    assert "packages that it needs are installed" in collect_messages(
        root, DiagnosticLevel.OK, probe_level=ProbeLevel.PROGRAMS
    )

    write_file(tmp_path, "shadow/mcp/__init__.py", "raise ImportError('half an SDK')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "shadow"))
    assert "Its stderr ends with: `ImportError: half an SDK" in collect_messages(
        root, DiagnosticLevel.ERROR
    )

    monkeypatch.setattr("mokata_mcp.requirements.has_intact_dependencies", lambda: False)
    assert "half an SDK" in collect_messages(
        root, DiagnosticLevel.ERROR, probe_level=ProbeLevel.PROGRAMS
    )


def test_plugin_alone_counts_as_wiring_unless_the_project_disables_it(root, scratch_home):
    write_file(scratch_home, SETTINGS, {"enabledPlugins": {"mokata@mokata": True}})
    assert "plugin is enabled" in collect_messages(
        root, DiagnosticLevel.OK, probe_level=ProbeLevel.NOTHING
    )
    assert "plugin cannot find mokata-hook" in collect_messages(root, DiagnosticLevel.ERROR)

    write_file(root, SETTINGS, {"enabledPlugins": {"mokata@mokata": False}})
    assert check_wiring(str(root)) == (NOT_WIRED_CHECK,)


def test_client_whose_trust_cannot_be_read_is_not_called_enforcing(root, stub_server):
    run_setup(root, "cursor")
    write_file(root, ".mokata/temp_local/fired/cursor.before-tool", "")

    assert "still trusts them cannot be read" in collect_messages(root, DiagnosticLevel.INFO)
    assert "not yet seen enforcing" in summarize_enforcement(check_wiring(str(root)))


def test_plugin_that_starts_another_installation_is_not_reported_as_working(root, scratch_home):
    write_file(scratch_home, SETTINGS, {"enabledPlugins": {"mokata@mokata": True}})
    write_file(scratch_home, ".local/bin/mokata-hook", "#!/bin/sh\n").chmod(0o755)

    assert "another installation" in collect_messages(root, DiagnosticLevel.WARNING)
    assert "refuse a made-up secret" not in collect_messages(root, DiagnosticLevel.OK)
