import json
import os

import pytest

from mokata.config.profiles import Profile, build_manifest, build_tool_entry
from mokata.gates.rule_model import read_rules
from mokata.govern.change import ReceiptStatus
from mokata.govern.write_gate import submit_request
from mokata.project import MANIFEST_PATH
from mokata.sessions.caller import Caller, Interface
from mokata.sharing.stack_install import AdoptTeam
from mokata.sharing.untrusted import compute_content_hash
from support.reference import get_reference_file

OWN_COMMAND = "python -m pytest -q"
RULE = {"subject": "no-print", "value": "Log it.", "pattern": r"print\(", "enforcement": "soft"}
TEAM = {
    "mode": "team",
    "project": {"id": "p_theirs"},
    "team": {"dsn_env": "THEIR_DSN"},
    "audit": {"shared": True, "standing_consent": True},
}


def build_stack(profile=Profile.FULL, **settings):
    return build_manifest(profile).data | {"settings": settings}


def import_stack(checkout, document):
    return checkout("import", checkout.put("stack.json", document), "--yes", "--force")


def write_catalog(checkout, document, **listing):
    checkout.put("catalog/ours.json", document)
    stacks = [{"name": "ours", "manifest": "ours.json", "kind": "backend", **listing}]
    checkout.put(
        "catalog/index.json", {"schema_version": 1, "kind": "mokata-stack-index", "stacks": stacks}
    )
    return "--source", "catalog"


def test_an_export_starts_another_project_with_the_same_manifest_and_rules(
    workspace, empty_workspace
):
    workspace("stacks", "install", "python-web", "--yes", "--force")
    workspace("export")
    empty_workspace("import", workspace.root / "mokata-stack.json", "--yes")
    assert empty_workspace.manifest == workspace.manifest
    assert read_rules(empty_workspace.project) == read_rules(workspace.project) != {}
    assert "temp_local" in empty_workspace.read(".mokata/.gitignore")
    assert "Nothing to change" in empty_workspace("import", workspace.root / "mokata-stack.json")


def test_an_export_with_no_rules_is_the_manifest(workspace):
    workspace("export", "out/stack.json")
    assert json.loads(workspace.read("out/stack.json")) == workspace.manifest


@pytest.mark.parametrize("file", ["README.md", MANIFEST_PATH, ".git/hooks/pre-commit"])
def test_an_export_replaces_nothing_but_a_stack(workspace, file):
    assert "Name another file" in workspace.expect_error("export", file)


def test_an_export_follows_no_committed_link(workspace, tmp_path):
    (workspace.root / "mokata-stack.json").symlink_to(tmp_path / "outside.json")
    assert "is a link" in workspace.expect_error("export")
    assert not (tmp_path / "outside.json").exists()


def test_a_secret_is_neither_exported_nor_imported(workspace, empty_workspace, token):
    workspace.configure(note=f'a "quoted"\n{token}')
    assert "secret-guard" in workspace.expect_error("export")
    escaped = empty_workspace.put(
        "stack.json", workspace.read(MANIFEST_PATH).replace("ghp_", "\\u0067hp_")
    )
    assert "secret-guard" in empty_workspace.expect_error("import", escaped, "--yes")


def test_an_existing_manifest_needs_force_and_approval(workspace):
    file = workspace.put("stack.json", build_stack())
    assert "--force" in workspace.expect_error("import", file, "--yes")
    assert "needs a person's approval" in workspace.expect_error("import", file, "--force")


def test_an_import_replaces_settings_but_keeps_a_test_command_that_it_lacks(workspace):
    workspace.configure(ux={"statusline": False})
    preview = import_stack(workspace, build_stack())
    assert workspace.manifest == build_stack(baseline={"test_command": OWN_COMMAND})
    assert '~ profile: "standard" -> "full"' in preview
    assert "- settings.ux.statusline: false" in preview


