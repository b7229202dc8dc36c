"""A branch's changes to mokata's own files. They are reported, and do not affect the check."""

from collections.abc import Iterator

from mokata.gates.rule_model import RULES_DIRECTORY
from mokata.gates.secret_guard import SECRET_IGNORES_PATH
from mokata.harness.protection import is_wiring_file
from mokata.project import MANIFEST_PATH, STATE_DIRECTORY
from mokata.text import format_diff
from mokata.verification.ci.branch import Branch
from mokata.verification.proof.model import CheckKind, Finding, FindingLevel

_DESCRIPTIONS_BY_PREFIX = {
    MANIFEST_PATH: "mokata's settings",
    SECRET_IGNORES_PATH: "the ignored secrets",
    f"{RULES_DIRECTORY}/": "a committed rule",
    f"{STATE_DIRECTORY}/constitution": "the constitution",
}


def check_settings_files(branch: Branch) -> Iterator[Finding]:
    """Yield a notice for each changed setting, rule or wiring file."""
    tree_diff = branch.tree_diff
    for path in tree_diff.differing_paths:
        description = next(
            (name for prefix, name in _DESCRIPTIONS_BY_PREFIX.items() if path.startswith(prefix)),
            "",
        )
        is_new, is_removed = path not in tree_diff.base_tree, path not in tree_diff.workspace.tree
        if not description and not is_new and branch.manifest and is_wiring_file(path):
            description = "a coding agent's wiring"
        if not description and path.endswith(f"/{MANIFEST_PATH}"):
            description = "a nested project's settings"
        if description:
            verb = "adds" if is_new else "removes" if is_removed else "changes"
            texts = tree_diff.read_base_text(path) or "", tree_diff.workspace.read_text(path) or ""
            message = f"The branch {verb} {description}: {path}."
            diff = format_diff(*texts, path)
            yield Finding(CheckKind.SETTINGS, FindingLevel.NOTICE, message, path=path, diff=diff)


def check_spec_files(branch: Branch) -> Iterator[Finding]:
    """Yield a finding for each unreadable, discarded or removed spec."""
    corpus = branch.changed_corpus
    for path, reason in corpus.unreadable.items():
        step = 'Write it with `mokata spec emit`, or as {"schema_version": 1, "spec": {...}}.'
        yield Finding(
            CheckKind.SPECS, FindingLevel.BLOCK, f"{path} cannot be read. {reason}", step, path
        )
    for path, stored in corpus.specs.items():
        if stored.shipped and stored.shipped.is_discarded:
            message = f"The spec {stored.spec.title} was discarded, and is not checked."
            yield Finding(CheckKind.SPECS, FindingLevel.NOTICE, message, path=path)
    for path, stored in branch.base_corpus.specs.items():
        if path not in branch.tree_diff.workspace.tree and stored not in corpus.specs.values():
            message = f"The branch removes the spec {stored.spec.title}: {path}."
            yield Finding(CheckKind.SETTINGS, FindingLevel.NOTICE, message, path=path)
    branch.not_checked += (
        f"The base's {path}, which cannot be read. {reason}"
        for path, reason in branch.base_corpus.unreadable.items()
    )
