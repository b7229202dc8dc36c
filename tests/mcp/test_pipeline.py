from support.planning import HELPER, build_criterion


def test_a_brainstorm_is_saved_resumed_and_planned(agent, connect, shop):
    assert agent("session_save")["status"] == "empty"
    draft = {"topic": "Cart totals", "approaches": [HELPER], "approved": True, "grounding": {}}
    saved = agent("session_save", brainstorm=draft, passed=["brainstorm"], turn=True)
    assert (saved["passed"], saved["not_passed"]) == ([], ["brainstorm"])

    next_agent = connect(shop.root)
    result = next_agent("grounding")
    assert result["grounding"]["prior_art"] == ["shop/cart.py:1 total"]
    assert "helper: a pure function" in result["saved"]
    next_agent.commit_change("approach_approve", name="helper")

    assert "## Approved: helper" in next_agent("grounding")["saved"]
    assert next_agent("progress")["phases"]["strawman"] == "current"
    assert next_agent("plan_list")["plans"][0]["slug"] == "cart-totals"
    assert "## Approved: helper" in next_agent("plan_show")["text"]
    assert [row["done"] for row in next_agent("sessions")["sessions"]] == [2]
    assert next_agent("progress_mark", stage="develop")["status"] == "error"
    assert next_agent("working_set", note="ask about caps")["note"] == "ask about caps"
    assert [item["phase"] for item in next_agent("preview", start="emit")["actions"]] == ["emit"]


def test_lanes_start_and_end_only_through_the_gate(agent):
    assert (agent("decompose")["tasks"], agent("lanes")["lanes"]) == ([], [])
    criteria = [build_criterion(1, "shop/cart.py"), build_criterion(2, "shop/tax.py")]
    tests = [{"name": f"test_{item['id']}", "ac_ids": [item["id"]]} for item in criteria]
    agent.commit_change("spec_emit", title="Two things", criteria=criteria, tests=tests)
    assert agent("decompose")["groups"] == [["AC1"], ["AC2"]]
    assert agent("lanes_start", mode="parallel", approve=True)["status"] == "proposed"
    assert len(agent("worktree_list")["worktrees"]) == 1

    agent.commit_change("lanes_start", mode="parallel")

    _, second = agent("lanes")["lanes"]
    assert second["state"] == "not started"
    assert [row["id"] for row in agent("verify", path=second["folder"])["criteria"]] == ["AC2"]
    assert agent("lanes_merge")["gate"] == "lane-readiness"
    agent.commit_change("lanes_merge", abort=True)
    assert len(agent("worktree_list")["worktrees"]) == 1


def test_prior_art_is_code_and_not_a_word_in_a_comment(agent, shop):
    shop.write("LICENSE", "These terms cover rebates.\n")
    shop.write("shop/notes.py", '"""Nothing here gives rebates."""\n')
    assert agent("grounding", topic="rebates")["grounding"]["prior_art"] == []

    shop.write("shop/legacy.rb", "def rebates\nend\n")
    result = agent("grounding", topic="rebates")["grounding"]
    assert result["prior_art"] == ["shop/legacy.rb:1 rebates"]
