"""Seeded random sequences of runs, edits, test runs and approvals, checked against a model."""

import json
import random
import time
from collections import Counter
from contextlib import suppress

import pytest

from mokata.admin.config_set import SetConfigRequest
from mokata.errors import RefusedError
from mokata.govern import proposals, write_gate
from mokata.govern.change import ReceiptStatus
from mokata.ledger.audit import check_chain, read_last_entries
from mokata.project import MANIFEST_PATH, Project
from mokata.sessions.caller import Caller, Interface
from support import in_process
from support.shop import Shop

CODE = {"absent": "", "wrong": "def f():\n    return 0\n", "right": "def f():\n    return 1\n"}
TESTS = {
    "real": "    assert part{n}.f() == 1",
    "also real": "    assert part{n}.f() + 1 == 2",
    "vacuous": "    assert part{n}",
    "failing": "    assert part{n}.f() == 2",
    "skipped": "    pytest.skip('later')\n    assert part{n}.f() == 1",
    "broken": "    assert prat{n}.f() == 1",
}
PARTS = (1, 2)


class WorkflowModel:
    """Criterion n says that `part<n>.f()` is 1. The actions bypass the hook, as a shell can."""

    def __init__(self, root, rng):
        self.shop, self.rng, self.history = Shop(root), rng, []
        self.code, self.tests, self.verdict_counts = {}, {}, Counter()
        self.base, self.tested_states, self.criteria = {}, [], ()
        for n in PARTS:
            self.write_code(n, "absent")
        self.shop.commit()

    def run_cli(self, *argv):
        self.history.append(argv[:2])
        return in_process.run_cli(self.shop.root, *argv)

    def write_code(self, n, state):
        self.code[n] = state
        self.history.append((n, state))
        self.shop.write(f"shop/part{n}.py", f"NAME = {n}\n{CODE[state]}")

    def write_test(self, n, state):
        self.tests[n] = state
        self.history.append((n, state))
        header = f"import pytest\nfrom shop import part{n}\n\n\ndef test_{n}():\n"
        self.shop.write(f"tests/test_{n}.py", header + TESTS[state].format(n=n) + "\n")

    def write_spec(self, parts, *command):
        spec = {
            "title": f"Step {len(self.history)}",
            "criteria": [{"id": f"AC{n}", "text": f"part {n} gives 1"} for n in parts],
            "tests": [{"name": f"test_{n}", "ac_ids": [f"AC{n}"]} for n in parts],
            "scope": {"authorized": ["shop/*"]},
        }
        self.shop.write("../spec.json", json.dumps(spec))
        self.run_cli(
            "spec", *command, "--file", self.shop.root / "../spec.json", "--yes"
        ).assert_ok()
        self.criteria = parts

    def open_run(self):
        self.base, self.tested_states = dict(self.code), []
        self.write_spec(PARTS[: self.rng.choice(PARTS)], "emit")

    def edit_code(self):
        self.write_code(self.rng.choice(PARTS), self.rng.choice([*CODE, "right"]))

    def edit_test(self):
        self.write_test(self.rng.choice(PARTS), self.rng.choice(list(TESTS)))

    def run_tests(self):
        self.history.append("test")
        self.shop.run_tests()
        self.tested_states.append((dict(self.code), dict(self.tests)))

    def implement_test_first(self):
        for n in self.criteria:
            self.write_code(n, "wrong")
            self.write_test(n, self.rng.choice(["real", "also real", "real", "vacuous"]))
        self.run_tests()
        for n in self.criteria:
            self.write_code(n, "right")
        self.run_tests()

    def amend_spec(self):
        if self.criteria != PARTS:
            self.write_spec(PARTS, "amend", "--reason", "more")

    def commit(self):
        self.shop.run_git("add", "-A")
        self.shop.run_git("commit", "-qm", "work", "--allow-empty")

    def park_and_resume(self):
        self.run_cli("park", "--yes").assert_ok()
        self.run_cli("resume", "--yes").assert_ok()

    def close_run(self):
        self.run_cli("progress", "record-review", "--passed")
        if self.run_cli("ship", "--landing", "kept", "--yes").code:
            self.run_cli("ship", "--landing", "discarded", "--yes").assert_ok()
        else:
            assert all(map(self.is_provable, self.criteria)), self.history
        self.write_code(self.rng.choice(PARTS), "absent")
        self.open_run()

    def is_provable(self, n):
        """Return whether this run made criterion `n` true, and a real test ran on this tree."""
        is_new = self.code[n] == "right" != self.base[n]
        return (
            is_new
            and "real" in self.tests.get(n, "")
            and (self.code, self.tests) in self.tested_states
        )

    def check_verdicts(self):
        for criterion in self.run_cli("verify", "--json").json["criteria"]:
            is_proved = criterion["state"] == "proved"
            assert self.is_provable(int(criterion["id"][2:])) or not is_proved, self.history
            self.verdict_counts[is_proved] += 1


