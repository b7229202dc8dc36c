"""The run-state gates: pure functions from a run and a file change to the blocks that apply."""

lazy from collections.abc import Callable, Iterator

from mokata.config.policy import FileRole, Policy
from mokata.gates.roles import get_file_role
from mokata.globs import matches_globs
from mokata.languages import has_inline_tests
from mokata.records import Record
from mokata.runs.model import Run, RunGate, Unlock
from mokata.specs.model import CriterionKind, DeferredItem, Spec
from mokata.testing.ids import get_test_path
from mokata.text import collapse_whitespace, format_list
lazy from mokata.testing.registry import has_same_production_code

_AMEND_COMMAND = '`mokata spec amend --file <spec.json> --reason "<why>"`'


class FileChange(Record):
    path: str
    """Relative to the project."""
    before: str | None
    """None when there is no such file."""
    after: str | None
    """None when the file is deleted, or when `is_known` is false."""
    is_known: bool = True
    fragments: tuple[str, ...] = ()
    """Inserted text, when the complete content is not known."""
    is_certain: bool = True
    is_code: bool = False
    """True if the content or use of the file makes it implementation, whatever its name."""
    loses_executable_bit: bool = False
    """Gaining it is no change of behavior: a script is often made executable just to run it."""


class GateBlock(Record):
    gate: RunGate
    cause: str
    next_step: str


class GateState(Record):
    """A run, and the criteria that still require evidence before code may be written."""

    run: Run
    pending_criteria: tuple[str, ...]


def compute_gate_state(run: Run, read_file: Callable[[str], str | None]) -> GateState:
    """Return `run` with the first group of criteria that still lacks evidence.

    An unlock counts only while its test exists in the text that `read_file` returns.
    """
    for group in run.required_evidence:
        unlocks = (u for u in run.unlocks if not set(u.criteria).isdisjoint(group))
        if not any(_is_test_present(unlock, read_file) for unlock in unlocks):
            return GateState(run, group)
    return GateState(run, ())


def find_blocks(state: GateState, change: FileChange) -> tuple[GateBlock, ...]:
    """Return a block for each gate that refuses `change`, in order, ignoring overrides."""
    if not _changes_implementation(change, state.run.policy):
        return ()
    blocks = tuple(_iter_precondition_blocks(state, change.path))
    if state.run.spec:
        blocks += tuple(
            _iter_scope_blocks(state.run.spec, change, is_lane=bool(state.run.parent_label))
        )
    return () if blocks and _is_inline_test_change(change) else blocks


def find_scope_block(
    spec: Spec, policy: Policy, change: FileChange, *, is_lane: bool = False
) -> GateBlock | None:
    """Return the block that the scope of `spec` alone gives `change`, if any."""
    if not _changes_implementation(change, policy):
        return None
    block = next(_iter_scope_blocks(spec, change, is_lane=is_lane), None)
    return None if block and _is_inline_test_change(change) else block


def _changes_implementation(change: FileChange, policy: Policy) -> bool:
    role = get_file_role(change.path, policy.paths, is_code=change.is_code)
    has_same_text = change.is_known and change.before == change.after
    return role is FileRole.IMPLEMENTATION and (change.loses_executable_bit or not has_same_text)


def find_precondition_block(state: GateState) -> GateBlock | None:
    """Return the first block that applies to every implementation file, or None."""
    return next(_iter_precondition_blocks(state, "Implementation"), None)


