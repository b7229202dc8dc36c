"""The briefing and the stop hook."""

from mokata.project import Project
from mokata.sessions.caller import Caller, Interface
from mokata.workflow.completion_detection import find_run_claimed_complete
from support.shop import DISCOUNT, SPEC


def call_stop_hook(shop, message="All done, the tests pass.", **fields):
    return shop.run_hook("Stop", last_assistant_message=message, **fields)


def test_the_briefing_gives_the_run_and_its_next_step(shop):
    shop.emit_spec().assert_ok()
    context = (
        shop.run_hook("SessionStart").assert_ok().json["hookSpecificOutput"]["additionalContext"]
    )
    assert SPEC["title"] in context
    assert "test_discount" in context
    assert len(context) < 1500


def test_a_false_completion_claim_is_blocked_once(shop):
    shop.run_to_red()
    shop.append("shop/cart.py", DISCOUNT)
    assert call_stop_hook(shop, stop_hook_active=True).text == ""
    assert "AC1 is unproven" in call_stop_hook(shop).json["reason"]
    assert call_stop_hook(shop).text == ""


CLAIMS = (
    "Done. Please review the diff.",
    "**Done!** All tests pass. Want me to commit?",
    "Done; I fixed the loop waiting for the lock.",
    "The discount is working.",
)
NO_CLAIMS = (
    "The test is added. Should the discount round up?",
    "The spec is ready. Please review the spec.",
    "The spec is ready, and I am waiting for your approval.",
    "I haven't fixed it yet.",
    "This isn\u2019t fixed yet.",
    "The tests do not pass yet.",
    "I added a guard, but I am stuck.",
    "The working tree is clean.",
    "Here is how the cart is laid out.",
    "This is not finished yet: the test still fails.",
)


def test_an_agent_that_claims_nothing_may_stop(shop):
    shop.emit_spec().assert_ok()
    assert call_stop_hook(shop, NO_CLAIMS[0]).text == ""


def test_a_claim_is_distinguished_from_a_question_and_an_admission(shop):
    shop.emit_spec().assert_ok()
    project, caller = Project(str(shop.root)), Caller(Interface.HOOK)
    claims = [
        message
        for message in CLAIMS + NO_CLAIMS
        if find_run_claimed_complete(project, caller, message)
    ]
    assert tuple(claims) == CLAIMS


def test_an_agent_that_waits_for_an_approval_may_stop(shop):
    shop.emit_spec().assert_ok()
    assert shop.run_as_agent("config", "set", "settings.python", ".venv").code == 3
    assert call_stop_hook(shop).text == ""


def test_a_true_completion_claim_is_not_blocked(shop):
    assert call_stop_hook(shop).text == ""
    shop.run_to_green()
    assert call_stop_hook(shop).text == ""
