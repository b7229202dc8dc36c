def test_ci_check_evaluates_the_working_tree(shop, agent):
    assert agent("ci_check")["verdict"] == "pass"
    shop.emit_spec().assert_ok()
    shop.replace_text("shop/tax.py", "20", "0")

    result = agent("ci_check", files="shop/tax.py, shop/cart.py")
    assert result["verdict"] == "block"
    assert [finding["check"] for finding in result["findings"]] == ["criteria", "scope"]
    assert agent("ci_check", base="nowhere")["status"] == "error"
