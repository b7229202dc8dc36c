"""Rendering a spec as text, for the person who approves it."""

from collections.abc import Iterator

from mokata.codec import dump
from mokata.specs.model import Criterion, CriterionKind, DeferredItem, Spec
from mokata.text import collapse_whitespace, join_lines


def render_spec(spec: Spec) -> str:
    """Render every part of `spec`."""
    lines = [f"Spec v{spec.version}: {collapse_whitespace(spec.title)}"]
    if spec.approach:
        lines.append(f"Approach: {collapse_whitespace(spec.approach)}")
    if spec.domains:
        lines.append(f"Domains: {_join_texts(spec.domains)}")
    if spec.supersedes:
        lines.append(f"Supersedes: {_join_texts(spec.supersedes)}")
    lines.append("Criteria:")
    for criterion in spec.criteria:
        lines += (
            " " * indent + collapse_whitespace(line)
            for indent, line in _iter_criterion_lines(spec, criterion)
        )
    if unmapped := tuple(test.name for test in spec.tests if not test.ac_ids):
        lines.append(f"Tests that may change or go: {_join_texts(unmapped)}")
    lines.append(f"Scope: {_join_texts(spec.scope.authorized) or 'any file'}")
    lines += (f"Deferred: {_format_deferred(item)}" for item in spec.scope.deferred)
    return join_lines(lines)


def render_spec_changes(old: Spec, new: Spec) -> str:
    """Render the parts that differ between two versions of a spec."""
    lines = [f"REPLACES v{old.version} -> v{new.version}"]
    if old.title != new.title:
        lines.append(
            f"  title: {collapse_whitespace(old.title)} -> {collapse_whitespace(new.title)}"
        )
    lines.append(f"  criteria: {len(old.criteria)} -> {len(new.criteria)}")
    before, after = _collect_parts(old), _collect_parts(new)
    for name in {**before, **after}:
        if name not in after:
            lines.append(f"  - {name}: {before[name][0]}")
        elif before.get(name) != after[name]:
            lines.append(f"  {'~' if name in before else '+'} {name}: {after[name][0]}")
    return join_lines(lines)


def find_reverted_parts(earlier_spec: Spec, current_spec: Spec, proposed_spec: Spec) -> list[str]:
    """List the changes since `earlier_spec`, if `proposed_spec` includes none of them.

    That indicates an amendment that was written from `earlier_spec` and would revert them.
    """
    earlier_parts, current_parts, proposed_parts = (
        {"title": spec.title, "approach": spec.approach, **_collect_parts(spec)}
        for spec in (earlier_spec, current_spec, proposed_spec)
    )
    changed = [
        name
        for name in {**earlier_parts, **current_parts}
        if earlier_parts.get(name) != current_parts.get(name)
    ]
    if any(proposed_parts.get(name) == current_parts.get(name) for name in changed):
        return []
    return [name for name in changed if proposed_parts.get(name) == earlier_parts.get(name)]


def _iter_criterion_lines(spec: Spec, criterion: Criterion) -> Iterator[tuple[int, str]]:
    kind = "" if criterion.kind is CriterionKind.BEHAVIOUR else f" ({criterion.kind})"
    yield 2, f"{criterion.id}{kind}: {criterion.text}"
    if criterion.source:
        yield 6, f"from: {criterion.source}:{criterion.line}"
    if spec.fix:
        yield 6, "tests: any that is new or changed, and seen red"
    elif tests := spec.get_mapped_tests(criterion.id):
        yield 6, f"tests: {', '.join(test.name for test in tests)}"
    for anchor in criterion.anchors:
        yield 6, f"{anchor.kind}: {anchor.file} {anchor.symbol}"
    for state, text in dump(criterion.states).items() if criterion.states else ():
        yield 6, f"{state}: {text}"


def _collect_parts(spec: Spec) -> dict[str, tuple[str, object]]:
    """Map each part that can be added, changed or removed to its label and comparison key."""
    parts: dict[str, tuple[str, object]] = {}
    for criterion in spec.criteria:
        tests = [test.name for test in spec.get_mapped_tests(criterion.id)]
        parts[collapse_whitespace(criterion.id)] = (
            collapse_whitespace(criterion.text),
            (criterion.replace(line=0), tests),
        )
    for pattern in spec.scope.authorized or ("any file",):
        parts[f"scope {collapse_whitespace(pattern)}"] = "authorized", None
    for item in spec.scope.deferred:
        parts[f"deferred {collapse_whitespace(item.id)}"] = _format_deferred(item), None
    for reference in spec.supersedes:
        parts[f"older {collapse_whitespace(reference)}"] = "superseded", None
    return parts


def _format_deferred(item: DeferredItem) -> str:
    paths = f"; paths {_join_texts(item.paths)}" if item.paths else ""
    markers = f"; markers {_join_texts(item.markers)}" if item.markers else ""
    return collapse_whitespace(f"{item.id} {item.item}") + paths + markers


def _join_texts(texts: tuple[str, ...]) -> str:
    return collapse_whitespace(", ".join(texts))
