"""What a branch's specs declare about their own criteria, for the reviewer to confirm."""

from collections.abc import Iterator

from mokata.specs.model import CriterionKind
from mokata.text import format_list
from mokata.verification.ci.test_mapping import EffectiveSpec
from mokata.verification.proof.model import CheckKind, Finding, FindingLevel


def find_declarations(effective_spec: EffectiveSpec) -> Iterator[Finding]:
    """Yield each declaration of `effective_spec` that a reviewer must confirm."""
    path = effective_spec.branch_spec.path
    for template, subjects in _collect_subjects(effective_spec).items():
        if subjects:
            message = f"{effective_spec.spec.title} {template}: {format_list(subjects)}."
            yield Finding(CheckKind.CRITERIA, FindingLevel.DECLARED, message, path=path)


def _collect_subjects(effective_spec: EffectiveSpec) -> dict[str, list[str]]:
    branch_spec, spec = effective_spec.branch_spec, effective_spec.branch_spec.spec
    base_references = branch_spec.on_base.spec.supersedes if branch_spec.on_base else ()
    return {
        "declares as `keep`, so no test shows a change for": [
            item.id
            for item in effective_spec.spec.criteria
            if item.kind is CriterionKind.KEEP
            and item.id not in effective_spec.carried_ids | effective_spec.retired_ids
            if item not in branch_spec.base_criteria
        ],
        "supersedes": [item for item in spec.supersedes if item not in base_references],
        "has criteria that another spec of the branch retires": sorted(effective_spec.retired_ids),
        "has tests that another spec of the branch removes": effective_spec.removed_tests,
        "removes or changes criteria of the base's version": [
            item.id for item in branch_spec.base_criteria if item not in spec.criteria
        ],
    }
