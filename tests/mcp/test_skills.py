from mokata.skills import get_skill, render_instructions
from support.shop import SPEC


def test_skills_are_listed_searched_and_read_with_no_project(connect, tmp_path):
    agent = connect(tmp_path)

    assert len(agent("skills")["skills"]) == 26
    assert agent("skills", query="rollback")["skills"][0]["name"] == "shipping"
    assert agent("skills", name="exec")["prompt"] == render_instructions(get_skill("exec"))
    assert "git reflog" in agent("skills", name="git/recovery")["text"]
    assert agent("skills", name="shipp")["hint"] == "Did you mean `ship`?"
    assert agent("suggest", stacktrace=True)["suggestions"][0]["skill"] == "debug"
    assert not (tmp_path / ".mokata").exists()


def test_project_adds_its_own_skills_and_its_run(agent, shop):
    shop.write(".mokata/skills/db.md", "Migrate the database.\n")
    agent.commit_change("spec_emit", **SPEC)

    assert agent("skills", name="db")["group"] == "authored"
    assert [item["skill"] for item in agent("suggest")["suggestions"]] == ["test"]
