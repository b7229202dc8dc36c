"""Branches for `ci-check`: made with the real workflow or by hand, and checked in a fresh clone."""

import json
import os
import random
import string
from itertools import count
from pathlib import Path

from typer.testing import CliRunner

from mokata.verification.ci.check import run_ci_check
from mokata.verification.ci.model import CiQuery
from mokata.verification.proof.model import FindingLevel
from mokata_cli.main import build_app
from support.shop import DISCOUNT, NEW_TEST, SPEC, CommandResult, Shop

SPEC_FILE = ".mokata/specs/discount.json"
TOKEN = "ghp_" + "".join(random.Random(7).sample(string.ascii_letters + string.digits, 36))
_CLONE_COUNTER = count()


class BranchShop(Shop):
    """A shop on the branch `work`. mokata's commands run in this process, which is faster."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        if options.get("git", True):
            self.run_git("checkout", "-qb", "work")

    def run_cli(self, *args, stdin="", env=None):
        file = Path.home() / "stdin"
        file.write_text(stdin, encoding="utf-8")
        arguments = [
            str(file if argument == "-" else argument) for argument in (*args, "--path", self.root)
        ]
        result = CliRunner().invoke(
            build_app(arguments[0]), arguments, None, {**self.env, **(env or {})}, False
        )
        result.returncode = result.exit_code
        return CommandResult(result)

    def with_root(self, root):
        other = super().with_root(root)
        other.__class__ = BranchShop
        return other

    def commit_on_main(self, files):
        """Commit files to main, and merge that into the branch."""
        self.run_git("checkout", "-q", "main")
        for path, text in files.items():
            self.write(path, text)
        self.commit("on main")
        self.run_git("checkout", "-q", "work")
        self.run_git("merge", "-q", "--no-edit", "main")

    def write_spec(self, path=SPEC_FILE, stored=None, **changes):
        """Write a spec's file as an agent without mokata might."""
        spec = {**SPEC, "version": 1, **changes}
        self.write(path, json.dumps({"schema_version": 1, "spec": spec, **(stored or {})}))

    def write_feature(self, **changes):
        self.write_spec(**changes)
        self.write("tests/test_discount.py", NEW_TEST)
        self.append("shop/cart.py", DISCOUNT)

    def finish(self):
        self.run_tests().assert_ok()
        self.run_cli("accept", "--yes").assert_ok()
        self.ship().assert_ok()
        self.commit()

    def clone(self, *options):
        repo_root = self.run_git("rev-parse", "--show-toplevel")
        directory = f"{repo_root}-clone{next(_CLONE_COUNTER)}"
        self.run_git(
            "clone",
            "-q",
            "--template=",
            *options,
            f"file://{repo_root}" if options else repo_root,
            directory,
        )
        return self.with_root(os.path.join(directory, os.path.relpath(self.root, repo_root)))

    def commit_pending(self):
        self.run_git("add", "-A")
        self.run("git", "commit", "-qm", "work")  # fails when nothing is pending
        return self

    def check(self, **query):
        return self.commit_pending().clone().check_here(**query)

    def check_here(self, base="main", **query):
        with CliRunner().isolation(env=self.env):
            return run_ci_check(str(self.root), CiQuery(base, **query))


def list_findings(report, level=FindingLevel.BLOCK):
    """The check and the path of each finding of one level."""
    assert report.verdict != "error", report.summary
    matches = [
        (finding.check, finding.path) for finding in report.findings if finding.level == level
    ]
    passing_verdict = "review" if report.list_findings(FindingLevel.DECLARED) else "pass"
    assert level != FindingLevel.BLOCK or report.verdict == (
        "block" if matches else passing_verdict
    )
    return matches


def get_statuses(report):
    assert report.verdict != "error", report.summary
    return {(spec.title, row.id): row.status for spec in report.specs for row in spec.criteria}


def get_only_row(report):
    assert report.verdict != "error", report.summary
    (spec,) = report.specs
    (row,) = spec.criteria
    return row
