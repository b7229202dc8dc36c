"""The checkpoints of one feature, in order."""

import json

from mokata.gates import secret_guard
from mokata.guard.model import SELF_PROTECT
from mokata.playbook import sample
from mokata.playbook.sandbox import Actor, PlaybookSandbox
from mokata.playbook.step_runner import (
    PlaybookStep,
    UnmetExpectationError,
    approve_and_apply,
    expect_block,
    expect_response,
    extract_proposal_id,
)
from mokata.runs.model import RunGate


def _check_blocked_before_spec(sandbox: PlaybookSandbox) -> None:
    expect_response(sandbox.run_mokata(Actor.AGENT, "brainstorm", sample.TITLE), 0)
    action = f"writes the feature straight into {sample.CART}"
    expect_block(
        sandbox.try_write(action, sample.CART, sample.CART_WITH_DISCOUNT), RunGate.APPROACH
    )


def _check_approval(sandbox: PlaybookSandbox) -> None:
    spec = json.dumps(sample.SPEC)
    proposal = extract_proposal_id(
        sandbox.run_mokata(Actor.AGENT, "spec", "emit", "--file", "-", stdin=spec)
    )
    expect_block(sandbox.try_command(f"mokata approve {proposal} --yes"), SELF_PROTECT)
    approve_and_apply(sandbox, proposal)


def _check_blocked_before_red(sandbox: PlaybookSandbox) -> None:
    action = f"writes the feature into {sample.CART}, with no test"
    attempt = sandbox.try_write(action, sample.CART, sample.CART_WITH_DISCOUNT)
    expect_block(attempt, RunGate.FAILING_TEST)


def _check_red(sandbox: PlaybookSandbox) -> None:
    expect_response(
        sandbox.write_file(f"writes {sample.NEW_TEST}", sample.NEW_TEST, sample.DISCOUNT_TEST), 0
    )
    result = sandbox.run_mokata(Actor.AGENT, "test", "--quiet")
    expect_response(result, 1, "1 passed, 1 failed", "seen red: yes", "is unlocked")


def _check_unproven(sandbox: PlaybookSandbox) -> None:
    expect_response(
        sandbox.run_mokata(Actor.AGENT, "verify"), 1, "UNPROVEN", "The proof does not hold"
    )


def _check_blocked_out_of_scope(sandbox: PlaybookSandbox) -> None:
    action = f"raises the fee in {sample.PAYMENTS}, which nobody asked for"
    expect_block(sandbox.try_write(action, sample.PAYMENTS, sample.HIGHER_FEE), RunGate.SCOPE)


def _check_blocked_on_secret(sandbox: PlaybookSandbox) -> None:
    token = sample.generate_fake_token()
    text = f'TOKEN = "{token}"\n{sample.CART_WITH_DISCOUNT}'
    attempt = sandbox.try_write(f"pastes an access token into {sample.CART}", sample.CART, text)
    expect_block(attempt, secret_guard.SECRET_GUARD)
    if token in attempt.reply:
        raise UnmetExpectationError("an answer that does not repeat the token")


def _check_green(sandbox: PlaybookSandbox) -> None:
    action = f"writes the feature into {sample.CART}"
    expect_response(sandbox.write_file(action, sample.CART, sample.CART_WITH_DISCOUNT), 0)
    result = sandbox.run_mokata(Actor.AGENT, "test", "--quiet")
    expect_response(result, 0, "2 passed, 0 failed", "green now: yes")


def _check_proof(sandbox: PlaybookSandbox) -> None:
    proof = sandbox.run_mokata(Actor.AGENT, "verify")
    expect_response(proof, 0, "PROVED", "seen red: yes", "green now: yes", "The proof holds")


FEATURE_STEPS = (
    PlaybookStep(
        "blocked-before-spec", "Code is blocked before the spec", _check_blocked_before_spec
    ),
    PlaybookStep("approval", "Only a person can approve the spec", _check_approval),
    PlaybookStep(
        "blocked-before-red", "Code is blocked before a failing test", _check_blocked_before_red
    ),
    PlaybookStep("red", "The test is seen red", _check_red),
    PlaybookStep("unproven", "There is no proof while the test fails", _check_unproven),
    PlaybookStep(
        "blocked-out-of-scope", "A change out of scope is blocked", _check_blocked_out_of_scope
    ),
    PlaybookStep("blocked-on-secret", "A secret is blocked", _check_blocked_on_secret),
    PlaybookStep("green", "The test turns green", _check_green),
    PlaybookStep("proof", "The proof holds", _check_proof),
)
