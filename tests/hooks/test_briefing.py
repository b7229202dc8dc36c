"""What the briefing says about the project's stack."""

import json


def test_the_briefing_names_the_profile_and_what_provides_each_capability(shop):
    briefing = shop.run_cli("bootstrap").assert_ok().out

    assert "Profile: standard. Capabilities: code_graph by ast, memory_store by sqlite." in briefing


def test_an_invalid_stack_removes_only_its_line_from_the_briefing(shop):
    manifest = json.loads((shop.root / ".mokata/manifest.json").read_bytes())
    manifest["capabilities"]["code_graph"]["fallback"] = []
    shop.write(".mokata/manifest.json", json.dumps(manifest))

    briefing = shop.run_cli("bootstrap").assert_ok().out

    assert "Profile:" not in briefing
    assert "Mode: local" in briefing
