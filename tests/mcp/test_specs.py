from support.imported_specs import KIRO
from support.shop import SPEC


def test_an_import_is_paginated_listed_and_enforced_at_emit(shop, agent):
    shop.write(".kiro/specs/sale/requirements.md", KIRO)
    assert agent("spec_import", file=".kiro", preview=True)["total"] == 5
    assert agent("spec_list")["specs"] == []
    page = agent("spec_import", file=".kiro", limit=4)
    assert (page["next_offset"], agent("spec_list")["specs"][0]["state"]) == (4, "draft")

    tests = [{"name": "test_sale", "ac_ids": [item["id"] for item in page["criteria"]]}]
    spec = {"title": page["title"], "criteria": page["criteria"], "tests": tests}
    assert "sale/2.2" in agent("spec_emit", **spec)["reason"]
    agent.commit_change("spec_emit", **spec, scope={"deferred": [{"id": "sale/2.2"}]})
    [row] = agent("spec_list")["specs"]
    assert agent("spec_show", spec=row["name"])["criteria"] == page["criteria"]


def test_a_conflict_requires_human_approval_regardless_of_agent_input(agent):
    assert agent("spec_check", symbols="total")["status"] == "ok"
    agent.commit_change("spec_emit", **SPEC)
    assert agent("spec_check", files="shop/tax.py")["conflicts"] == []
    result = agent("spec_check", files="shop/cart.py", confirm=True)
    assert (result["status"], result["committed"]) == ("proposed", False)
    assert "its scope covers shop/cart.py" in result["preview"]
    agent.commit_change("spec_check", files="shop/cart.py")
    assert [e["decision"] for e in agent.read_ledger() if "phase" in e][-1] == "confirmed"
