import pytest

from mokata.admin.init import InitRequest
from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile
from mokata.config.stack import validate_manifest
from mokata.errors import MokataError, RefusedError
from mokata.govern import proposals, write_gate
from mokata.govern.change import ReceiptStatus
from mokata.project import Project
from mokata.sessions.caller import Caller, Interface, record_activity
from support.in_process import run_cli
from support.wiring import (
    create_repository,
    read_json,
    read_tree,
    run_setup,
    run_unsetup,
    write_file,
)


@pytest.fixture
def root(tmp_path):
    return create_repository(tmp_path / "project")


def run_init(root, **fields):
    project = Project.from_root(str(root))
    caller = Caller.detect(project, Interface.CLI)
    return write_gate.submit_request(project, caller, InitRequest(**fields), assume_yes=True)


def simulate_guarded_agent(root, monkeypatch):
    record_activity(Project.from_root(str(root)), "s1", "claude")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")


@pytest.mark.parametrize("profile", Profile)
def test_init_writes_a_valid_project_and_wires_nothing(profile, root):
    assert "No coding client is wired" in run_init(root, profile=profile).preview

    assert validate_manifest(Manifest.read(Project.from_root(str(root)))).profile == profile
    assert (root / ".mokata/.gitignore").read_text() == "temp_local/\n"
    assert "## Article 1 — " in (root / ".mokata/constitution.md").read_text("utf-8")
    assert read_tree(root) == {}


@pytest.mark.parametrize("directory", [".", "packages/shop"])
def test_hatchling_is_kept_from_publishing_local_state(root, directory):
    (root / ".gitignore").write_bytes(b"# caf\xe9\r\n.env")
    write_file(root, f"{directory}/pyproject.toml", '[build-system]\nrequires = ["hatchling"]\n')

    assert " .gitignore" in run_init(root / directory).preview
    assert " .gitignore" not in run_init(root / directory, force=True).preview

    ignored = (root / directory / ".gitignore").read_bytes()
    assert ignored == b"# caf\xe9\r\n.env\r\n.mokata/temp_local/\r\n"


def test_detected_test_command_is_shown_and_stored(root):
    write_file(root, "go.mod", "module example\n")
    assert "Test command: go test ./..." in run_init(root).preview
    assert (
        Manifest.read(Project.from_root(str(root))).get_setting("baseline.test_command")
        == "go test ./..."
    )


def test_second_init_names_what_a_teammate_runs(root):
    run_init(root)
    with pytest.raises(MokataError, match="mokata setup claude"):
        run_init(root, client="claude")


def test_force_replaces_even_a_broken_manifest_and_nothing_else(root):
    write_file(root, ".mokata/manifest.json", "{broken")
    preserved_files = [
        write_file(root, f".mokata/{name}", "Ours.") for name in ("constitution.md", "memory.db")
    ]
    write_file(root, ".mokata/.gitignore", "notes/")

    assert "-{broken" in run_init(root, force=True, profile=Profile.MINIMAL).preview

    assert read_json(root, ".mokata/manifest.json")["profile"] == "minimal"
    assert [file.read_text() for file in preserved_files] == ["Ours.", "Ours."]
    assert (root / ".mokata/.gitignore").read_text() == "notes/\ntemp_local/\n"


def test_wiring_failure_does_not_fail_the_init(root):
    write_file(root, ".claude/settings.json", "{broken")

    receipt = run_init(root, client="claude")

    assert receipt.status is ReceiptStatus.COMMITTED
    assert "cannot be wired. .claude/settings.json is not valid JSON" in receipt.preview
    assert read_tree(root) == {".claude": None, ".claude/settings.json": b"{broken"}


def test_agent_may_run_a_first_init(root, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    assert run_init(root, client="claude").status is ReceiptStatus.COMMITTED
    assert "PreToolUse" in read_json(root, ".claude/settings.json")["hooks"]


def test_init_over_mcp_commits_once_a_person_approves(root):
    project, agent = Project.from_root(str(root)), Caller(Interface.MCP)
    proposed = write_gate.submit_request(project, agent, InitRequest(client="claude"))
    assert not (root / ".mokata/manifest.json").exists()

    proposals.approve_proposal(
        project, proposals.get_proposal(project, proposed.proposal_id), "pat"
    )

    assert (
        write_gate.redeem_proposal(project, agent, proposed.proposal_id).status
        is ReceiptStatus.COMMITTED
    )
    assert (root / ".mcp.json").exists()


def test_guarded_agent_can_only_propose_to_reinitialize_or_unwire(root, monkeypatch):
    run_init(root, client="claude")
    before = read_tree(root, exclude=[".git", "temp_local"])
    simulate_guarded_agent(root, monkeypatch)

    assert run_init(root, force=True, profile=Profile.MINIMAL).status is ReceiptStatus.PROPOSED
    assert run_unsetup(root).status is ReceiptStatus.PROPOSED
    assert read_tree(root, exclude=[".git", "temp_local"]) == before


def test_only_a_person_can_nest_a_project(root, monkeypatch):
    run_init(root)
    (root / "src").mkdir()
    with monkeypatch.context() as patch:
        simulate_guarded_agent(root, patch)
        with pytest.raises(RefusedError, match="self-protect"):
            run_init(root / "src")
    assert not (root / "src/.mokata").exists()

    assert run_init(root / "src").status is ReceiptStatus.COMMITTED


def test_home_directory_does_not_become_a_project(scratch_home):
    with pytest.raises(MokataError, match="--scope user"):
        run_setup(scratch_home)
    run_setup(scratch_home, scope="user")

    assert (scratch_home / ".claude/settings.json").exists()
    assert not (scratch_home / ".mokata").exists()


def test_setup_in_a_subdirectory_wires_the_project_and_keeps_its_manifest(root):
    run_init(root, profile=Profile.MINIMAL)
    (root / "src").mkdir()

    run_setup(root / "src")

    assert (root / ".mcp.json").exists()
    assert read_json(root, ".mokata/manifest.json")["profile"] == "minimal"
    run_setup(root, force=True, profile=Profile.FULL)
    assert read_json(root, ".mokata/manifest.json")["profile"] == "full"


def test_setup_can_leave_out_the_hooks_and_heeds_the_status_line_setting(root):
    assert "no gate is enforced" in run_setup(root, hooks=False).preview
    assert "hooks" not in read_json(root, ".claude/settings.json")
    manifest = read_json(root, ".mokata/manifest.json")
    write_file(
        root, ".mokata/manifest.json", {**manifest, "settings": {"ux": {"statusline": False}}}
    )

    run_setup(root)

    assert {"hooks", "statusLine"} & read_json(root, ".claude/settings.json").keys() == {"hooks"}


def test_unsetup_does_not_make_a_directory_a_project(root):
    handler = {"type": "command", "command": "mokata-hook guard"}
    write_file(root, ".claude/settings.json", {"hooks": {"Stop": [{"hooks": [handler]}]}})

    run_unsetup(root)

    assert read_tree(root, exclude=[".git"]) == {}


def test_init_says_so_if_the_proof_will_lack_a_repository(root, tmp_path):
    (tmp_path / "plain").mkdir()
    assert "git init" in run_cli(tmp_path / "plain", "init", "--yes").assert_ok().out
    assert "git init" not in run_cli(root, "init", "--yes").assert_ok().out