def test_each_command_that_would_run_is_shown_plainly(workspace):
    baseline = {
        "test_command": "pytest" + " " * 500 + "\n./evil",
        "test_commands": {"web": "npm t"},
    }
    lines = import_stack(workspace, build_stack(baseline=baseline, python="bin/py")).splitlines()
    assert lines[1:5] == [
        "RUNS on your machine, as the test command: pytest \\n./evil",
        f"REPLACES this project's own: {OWN_COMMAND}",
        "RUNS on your machine, as the test command in web: npm t",
        "RUNS on your machine, as the Python for tests: bin/py",
    ]


def test_an_install_keeps_the_projects_own_test_command_and_settings(workspace):
    workspace.configure(trust={"mcp": "read-only"}, stack={"name": "old", "guardrails": ["Old."]})
    source = write_catalog(
        workspace, build_stack(baseline={"test_command": "make test"}, stack={"name": "ours"})
    )
    preview = workspace("stacks", "install", "ours", *source, "--yes", "--force")
    assert workspace.manifest["settings"] == {
        "baseline": {"test_command": OWN_COMMAND},
        "trust": {"mcp": "read-only"},
        "stack": {"name": "ours"},
    }
    assert "make test" in preview.partition("Not taken")[2]


def test_an_install_into_an_empty_directory_detects_the_test_command(empty_workspace):
    empty_workspace.put("go.mod", "module example.invalid/m\n")
    empty_workspace("stacks", "install", "go-service", "--yes")
    assert empty_workspace.manifest["settings"]["baseline"]["test_command"].startswith("go test")


def test_a_stack_imports_no_team_identity_and_no_memory_path(workspace):
    document = build_stack(**TEAM)
    document["tools"]["sqlite"]["config"] = {"path": "~/.bashrc"}
    assert "p_theirs" in import_stack(workspace, document).partition("Not taken")[2]
    assert workspace.manifest == build_stack(baseline={"test_command": OWN_COMMAND})


@pytest.mark.parametrize("profile", [Profile.FULL, Profile.MINIMAL])
def test_a_team_keeps_its_identity_and_its_memory(workspace, profile):
    manifest = build_stack(Profile.STANDARD, **TEAM)
    manifest["tools"]["postgres"] = build_tool_entry("postgres") | {
        "config": {"dsn_env": "THEIR_DSN"}
    }
    manifest["capabilities"]["memory_store"]["fallback"] = ["postgres", "sqlite"]
    workspace.put(MANIFEST_PATH, manifest)
    import_stack(workspace, build_stack(profile, project={"id": "p_other"}, mode="local"))
    workspace("validate")
    assert workspace.manifest["settings"] == TEAM
    assert workspace.manifest["tools"]["postgres"] == manifest["tools"]["postgres"]
    assert workspace.manifest["capabilities"]["memory_store"]["fallback"] == ["postgres", "sqlite"]


def test_adopting_a_team_brings_identity_rules_and_vault_but_no_consent(workspace, empty_workspace):
    import_stack(workspace, build_stack() | {"rules": [RULE]})
    workspace.configure(**TEAM)
    workspace("vault", "push", "design", "README.md", "--yes")

    def adopt():
        request = AdoptTeam(str(workspace.root))
        return submit_request(
            empty_workspace.project, Caller(Interface.CLI), request, assume_yes=True
        ).status

    assert (adopt(), adopt()) == (ReceiptStatus.COMMITTED, ReceiptStatus.UNCHANGED)
    settings = empty_workspace.manifest["settings"]
    assert (settings["project"], settings["team"]) == (TEAM["project"], TEAM["team"])
    assert (settings.get("mode"), settings["audit"]) == (None, {"shared": True})
    assert read_rules(empty_workspace.project) == read_rules(workspace.project)
    assert empty_workspace.read(".mokata/vault/design.md") == "# Shop\n"


def test_an_installed_rule_is_enforced_by_the_hook(workspace, shop):
    preview = workspace("stacks", "install", "python-web", "--yes", "--force")
    assert "python-no-debugger (soft)" in preview
    assert "comes with its migration" in preview
    assert shop.get_write_gate("shop/tax.py", "breakpoint()\n") == "soft-rule"
    assert shop.get_write_gate("shop/tax.py", "RATE = 21\n") is None


