"""The project in which the documented examples and the walks run, and its named states."""

import json
import os
import re
import shlex
import shutil
import subprocess

from support import imported_specs
from support.planning import CHECKOUT, LANE_TASKS, build_criterion
from support.secret_corpus import make_fake_value
from support.shop import CART, DISCOUNT, FILES, NEW_TEST, SPEC, CommandResult, Shop

END_OF_INPUT = b"\x04"


class SampleShop(Shop):
    """A shop in git with two tests, as `mokata init --yes` leaves it."""

    def __init__(self, root):
        super().__init__(root, {**FILES, "shop/checkout.py": CHECKOUT}, git=False)
        shutil.rmtree(self.root / ".mokata")
        self.run_git("init", "-q")
        self.commit("start")
        self.run_cli("init", "--yes").assert_ok()
        self.commit("Add mokata")

    def run_interactive(self, command):
        """Run `command` with a terminal as stdin, confirm every prompt, and return its output.

        It must exit 0. Its comment may override the defaults: `# exits 1`, or `# answers 2, n`.
        """
        answers = (
            command.partition("# answers ")[2].split(", ") if "# answers " in command else "y" * 9
        )
        master_fd, slave_fd = os.openpty()
        with open(master_fd, "wb", buffering=0) as key_stream, open(slave_fd, "rb") as stdin:
            key_stream.write("".join(f"{answer}\n" for answer in answers).encode() + END_OF_INPUT)
            process = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=self.root,
                env={**os.environ, **self.env},
                stdin=stdin,
                capture_output=True,
                encoding="utf-8",
                timeout=300,
                check=False,
            )
        result, expected = CommandResult(process), re.search(r"# exits (\d)", command)
        assert result.code == int(expected[1] if expected else 0), f"$ {command}\n{result}"
        return result.text

    def enter_state(self, state):
        """Set up the named state. Return the output of its commands, if it has any to check."""
        return STATES[state](self) or ""


def contains_line(output, line):
    """Return whether `output` contains `line`, ignoring wrapping. `…` matches any text."""
    fragments = (re.escape(" ".join(fragment.split())) for fragment in line.split("…"))
    return bool(re.search(".*".join(fragments), " ".join(output.split())))


STATES = {}


def register_state(name):
    """Return a decorator that registers a setup function for `given: NAME`."""
    return lambda function: STATES.setdefault(name, function)


@register_state("a project without mokata")
def remove_mokata(sample):
    sample.run_git("reset", "--hard", sample.run_git("rev-list", "--max-parents=0", "HEAD"))
    sample.run_git("clean", "-fdx")


@register_state("an empty directory")
def clear_directory(sample):
    shutil.rmtree(sample.root)
    sample.root.mkdir()


@register_state("a spec is approved")
def approve_spec(sample):
    sample.emit_spec().assert_ok()


@register_state("the agent writes code first")
def attempt_code_before_test(sample):
    return sample.check_write("shop/cart.py", CART + DISCOUNT).err


@register_state("the agent writes the test")
def write_test(sample):
    sample.write_as_agent("tests/test_discount.py", NEW_TEST)


@register_state("the agent writes the code")
def write_code(sample):
    sample.write_as_agent("shop/cart.py", CART + DISCOUNT)


@register_state("the agent works test first")
def run_red_green_cycle(sample):
    write_test(sample)
    assert sample.run_tests().code == 1
    write_code(sample)
    sample.run_tests().assert_ok()


@register_state("a feature is shipped on a branch")
def ship_feature_on_branch(sample):
    sample.run_git("switch", "-qc", "discount")
    sample.run_to_green()
    sample.ship().assert_ok()
    sample.commit("Add a discount")


@register_state("the agent proposes a fix")
def propose_fix(sample):
    proposed = sample.run_as_agent("fix", "total ignores refunds")
    sample.env["PROPOSAL"] = proposed.proposal
    return proposed.out


