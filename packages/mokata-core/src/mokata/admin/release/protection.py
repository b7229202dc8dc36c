"""`branch-protection-check`: a branch's protection on GitHub, read through `gh`.

GitHub has two protection mechanisms with separate endpoints. Classic protection can be read only by
an administrator. The rules of rulesets can be read by anybody.
"""

import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from mokata.admin.release.verdict import ReleaseVerdict
from mokata.clock import get_timestamp
from mokata.errors import InvalidInputError
from mokata.git.repo import Repo
from mokata.project import Project
from mokata.text import collapse_whitespace

_EXIT_WEAK, _EXIT_UNREADABLE, _EXIT_DEGRADED = 1, 2, 3

# Descriptions by GitHub rule type.
_REQUIRED_RULES = {
    "non_fast_forward": "force pushes are refused",
    "deletion": "deletion is refused",
    "required_status_checks": "status checks are required",
    "named_check": "at least one required check is named",
}
_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30
_REPO_SLUG_PATTERN = r"[\w-]+/(?!\.\.?$)[\w.-]+"


class _GitHubApiError(Exception):
    """GitHub returned no usable response."""


def check_branch_protection(directory: str, repo: str, branch: str) -> ReleaseVerdict:
    """Check the protection of `branch`. `repo` defaults to the GitHub remote of `directory`."""
    repo = repo or _get_origin_slug(directory)
    if not re.fullmatch(_REPO_SLUG_PATTERN, repo):
        raise InvalidInputError(f"`{repo}` is not a repository.", "Give --repo OWNER/NAME.")
    return _ProtectionChecker(repo, branch).compute_verdict()


def _get_origin_slug(directory: str) -> str:
    repo = Repo.find(Project.from_root(directory).root)
    url = repo.query("config", "remote.origin.url") if repo else ""
    match = re.search(
        rf"(?:^|[@/])github\.com(?::\d+)?[:/]({_REPO_SLUG_PATTERN}?)(?:\.git)?/?$", url
    )
    if not match:
        raise InvalidInputError("There is no remote `origin` on GitHub.", "Give --repo OWNER/NAME.")
    return match[1]