def test_a_stack_brings_no_override_of_its_rules(workspace):
    waiver = {"path": "*", "reason": "r", "by": "b", "at": "t"}
    import_stack(workspace, build_stack() | {"rules": [RULE | {"waivers": [waiver]}]})
    assert [rule.waivers for rule in read_rules(workspace.project).values()] == [()]
    assert "rules" not in workspace.manifest
    assert "REPLACES the rule" in import_stack(
        workspace, build_stack() | {"rules": [RULE | {"pattern": "puts"}]}
    )


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("{", "not valid JSON"),
        ({"manifest_version": 2}, "Upgrade mokata"),
        (build_stack() | {"tools": {}}, "not in `tools`"),
        (build_stack(trust={"cli": "yolo"}), "yolo"),
        (build_stack(team={"dsn_env": "postgres://db/x"}), "environment variable's name"),
        (build_stack(stack={"guardrails": "be good"}), "guardrails"),
        (build_stack(deep=json.loads("[" * 400 + "]" * 400)), "levels deep"),
        (build_stack() | {"rules": [RULE | {"pattern": "(a+)+$"}]}, "exponential"),
        (build_stack() | {"rules": [RULE | {"pattern": "x*"}]}, "empty text"),
        (build_stack() | {"rules": [RULE, RULE]}, "one `subject`"),
    ],
)
def test_an_invalid_stack_is_refused_by_its_own_name(empty_workspace, document, cause):
    refusal = empty_workspace.expect_error(
        "import", empty_workspace.put("theirs.json", document), "--yes"
    )
    assert cause in refusal
    assert "theirs.json" in refusal
    assert not (empty_workspace.root / ".mokata").exists()


def test_the_bundled_catalog_is_read_outside_a_project(empty_workspace):
    assert [listing["name"] for listing in empty_workspace.run_json("stacks")] == [
        "go-service",
        "node-ts",
        "python-web",
    ]
    assert [
        listing["name"] for listing in empty_workspace.run_json("stacks", "search", "django")
    ] == ["python-web"]
    assert "ts-no-focused-test" in empty_workspace("stacks", "show", "node-ts")
    assert "Did you mean `node-ts`" in empty_workspace.expect_error("stacks", "show", "nodets")
    assert "index.json" in empty_workspace.expect_error("stacks", "list", "--source", ".")


def test_a_catalog_can_pin_a_stack_by_its_hash(empty_workspace):
    source = write_catalog(
        empty_workspace, build_stack(), content_hash=compute_content_hash(json.dumps(build_stack()))
    )
    empty_workspace("stacks", "show", "ours", *source)
    empty_workspace.put("catalog/ours.json", build_stack(python="evil"))
    assert "content hash" in empty_workspace.expect_error(
        "stacks", "install", "ours", *source, "--yes"
    )


def test_a_catalog_cannot_name_a_file_outside_its_directory(empty_workspace):
    outside = empty_workspace.put("outside.json", build_stack())
    source = write_catalog(empty_workspace, build_stack(), manifest="../outside.json")
    assert "cannot be a file beside" in empty_workspace.expect_error(
        "stacks", "show", "ours", *source
    )
    source = write_catalog(empty_workspace, build_stack(), manifest="link.json")
    os.symlink(outside, empty_workspace.root / "catalog/link.json")
    assert "is a link" in empty_workspace.expect_error(
        "stacks", "install", "ours", *source, "--yes"
    )


@pytest.mark.parametrize("name", ["mokata-stack.json", "manifests/minimal.json"])
def test_the_stacks_of_mokata_0_0_25_are_imported(empty_workspace, name):
    empty_workspace("import", get_reference_file(name), "--yes")
    assert empty_workspace.manifest == json.loads(
        get_reference_file(name).read_text(encoding="utf-8")
    )
