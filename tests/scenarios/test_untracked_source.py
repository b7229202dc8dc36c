"""An ignore rule exempts only files that the base lacks."""


def test_untracking_and_excluding_source_does_not_unlock_it(shop):
    shop.emit_spec().assert_ok()
    shop.append(".git/info/exclude", "shop/\n")
    shop.run_git("rm", "-rq", "--cached", "shop")
    assert shop.get_write_gate("shop/cart.py")

    shop.run_git("commit", "-qm", "untrack")
    assert shop.get_write_gate("shop/cart.py")
    assert shop.get_write_gate("local/scratch.py") is None