class _ProtectionChecker:
    def __init__(self, repo: str, branch: str) -> None:
        self._repo, self._branch = repo, branch
        self._name = f"{branch} of {repo}"
        self._endpoint = f"branches/{quote(branch, safe='')}"

    def compute_verdict(self) -> ReleaseVerdict:
        active_rules: set[str] = set()
        failures = {}
        for read in (self._read_classic_rules, self._read_ruleset_rules):
            try:
                active_rules.update(read())
            except _GitHubApiError as error:
                failures[read] = str(error)
            if active_rules >= _REQUIRED_RULES.keys():
                return ReleaseVerdict(
                    0, f"PASS: {self._name} is protected.", tuple(_REQUIRED_RULES.values())
                )
        if self._read_classic_rules in failures:
            return self._build_fallback_verdict(failures[self._read_classic_rules])
        if failures and not active_rules and self._is_marked_protected():
            # a ruleset must protect it
            return self._build_fallback_verdict(failures[self._read_ruleset_rules])
        return self._build_weak_verdict(active_rules, *failures.values())

    def _is_marked_protected(self) -> bool:
        try:
            return self._request_json(self._endpoint, dict).get("protected") is True
        except _GitHubApiError:
            return False

    def _read_classic_rules(self) -> Iterator[str]:
        detail = self._request_json(
            f"{self._endpoint}/protection", dict, not_found_message="Branch not protected"
        )
        for key, rule in (
            ("allow_force_pushes", "non_fast_forward"),
            ("allow_deletions", "deletion"),
        ):
            match detail.get(key):
                case {"enabled": False}:
                    yield rule
        match detail.get("required_status_checks"):
            case dict(checks):
                yield "required_status_checks"
                if checks.get("contexts") or checks.get("checks"):
                    yield "named_check"

    def _read_ruleset_rules(self) -> Iterator[str]:
        for rule in self._request_json(f"rules/{self._endpoint}?per_page={_PAGE_SIZE}", list):
            match rule:
                case {"parameters": {"required_status_checks": [_, *_]}}:
                    yield from ("required_status_checks", "named_check")
                case {"type": str(kind)}:
                    yield kind

    def _build_fallback_verdict(self, failure: str) -> ReleaseVerdict:
        details = [failure]
        try:
            is_protected = self._request_json(self._endpoint, dict).get("protected")
            if is_protected is False:
                return self._build_weak_verdict(set())
            rulesets = self._request_json("rulesets", list, "--paginate")
            if is_protected is True and all(map(_is_enforced, rulesets)):
                summary = (
                    f"DEGRADED PASS ({get_timestamp()[:10]}): GitHub calls {self._name} protected, "
                    "but the details could not be read."
                )
                unconfirmed = (f"not confirmed: {text}" for text in _REQUIRED_RULES.values())
                return ReleaseVerdict(_EXIT_DEGRADED, summary, (failure, *unconfirmed))
            details.append("the branch is not marked protected, or a ruleset is not enforced")
        except _GitHubApiError as error:
            details.append(str(error))
        summary = f"UNREADABLE: the protection of {self._name} could not be read."
        fix = "Check `gh auth status`, and retry. Change nothing: it may well be protected."
        return ReleaseVerdict(_EXIT_UNREADABLE, summary, tuple(dict.fromkeys(details)), fix)

    def _build_weak_verdict(self, active_rules: set[str], *notes: str) -> ReleaseVerdict:
        missing = (
            f"missing: {text}" for rule, text in _REQUIRED_RULES.items() if rule not in active_rules
        )
        ruleset = shlex.quote(json.dumps(_build_ruleset(self._branch)))
        command = f"gh api -X POST repos/{self._repo}/rulesets --input -"
        summary = f"FAIL: {self._name} is not protected enough."
        return ReleaseVerdict(
            _EXIT_WEAK, summary, (*missing, *notes), f"Apply protection: echo {ruleset} | {command}"
        )

    def _request_json(
        self, endpoint: str, expected_type: type, *options: str, not_found_message: str = ""
    ) -> Any:
        """Return an empty `expected_type` if GitHub's error contains `not_found_message`."""
        if not (gh := shutil.which("gh")):
            raise _GitHubApiError("gh is not installed")
        try:
            result = subprocess.run(
                [gh, "api", f"repos/{self._repo}/{endpoint}", *options],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
            if (
                result.returncode
                and not_found_message
                and not_found_message in result.stdout + result.stderr
            ):
                return expected_type()
            if result.returncode:
                raise _GitHubApiError(
                    f"{endpoint}: {collapse_whitespace(result.stderr)[:200] or 'gh failed'}"
                )
            body = json.loads(result.stdout)
        except (OSError, subprocess.TimeoutExpired, ValueError) as error:
            raise _GitHubApiError(f"{endpoint}: {error}") from None
        if not isinstance(body, expected_type):
            raise _GitHubApiError(f"{endpoint}: the answer has an unknown shape")
        return body


def _build_ruleset(branch: str) -> dict[str, object]:
    """A new ruleset only adds, where a PUT of the protection would replace what is there."""
    checks = {
        "required_status_checks": [{"context": "every-check"}],
        "strict_required_status_checks_policy": False,
    }
    return {
        "name": f"protect {branch}",
        "target": "branch",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": [f"refs/heads/{branch}"], "exclude": []}},
        "rules": [
            {"type": "non_fast_forward"},
            {"type": "deletion"},
            {"type": "required_status_checks", "parameters": checks},
        ],
    }


def _is_enforced(ruleset: object) -> bool:
    return isinstance(ruleset, dict) and ruleset.get("enforcement") == "active"
