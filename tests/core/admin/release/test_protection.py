"""Against a `gh` that answers with the bodies of GitHub's REST API."""

import json
import os
import shlex
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")

PROTECTION, BRANCH = "branches/main/protection", "branches/main"
RULES, RULESETS = "rules/branches/main", "rulesets"
STRONG = {
    "required_status_checks": {"strict": True, "contexts": ["ci"]},
    "allow_force_pushes": {"enabled": False},
    "allow_deletions": {"enabled": False},
}
CHECKS = {
    "type": "required_status_checks",
    "parameters": {"required_status_checks": [{"context": "ci"}]},
}
EVERY_RULE = [{"type": "deletion"}, {"type": "non_fast_forward"}, CHECKS]
ABSENT, HIDDEN = "Branch not protected (HTTP 404)", "Not Found (HTTP 404)"
ACTIVE = [{"id": 1, "enforcement": "active"}]


@pytest.fixture
def github(tmp_path, monkeypatch, mokata):
    def run_check(bodies, *arguments):
        """A text is an error, and bytes are a body as it is. Any other call gets a 502."""
        script = ["#!/bin/sh", 'case "$1 ${2%%\\?*}" in']
        for endpoint, body in bodies.items():
            raw = body.decode() if isinstance(body, bytes) else json.dumps(body)
            error_command = f"echo {shlex.quote(f'gh: {body}')} >&2; exit 1"
            reply = error_command if isinstance(body, str) else f"echo {shlex.quote(raw)}"
            script.append(f"'api repos/acme/shop/{endpoint}') {reply} ;;")
        script += ["*) echo 'gh: Bad Gateway (HTTP 502)' >&2; exit 1 ;;", "esac"]
        (tmp_path / "gh").write_text("\n".join(script))
        (tmp_path / "gh").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        return mokata("branch-protection-check", *(arguments or ("--repo", "acme/shop")))

    return run_check


@pytest.mark.parametrize(
    ("bodies", "code"),
    [
        ({PROTECTION: STRONG}, 0),
        ({PROTECTION: ABSENT, RULES: EVERY_RULE}, 0),
        ({PROTECTION: HIDDEN, RULES: EVERY_RULE}, 0),
        ({PROTECTION: STRONG | {"required_status_checks": None}, RULES: [CHECKS]}, 0),
        ({PROTECTION: ABSENT, RULES: []}, 1),
        ({PROTECTION: STRONG | {"allow_force_pushes": {"enabled": True}}, RULES: []}, 1),
        ({PROTECTION: STRONG | {"allow_deletions": {"enabled": True}}}, 1),
        ({PROTECTION: STRONG | {"required_status_checks": {"contexts": []}}, RULES: []}, 1),
        ({PROTECTION: HIDDEN, RULES: [], BRANCH: {"protected": False}}, 1),
        ({}, 2),
        ({PROTECTION: ABSENT, BRANCH: {"protected": True}}, 2),
        ({PROTECTION: "Branch not found (HTTP 404)", RULES: []}, 2),
        ({PROTECTION: b"<html>", BRANCH: {"protected": True}}, 2),
        ({PROTECTION: [], BRANCH: {}, RULESETS: ACTIVE}, 2),
        ({BRANCH: {"protected": True}, RULESETS: [*ACTIVE, {"enforcement": "evaluate"}]}, 2),
        ({PROTECTION: HIDDEN, RULES: [], BRANCH: {"protected": True}, RULESETS: ACTIVE}, 3),
    ],
)
def test_each_outcome_has_its_code_and_only_a_weak_branch_gets_a_write(github, bodies, code):
    result = github(bodies)

    assert result.exit_code == code
    assert ("POST" in result.stdout) == (code == 1)
    assert result.stdout.count("not confirmed") == (4 if code == 3 else 0)


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("git@github.com:acme/shop.git", 0),
        ("https://github.com/acme/shop/", 0),
        ("ssh://git@github.com:22/acme/shop.git", 0),
        ("https://notgithub.com/acme/shop", 2),
    ],
)
def test_the_repository_defaults_to_the_origin_remote(github, shop, url, code):
    shop.run_git("remote", "add", "origin", url)

    assert github({PROTECTION: STRONG}, "--path", shop.root).exit_code == code


def test_without_gh_the_protection_is_unreadable(mokata, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = mokata("branch-protection-check", "--repo", "acme/shop")

    assert (result.exit_code, "gh is not installed" in result.stdout) == (2, True)
