"""The engine needs only two trees, and each command prints its one model with its own keys."""

from mokata.codec import dump
from mokata.config.policy import Policy
from mokata.git.repo import Repo
from mokata.git.trees import read_commit_tree
from mokata.project import Project
from mokata.specs.model import CriterionKind
from mokata.verification.ci.model import CiReport, CiVerdict, SpecResult
from mokata.verification.evidence.proof_input import ProofInput
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.evidence.tree_source import CommitTree
from mokata.verification.evidence.workspace import Workspace
from mokata.verification.proof.engine import ProofEngine
from mokata.verification.proof.model import (
    RUN_VIEWS,
    CheckKind,
    CriterionResult,
    CriterionTest,
    Finding,
    FindingLevel,
)
from support.shop import NEW_TEST, Shop


def test_engine_compares_two_trees_without_a_run_or_a_spec(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.replace_text("tests/test_cart.py", "== 3", "> 0")
    shop.write("tests/test_discount.py", NEW_TEST)
    shop.write("shop/tax.py", "RATE = 0\n")
    project = Project.from_root(shop.root)
    repo = Repo.find(project.root)
    base = CommitTree(project, repo, repo.get_head(), read_commit_tree(repo, repo.get_head()))

    engine = ProofEngine(TreeDiff(ProofInput(base, Workspace(project, Policy()))))

    deviations = [(item.kind, item.subject) for item in engine.find_test_deviations()]
    assert deviations == [("changed", "tests/test_cart.py::test_total")]
    assert engine.find_scope_deviations() == []
    (criteria,) = engine.criteria_checks
    assert criteria.mapping.requires_red("tests/test_discount.py::test_discount")
    assert not criteria.mapping.requires_red("tests/test_cart.py::test_empty")


def test_verify_and_ci_check_print_the_model_with_their_own_keys():
    test = CriterionTest("t", "red", "green", observation="changed since")
    result = CriterionResult("AC1", "", CriterionKind.KEEP, "proved", (test,))
    finding = Finding(CheckKind.SCOPE, FindingLevel.BLOCK, "message", "step", "a.py")
    report = CiReport(CiVerdict.PASS, "", specs=(SpecResult("", "", 1, False, (result,)),))

    (ci_result,) = dump(report, defaults=False)["specs"][0]["criteria"]
    run_result, problem = dump((result, finding), defaults=False, views=RUN_VIEWS)

    assert (ci_result["status"], run_result["state"]) == ("proved", "proved")
    assert ci_result["tests"] == [{"id": "t", "base": "red", "head": "green"}]
    assert run_result["tests"] == [{"id": "t", "before": "changed since", "now": "green"}]
    assert problem == {"message": "message", "step": "step"}
