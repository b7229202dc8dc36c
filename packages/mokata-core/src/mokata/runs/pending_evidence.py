"""The evidence that a run requires before code, and how a spec change updates it."""

import os
from collections.abc import Iterator, Sequence

from mokata.config.policy import Policy
from mokata.runs.model import Run, Unlock
from mokata.specs.model import Criterion, CriterionKind, Spec
from mokata.specs.stored import build_spec_path


def attach_spec(run: Run, spec: Spec, policy: Policy, *, is_amendment: bool) -> Run:
    """Return `run` with `spec` and `policy`, and its required evidence recomputed."""
    return run.replace(
        spec=spec,
        spec_file=run.spec_file or build_spec_path(spec.title, os.urandom(3).hex()),
        policy=policy,
        required_evidence=_compute_required_evidence(run, spec, is_amendment=is_amendment),
        unlocks=tuple(_iter_valid_unlocks(run, spec)),
        amendment_reason=None,
        review=None,
    )


def select_primary_criteria(criteria: Sequence[Criterion]) -> list[Criterion]:
    """Return the criteria that require red or, in a refactor with none, the `keep` criteria."""
    red_criteria = [criterion for criterion in criteria if criterion.kind.requires_red]
    return red_criteria or [
        criterion for criterion in criteria if criterion.kind is CriterionKind.KEEP
    ]


def _compute_required_evidence(
    run: Run, spec: Spec, *, is_amendment: bool
) -> tuple[tuple[str, ...], ...]:
    """An amendment keeps the earlier groups, and adds one for new criteria and changed kinds."""
    unchanged_ids = _find_unchanged_ids(run, spec) if is_amendment else set()
    groups = [
        tuple(name for name in group if name in unchanged_ids) for group in run.required_evidence
    ]
    groups.append(
        _build_group(
            [criterion for criterion in spec.criteria if criterion.id not in unchanged_ids]
        )
    )
    if not any(groups):
        groups = [_build_group(spec.criteria)]
    return tuple(group for group in groups if group)


def _build_group(criteria: Sequence[Criterion]) -> tuple[str, ...]:
    """Return the ids of the criteria of which one must have evidence before code is written."""
    return tuple(criterion.id for criterion in select_primary_criteria(criteria))


def _iter_valid_unlocks(run: Run, spec: Spec) -> Iterator[Unlock]:
    unchanged_ids = _find_unchanged_ids(run, spec)
    for unlock in run.unlocks:
        mapped = unlock.criteria if spec.fix else spec.get_mapped_criteria(unlock.test)
        if criteria := tuple(
            name for name in unlock.criteria if name in mapped and name in unchanged_ids
        ):
            yield unlock.replace(criteria=criteria)


def _find_unchanged_ids(run: Run, spec: Spec) -> set[str]:
    """Return the ids of the criteria that have the same kind in the run's current spec."""
    before = {criterion.id: criterion.kind for criterion in run.spec.criteria} if run.spec else {}
    return {
        criterion.id for criterion in spec.criteria if before.get(criterion.id) is criterion.kind
    }