@register_state("a spec has two separate criteria")
def emit_two_lane_spec(sample):
    criteria = [build_criterion(1, "shop/cart.py"), build_criterion(2, "shop/tax.py")]
    tests = [{"name": f"test_{LANE_TASKS[n][0]}", "ac_ids": [f"AC{n}"]} for n in LANE_TASKS]
    sample.emit_spec(criteria=criteria, tests=tests, scope={"authorized": ["shop/*"]}).assert_ok()


@register_state("subagents finish the lanes")
def complete_lanes(sample):
    lanes = sample.run_cli("progress", "--lanes", "--json").json["lanes"]
    waiting = [row for row in lanes if row["state"] == "not started"]
    for row, (name, check, file, code) in zip(waiting, LANE_TASKS.values(), strict=True):
        lane = sample.with_root(sample.root / row["folder"])
        test = f"from shop import cart, tax\n\n\ndef test_{name}():\n    assert {check}\n"
        lane.write_as_agent(f"tests/test_{name}.py", test)
        assert lane.run_tests().code == 1
        lane.write_as_agent(file, code)
        lane.run_tests().assert_ok()
        lane.run_cli("progress", "record-review", "--passed").assert_ok()


@register_state("a spec is written")
def write_spec_file(sample):
    sample.write("spec.json", json.dumps(SPEC))


@register_state("a spec kit feature is written")
def write_spec_kit_feature(sample):
    sample.write("specs/004-gift-cards/spec.md", imported_specs.SPEC_KIT)


@register_state("a page names a file that has moved")
def move_documented_file(sample):
    sample.write("README.md", "# Shop\n\n## Layout\n\nRates are in `shop/tax.py`.\n")
    sample.commit("Describe the layout")
    sample.run_git("mv", "shop/tax.py", "shop/vat.py")
    sample.commit("Rename tax")


@register_state("total is renamed")
def rename_total(sample):
    sample.replace_text("shop/cart.py", "def total", "def subtotal")


@register_state("there is a teammate")
def create_teammate_clone(sample):
    """Create the teammate's clone at `../teammate`."""
    sample.run_git("clone", "-q", ".", "../teammate")


@register_state("the repository has a remote")
def add_remote(sample):
    sample.run_git("clone", "-q", "--bare", ".", "../origin.git")
    sample.run_git("remote", "add", "origin", "../origin.git")
    sample.run_git("push", "-qu", "origin", "main")


@register_state("a teammate takes over")
def switch_to_teammate_clone(sample):
    """Run all later steps in the teammate's clone."""
    create_teammate_clone(sample)
    sample.root = sample.root.with_name("teammate")
    sample.env["MOKATA_ACTOR"] = "bob"


@register_state("the scope is widened to the cart")
def widen_scope_to_cart(sample):
    sample.emit_spec(scope={"authorized": ["shop/tax.py"]}).assert_ok()
    scope = {"authorized": ["shop/tax.py", "shop/cart.py"]}
    return sample.amend_spec("--yes", scope=scope).assert_ok().out


@register_state("a fixture looks like a secret")
def write_flagged_fixture(sample):
    sample.env["FLAGGED"] = make_fake_value("<a32>")
    sample.write("shop/ids.py", f"api_key = '{sample.env['FLAGGED']}'\n")


@register_state("github protects main")
def stub_branch_protection(sample):
    """Install a stub of `gh` that prints GitHub's branch protection response for acme/shop."""
    protection = {
        "required_status_checks": {"contexts": ["ci"]},
        "allow_force_pushes": {"enabled": False},
        "allow_deletions": {"enabled": False},
    }
    gh = sample.root.parent / "bin" / "gh"
    gh.parent.mkdir()
    gh.write_text(f"#!/bin/sh\necho {shlex.quote(json.dumps(protection))}\n")
    gh.chmod(0o755)
    sample.env["PATH"] = f"{gh.parent}{os.pathsep}{sample.env['PATH']}"
