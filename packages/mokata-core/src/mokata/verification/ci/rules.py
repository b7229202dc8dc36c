"""Text that a branch adds and a committed rule forbids."""

from collections.abc import Iterator

from mokata.gates.rule_model import RULES_DIRECTORY, Rule, parse_rule
from mokata.verification.ci.branch import Branch
from mokata.verification.proof.files import check_rules
from mokata.verification.proof.model import Finding


def check_branch_rules(branch: Branch) -> Iterator[Finding]:
    """Return a finding for each violation of the base's rules that the branch adds."""
    rules = [
        _read_rule(branch, path, text)
        for path, text in branch.read_base_json_files(RULES_DIRECTORY).items()
    ]
    changes = branch.tree_diff.committable_changes if rules else []
    text_changes = [
        change for change in changes if "\0" not in (change.after or change.before or "")
    ]
    return (
        finding for finding in check_rules(rules, text_changes) if branch.is_selected(finding.path)
    )


def _read_rule(branch: Branch, path: str, text: str) -> Rule:
    """Return the base's rule with the branch's overrides. A hard rule ignores them."""
    rule, head_text = parse_rule(text, path), branch.tree_diff.workspace.read_text(path)
    return rule.replace(waivers=parse_rule(head_text, path).waivers) if head_text else rule
