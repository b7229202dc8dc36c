"""What the server lists. Each rule here holds for every tool, whenever it is added."""

import re

import pytest

from mokata_mcp.results import format_json
from mokata_mcp.tools import TOOLS
from mokata_mcp.tools.base import ToolEffect
from support.shop import SPEC

MAX_TOKEN_COUNT, CHARACTERS_PER_TOKEN = 7400, 4

# The tools that callers rely on, with their arguments. A mark gives the type: `!` boolean,
# `#` integer, `[]` array, `{}` object. Without one it is a string.
TYPES = {"": "string", "!": "boolean", "#": "integer", "[]": "array", "{}": "object"}
PAGE, FORMAT = "limit# offset#", "response_format"
SPEC_KEYS = "title criteria[] tests[] approach domains[] scope{}"
UNGATED = {
    "query": "kind target depth#",
    "recall": "subject query memory_type mtype",
    "doctor": FORMAT,
    "coverage": FORMAT,
    "budget": FORMAT,
    "audit": f"{PAGE} team!",
    "status": "",
    "preview": "start stop",
    "progress": f"run {FORMAT}",
    "lanes": f"run ascii_only! {FORMAT}",
    "watch": "run",
    "govern": "live!",
    "rules": "",
    "skills": "name query",
    "suggest": "fresh! spec! failing_test! implementation! diff! bug! stacktrace! perf! intent",
    "lat_check": FORMAT,
    "index_status": "",
    "tour": "",
    "ci_check": "files symbols",
    "baseline": f"cmd {FORMAT}",
    "sessions": PAGE,
    "session_windows": PAGE,
    "worktree_list": "",
    "session_save": "brainstorm{} passed[] run_id turn! register!",
    "plan_list": "",
    "plan_show": "slug",
    "session_list": f"transport {PAGE}",
    "config_get": "key",
    "export_preview": "file",
    "decompose": FORMAT,
    "spec_show": f"run version# list_versions! {FORMAT}",
    "review_status": f"run {FORMAT}",
    "review_record": "passed! failed! independent! findings run blocking#",
    "vault_list": PAGE,
    "vault_search": f"query {PAGE}",
    "vault_pull": "name dest",
    "stacks_list": f"source {PAGE}",
    "stacks_search": f"query source {PAGE}",
    "stacks_show": "name source",
    "consolidate_proposals": "",
    "approve": "proposal_id",
}
GATED = {
    "remember": "subject value memory_type kind mtype about_code[] due_at when_keyword when_path",
    "import_stack": "file force!",
    "reset": "keep_config!",
    "apply_proposal": "subject decision",
    "memory_export": "file",
    "memory_import": "file",
    "vault_push": "name file kind author force!",
    "session_push": "tag run_id author force! transport save_first! allow_in_progress! "
    "requirements_only!",
    "session_pull": "tag into force! transport",
    "session_name": "tag new force! transport",
    "audit_share": "",
    "spec_emit": SPEC_KEYS,
    "spec_amend": f"{SPEC_KEYS} reason item",
    "spec_check": "symbols files text phase",
    "init": "profile force!",
    "reconfigure": "profile add remove",
    "config_set": "key value",
    "export_stack": "file",
    "stacks_install": "name source force!",
    "consolidate": "session value",
}
PUBLIC_TOOLS = UNGATED | {
    name: f"{arguments} proposal_id approve! confirm!" for name, arguments in GATED.items()
}


@pytest.mark.parametrize("name", PUBLIC_TOOLS)
def test_a_public_tool_exists_with_its_arguments(name):
    listed = TOOLS[name].build_listing()["inputSchema"]["properties"]
    marked = re.findall(r"(\w+)(\S*)", f"path {PUBLIC_TOOLS[name]}")

    assert {key: listed.get(key, {}).get("type") for key, _ in marked} == {
        key: TYPES[mark] for key, mark in marked
    }
    assert (TOOLS[name].effect is ToolEffect.GATED) == (name in GATED)


def test_the_listing_fits_its_budget(agent):
    listing = [t.model_dump(by_alias=True, exclude_none=True) for t in agent.list_tools().values()]

    assert len(format_json({"tools": listing})) <= MAX_TOKEN_COUNT * CHARACTERS_PER_TOKEN


def test_each_tool_says_what_it_does_and_types_every_argument(agent):
    def is_typed(schema):
        inner = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
        return "type" in schema and all(map(is_typed, inner))

    for name, tool in agent.list_tools().items():
        hints = tool.annotations
        assert tool.description, name
        assert is_typed(tool.input_schema), name
        assert "required" not in tool.input_schema, name  # `proposal_id` may come alone
        assert hints.read_only_hint or hints.destructive_hint is TOOLS[name].is_destructive, name
        assert not (hints.read_only_hint and TOOLS[name].is_destructive), name


def test_tools_marked_read_only_change_no_file(agent, shop, capsys):
    agent.commit_change("spec_emit", **SPEC)
    shop.append("shop/cart.py", "# changed\n")
    marked = [tool for tool in agent.list_tools().values() if tool.annotations.read_only_hint]
    samples = {"key": "profile", "target": "total", "query": "total", "files": "shop/cart.py"}

    def snapshot_files():
        pages = set(shop.root.glob(".mokata/temp_local/*.html"))  # `watch` and `govern` render them
        return {p: p.read_bytes() for p in shop.root.rglob("*") if p.is_file() and p not in pages}

    agent("query", target="total")  # the index is a cache, which the first query builds
    before = snapshot_files()
    for tool in marked:
        listed = tool.input_schema["properties"]
        agent(tool.name, **{key: samples[key] for key in samples.keys() & listed})

        assert "Traceback" not in capsys.readouterr().err, tool.name
        assert snapshot_files() == before, tool.name


@pytest.mark.parametrize("path", ["..", "/", "link"])
def test_no_tool_follows_a_path_out_of_the_project(agent, shop, path):
    (shop.root / "link").symlink_to(shop.root.parent)

    for name in TOOLS:
        assert "leads outside" in agent(name, path=path)["reason"], name


@pytest.mark.parametrize("key", ["file", "into", "source"])
def test_no_tool_takes_a_file_outside_the_project(agent, shop, key):
    outside = shop.root.parent / "outside.md"
    outside.write_text("# Private\n")

    for name, tool in TOOLS.items():
        if key in tool.arguments._fields and name not in ("spec_emit", "spec_amend"):
            others = dict.fromkeys({"name", "tag"} & tool.arguments._fields.keys(), "notes")
            result = agent(name, **others, **{key: str(outside)})

            assert "is outside the project" in result["reason"], name