@pytest.mark.faults
@pytest.mark.parametrize("seed", range(4))
def test_no_action_sequence_proves_an_unproven_criterion(tmp_path, seed):
    rng = random.Random(seed)
    model = WorkflowModel(tmp_path / "shop", rng)
    model.open_run()
    actions = [model.edit_code, model.edit_test, model.run_tests] * 3
    actions += [model.implement_test_first] * 2
    actions += [model.amend_spec, model.commit, model.park_and_resume, model.close_run]
    for action in (*rng.sample(actions, len(actions)), *rng.sample(actions, len(actions))):
        action()
        model.check_verdicts()
    assert model.verdict_counts[True] and model.verdict_counts[False]
    assert check_chain(Project.from_root(str(model.shop.root))).errors == ()


@pytest.mark.parametrize("seed", range(3))
def test_no_action_sequence_consumes_an_approval_twice(shop, seed, monkeypatch):
    rng, project, now = random.Random(seed), Project.from_root(str(shop.root)), [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    agents = [Caller(Interface.CLI, session, is_known_agent=True) for session in ("s1", "s2")]
    requests = [
        SetConfigRequest("settings.gates.require_run", value) for value in ("true", "false")
    ]
    proposed, expiry_by_id, commit_count = [], {}, 0

    def propose():
        agent = rng.choice(agents)
        receipt = write_gate.submit_request(project, agent, rng.choice(requests), assume_yes=True)
        if receipt.proposal_id:
            proposed.append(proposals.find_proposal(project, receipt.proposal_id))
        return agent, receipt

    def approve():
        proposal = proposals.approve_proposal(project, rng.choice(proposed[-3:]), "tester")
        expiry_by_id[proposal.id] = now[0] + proposals.PROPOSAL_TTL_SECONDS

    def decline_proposal():
        proposals.decline_proposal(project, proposal := rng.choice(proposed[-3:]))
        expiry_by_id.pop(proposal.id, None)

    def apply_proposal():
        agent = rng.choice(agents)
        return agent, write_gate.redeem_proposal(project, agent, rng.choice(proposed[-3:]).id)

    def advance_clock():
        now[0] += 500

    propose()
    for action in rng.choices(
        [propose, approve, decline_proposal, apply_proposal, advance_clock], [4, 4, 1, 5, 1], k=150
    ):
        manifest, result = shop.read(MANIFEST_PATH), None
        with suppress(RefusedError):
            result = action()
        if result and result[1].status is ReceiptStatus.COMMITTED:
            consumed_id = read_last_entries(project, 1)[0].get_text("proposal")
            assert expiry_by_id.pop(consumed_id) > now[0]
            assert proposals.find_proposal(project, consumed_id).scope == result[0].scope
            commit_count += 1
        else:
            assert shop.read(MANIFEST_PATH) == manifest
    assert commit_count > 1
    assert check_chain(project).errors == ()