def _iter_precondition_blocks(state: GateState, path: str) -> Iterator[GateBlock]:
    run = state.run
    if run.spec is None and run.approach is None:
        yield GateBlock(
            RunGate.APPROACH,
            f"{path} is blocked: no approach is approved for this run.",
            'Agree on one, then run `mokata brainstorm --approve "<name>"`; or, if the design is '
            "settled, `mokata spec emit --file <spec.json>`.",
        )
    elif run.spec is None:
        yield GateBlock(
            RunGate.SPEC,
            f"{path} is blocked: this run has no spec yet.",
            "Write one and run `mokata spec emit --file <spec.json>`.",
        )
    if run.amendment_reason is not None:
        yield GateBlock(
            RunGate.SCOPE,
            f"{path} is blocked: an amendment of the spec is in progress.",
            "Have it approved, or give it up with `mokata spec amend --abort`.",
        )
    if run.spec and state.pending_criteria:
        block = _build_evidence_block(run.spec, state.pending_criteria, path)
        if missing_tests := [
            u.test for u in run.unlocks if not set(u.criteria).isdisjoint(state.pending_criteria)
        ]:
            test_id = collapse_whitespace(missing_tests[0])
            step = f"{test_id} is no longer there. If it moved, run `mokata test` again."
            block = block.replace(next_step=f"{step} Otherwise: {block.next_step}")
        yield block


def _build_evidence_block(spec: Spec, pending_criteria: tuple[str, ...], path: str) -> GateBlock:
    tests = (test for criterion in pending_criteria for test in spec.get_mapped_tests(criterion))
    names = collapse_whitespace(format_list(dict.fromkeys(test.name for test in tests), 3))
    criteria = collapse_whitespace(format_list(pending_criteria))
    if not (names or spec.fix):
        cause = f"{path} is blocked: the spec maps no test to {criteria}."
        step = "Add `tests` to the output of `mokata spec show --json`, and pass that to"
        return GateBlock(RunGate.FAILING_TEST, cause, f"{step} {_AMEND_COMMAND}.")
    hint = "`mokata test` (running the test runner yourself records nothing)."
    if spec.get_criterion(pending_criteria[0]).kind is CriterionKind.KEEP:
        cause = f"{path} is blocked: the tests that guard this refactor have not been seen green."
        return GateBlock(RunGate.FAILING_TEST, cause, f"See {names} pass with {hint}")
    cause = f"{path} is blocked: no failing test is on record for {criteria}."
    test = "a test that shows the bug" if spec.fix else f"a test that the spec names ({names})"
    if spec.fix:
        hint += ' If an older test shows it, name that: `mokata fix "<same title>" --test <id>`.'
    return GateBlock(RunGate.FAILING_TEST, cause, f"Write {test}, and see it fail with {hint}")


def _iter_scope_blocks(spec: Spec, change: FileChange, *, is_lane: bool) -> Iterator[GateBlock]:
    def format_step(revert_step: str, amend_step: str) -> str:
        """A lane may not amend its spec."""
        alternative = (
            "and say so in your note" if is_lane else f"or {amend_step} with {_AMEND_COMMAND}"
        )
        return f"{revert_step}, {alternative}."

    for item in spec.scope.deferred:
        if reason := _describe_deferred_match(item, change):
            name = collapse_whitespace(f"{item.id} {item.item}")
            cause = f"{change.path} {reason} the spec defers ({name})."
            yield GateBlock(RunGate.SCOPE, cause, format_step("Leave that out", "take it on"))
            return
    if not spec.scope.is_allowed(change.path):
        scope = collapse_whitespace(format_list(spec.scope.authorized))
        cause = f"{change.path} is outside the approved scope ({scope})."
        yield GateBlock(RunGate.SCOPE, cause, format_step("Leave it as it was", "widen the scope"))


def _describe_deferred_match(item: DeferredItem, change: FileChange) -> str:
    if matches_globs(change.path, item.paths):
        return "belongs to work that"
    for marker in item.markers:
        folded_marker = marker.casefold()
        # Counted, so that editing a line which already has the marker adds nothing.
        before, after = (
            (text or "").casefold().count(folded_marker) for text in (change.before, change.after)
        )
        if after > before or any(folded_marker in text.casefold() for text in change.fragments):
            return f"would add `{collapse_whitespace(marker)}`, which"
    return ""


def _is_inline_test_change(change: FileChange) -> bool:
    if not has_inline_tests(change.path) or change.after is None:
        return False
    return has_same_production_code(change.path, change.before or "", change.after)


def _is_test_present(unlock: Unlock, read_file: Callable[[str], str | None]) -> bool:
    text = read_file(get_test_path(unlock.test))
    return text is not None and unlock.marker in text
