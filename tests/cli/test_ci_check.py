from support.branches import BranchShop


def test_no_fail_reports_a_block_and_exits_with_0(tmp_path):
    branch = BranchShop(tmp_path / "shop")
    branch.write_spec(title="Café")
    comment = tmp_path / "comment.md"
    flags = ("--files", "shop/cart.py, tests", "--symbols", "total", "--comment-file", comment)

    assert branch.run_cli("ci-check", *flags).code == 1
    result = branch.run_cli("ci-check", *flags, "--no-fail", "--ascii").assert_ok()
    assert result.out.isascii()
    assert "BLOCK: 1 finding must be settled." in result.out
    assert "## mokata: BLOCK" in comment.read_text(encoding="utf-8")

    assert branch.run_cli("ci-check", "--base", "nowhere", "--comment-file", comment).code == 2
    assert "## mokata: COULD NOT CHECK" in comment.read_text(encoding="utf-8")
