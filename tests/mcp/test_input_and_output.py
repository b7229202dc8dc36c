"""Bad arguments get a clear error, and every result is bounded and free of secrets."""

import json

import pytest

from mokata.errors import MokataError
from mokata.ledger import journal
from mokata.ledger.transaction import Transaction
from mokata.project import MANIFEST_PATH
from mokata_mcp import results
from mokata_mcp.tools import TOOLS, project
from support.shop import SPEC, Shop

CRITERION = SPEC["criteria"][0]


@pytest.mark.parametrize("tool", ["spec_emit", "spec_amend"])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"scoep": {}}, "`scoep` is not a known key"),
        ({"scope": {"authorised": ["a.py"]}}, "`scope.authorised` is not"),
        ({"scope": {"deferred": [{"id": "D1", "path": "a"}]}}, "`scope.deferred[0].path` is not"),
        ({"criteria": [CRITERION | {"test": "x"}]}, "`criteria[0].test` is not"),
        ({"criteria": [CRITERION | {"kind": "kept"}]}, "`criteria[0].kind` cannot be"),
        ({"tests": "test_discount"}, "`tests` is text"),
        ({"title": 3}, "`title` is a whole number"),
    ],
)
def test_an_invalid_spec_key_is_named_and_nothing_is_staged(agent, tool, change, expected):
    result = agent(tool, **SPEC | change)

    assert (result["status"], result["operation"], result["isError"]) == ("error", tool, True)
    assert expected in result["reason"]
    assert result["hint"]
    assert agent.read_ledger() == []


def test_every_tool_refuses_an_unknown_argument(agent):
    for tool in TOOLS:
        assert agent(tool, pth=".")["hint"] == "Did you mean `path`?"


def test_a_missing_argument_and_an_unknown_tool_are_named(agent):
    assert agent("ship")["reason"] == "`landing` is missing."
    assert agent("run_test")["status"] == "error"


def test_a_path_cannot_leave_the_project(agent, shop, tmp_path):
    Shop(tmp_path / "shop2", git=False)
    (shop.root / "link").symlink_to(tmp_path / "shop2")

    for path in ("../shop2", str(tmp_path / "shop2"), "link", "shop/../..", "../nowhere"):
        for tool in ("status", "init"):
            assert "outside" in agent(tool, path=path)["reason"]
    assert "not a directory" in agent("status", path="a\0b")["reason"]
    assert agent("status", path="shop")["profile"] == "standard"


def test_a_path_can_name_a_worktree(agent, shop, tmp_path):
    shop.run_git("worktree", "add", "-qb", "other", str(tmp_path / "other tree"))

    agent("brainstorm", topic="Elsewhere", path=str(tmp_path / "other tree"))

    assert agent("status", path="../other tree/shop")["runs"][0]["title"] == "Elsewhere"
    assert agent("status")["runs"] == []


def test_init_cannot_create_a_nested_project(agent):
    assert agent("init", path="shop")["gate"] == "self-protect"


def test_a_secret_is_blocked_and_never_repeated(agent, shop, token):
    answers = [
        agent("spec_emit", **SPEC | {"title": f"Use {token}"}),
        agent("config_set", key="settings.baseline.test_command", value=f"T={token} pytest"),
        agent("brainstorm", topic=token),
        agent("ship", landing=token),
        agent("status", **{token: 1}),
        agent(token),
    ]

    assert [answer.get("gate") for answer in answers[:3]] == ["secret-guard"] * 3
    assert token not in json.dumps(answers)
    stored = (path for path in (shop.root / ".mokata").rglob("*") if path.is_file())
    assert not any(token.encode() in path.read_bytes() for path in stored)


def test_config_get_redacts_a_secret_in_the_manifest(agent, configure, token):
    password = token[4:24]
    configure(team={"password": password, token: "as a key"})

    for key in ("settings", "settings.team.password"):
        answer = agent("config_get", key=key)
        assert "value" in answer
        assert password not in json.dumps(answer)


def test_a_large_result_is_truncated_and_flagged(agent):
    criteria = [{"id": f"AC{n}", "text": "words " * 30, "kind": "manual"} for n in range(400)]
    proposal = agent("spec_emit", title="Large", criteria=criteria)
    agent.commit_change("spec_emit", title="Large", criteria=criteria)

    for result in (proposal, agent("spec_show"), agent("verify")):
        assert len(results.format_json(result)) <= results.MAX_RESULT_LENGTH
        assert result["truncated"]
    assert agent("spec_show")["criteria"][-1] == "[... 400 in all]"


def test_a_nested_result_is_bounded():
    wide = {f"key {n}": ["text " * 100] * 3 for n in range(200)}

    text = results.format_json(
        results.redact_and_truncate({"value": {"nested": wide}, "file": "caf\udce9.py"})
    )

    assert len(text.encode()) <= results.MAX_RESULT_LENGTH


def test_a_spec_past_the_limit_is_refused(agent):
    assert "characters long" in agent("spec_emit", **SPEC | {"approach": "a" * 10**6})["reason"]


def test_audit_pages_skip_nothing(agent):
    with Transaction(agent.project) as ledger:
        for _ in range(120):
            ledger.log("note", reason="words " * 100)
    seen, offset = [], 0

    while offset is not None:
        page = agent("audit", limit=100, offset=offset)
        seen += [entry["seq"] for entry in page["entries"]]
        offset = page["next_offset"]

    assert seen == list(range(page["total"], 0, -1))
    assert page["total"] == 120
    assert agent("audit", limit=-1)["status"] == "error"


def test_an_interrupted_write_is_finished_before_a_read(agent, shop, monkeypatch):
    def raise_os_error(*_):
        raise OSError("killed")

    changed = shop.read(MANIFEST_PATH).replace('"standard"', '"full"')
    with monkeypatch.context() as patch, pytest.raises(MokataError, match="killed"):
        patch.setattr(journal, "_apply_step", raise_os_error)
        with Transaction(agent.project) as interrupted:
            interrupted.write(agent.project.get_path(MANIFEST_PATH), changed)

    assert agent("config_get", key="profile")["value"] == "full"


def test_a_bug_is_an_error_result_and_the_server_keeps_running(agent, monkeypatch, capsys, token):
    monkeypatch.setattr(project, "diagnose_project", lambda _: {}[token])

    result = agent("doctor")

    assert result["reason"].startswith("KeyError")
    assert token not in json.dumps(result) + capsys.readouterr().err
    assert agent("status")["profile"] == "standard"
