"""Out-of-scope files and changed older tests, compared with what the branch's specs declare."""

from collections.abc import Iterator

from mokata.config.policy import FileRole
from mokata.runs.model import RunGate
from mokata.testing.ids import get_test_path
from mokata.text import format_list
from mokata.verification.ci.branch import Branch
from mokata.verification.evidence.data_file_replay import replay_base_inputs
from mokata.verification.evidence.execution import TestRunMonitor
from mokata.verification.evidence.model import Evidence, InputReplay
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.engine import ProofEngine
from mokata.verification.proof.model import (
    CheckKind,
    Deviation,
    DeviationKind,
    Finding,
    FindingLevel,
)

_DECLARE_STEP = (
    "Undo it, or have it declared: amend the spec, or a person accepts it with `mokata accept`."
)


class DeviationCheck:
    """`reds` are the tests that failed on the base, which a spec's run was allowed to rewrite."""

    def __init__(self, branch: Branch, reds: frozenset[str], monitor: TestRunMonitor) -> None:
        self.branch = branch
        self._reds = reds
        self._specs = tuple(branch_spec.spec for branch_spec in branch.specs)
        self._acceptances = tuple(item for spec in branch.specs for item in spec.stored.exceptions)
        self._evidence = Evidence(input_replay=self._replay_inputs(monitor))
        self._engine = self._build_engine(branch.tree_diff)
        deviations = [
            deviation
            for deviation in _find_deviations(self._engine)
            if branch.is_selected(_get_path(deviation))
        ]
        self._declared = {
            deviation: reason
            for deviation in deviations
            if (reason := self._find_declaration(deviation))
        }
        self.undeclared = [deviation for deviation in deviations if deviation not in self._declared]

    def iter_findings(self) -> Iterator[Finding]:
        """Yield a finding for each deviation. An undeclared one blocks if the branch has a spec."""
        branch = self.branch
        level, step = (
            (FindingLevel.BLOCK, _DECLARE_STEP) if branch.specs else (FindingLevel.NOTICE, "")
        )
        for deviation in self.undeclared:
            yield self._build_finding(deviation, level, "", step)
        for deviation, reason in self._declared.items():
            yield self._build_finding(deviation, FindingLevel.DECLARED, reason)
        for deviation in self._engine.list_rewritten_tests():
            yield self._build_finding(deviation, FindingLevel.DECLARED, "The spec lets it change.")
        yield from self._iter_unobserved_declarations()

    def _replay_inputs(self, monitor: TestRunMonitor) -> InputReplay:
        if not self.branch.query.replay:
            return InputReplay()
        return replay_base_inputs(self.branch.tree_diff.replace_inputs(specs=self._specs), monitor)

    def _build_engine(self, tree_diff: TreeDiff) -> ProofEngine:
        return ProofEngine(
            tree_diff.replace_inputs(
                specs=self._specs,
                evidence=self._evidence,
                acceptances=self._acceptances,
                known_reds=self._reds,
            )
        )

    def _find_declaration(self, deviation: Deviation) -> str:
        specs = self.branch.specs
        acceptances = [a for a in self._acceptances if a.subject == deviation.subject]
        exact = self._engine.find_acceptance(deviation)
        if exact and exact.subject == deviation.subject:
            return f"Accepted by {exact.by}."
        if acceptances and (
            self._is_accepted_before_merge(deviation) or self._is_accepted_in_steps(deviation)
        ):
            return f"Accepted by {format_list(dict.fromkeys(item.by for item in acceptances))}."
        shipments = [item.stored.shipped for item in specs if item.stored.shipped]
        for shipment in shipments if deviation.kind is DeviationKind.OUT_OF_SCOPE else ():
            if RunGate.SCOPE in shipment.overridden_gates and deviation.subject in shipment.files:
                return f"Shipped by {shipment.by}, with the scope overridden."
        return ""

    def _is_accepted_before_merge(self, deviation: Deviation) -> bool:
        """A merge of the base changes a file's content, but not the lines that were accepted."""
        branch = self.branch
        for commit in {c for spec in branch.specs for c in branch.list_spec_commits(spec)[-1:]}:
            fork = branch.commits.repo.query("merge-base", branch.base, commit)
            earlier = (
                self._find_same_subject(deviation, fork, commit) if fork != branch.base else []
            )
            if any(
                self._engine.find_acceptance(d)
                and _list_edited_lines(d) == _list_edited_lines(deviation)
                for d in earlier
            ):
                return True
        return False

    def _is_accepted_in_steps(self, deviation: Deviation) -> bool:
        """Each spec of a branch accepts its own change to a test, and never the sum of them."""
        branch = self.branch
        starts = {branch.find_start_commit(branch_spec) for branch_spec in branch.specs}
        boundaries = [commit for commit in branch.list_commits() if commit in starts]
        ranges = zip([branch.base, *boundaries], [*boundaries, branch.head], strict=True)
        deviations = (
            item for base, head in ranges for item in self._find_same_subject(deviation, base, head)
        )
        return bool(boundaries) and all(map(self._engine.find_acceptance, deviations))

    def _find_same_subject(
        self, deviation: Deviation, base: str, head: str | None
    ) -> list[Deviation]:
        deviations = _find_deviations(self._build_engine(self.branch.diff_commits(base, head)))
        return [item for item in deviations if item.subject == deviation.subject]

    def _iter_unobserved_declarations(self) -> Iterator[Finding]:
        """What a person accepted or overrode and this check cannot see, such as a flaky test."""
        subjects = {item.subject for item in (*self._declared, *self.undeclared)}
        for branch_spec in self.branch.specs:
            path, shipped = branch_spec.path, branch_spec.stored.shipped
            base_exceptions = branch_spec.on_base.exceptions if branch_spec.on_base else ()
            for item in branch_spec.stored.exceptions:
                if item not in base_exceptions and item.subject not in subjects:
                    message = f"{item.summary} Accepted by {item.by}."
                    yield Finding(CheckKind.TESTS, FindingLevel.DECLARED, message, path=path)
            if shipped and shipped.overridden_gates:
                gates = format_list(shipped.overridden_gates)
                message = f"{branch_spec.spec.title} shipped with gates overridden: {gates}."
                yield Finding(CheckKind.SPECS, FindingLevel.DECLARED, message, path=path)

    def _build_finding(
        self, deviation: Deviation, level: FindingLevel, reason: str, step: str = ""
    ) -> Finding:
        check = CheckKind.SCOPE if deviation.kind is DeviationKind.OUT_OF_SCOPE else CheckKind.TESTS
        line = self.branch.find_test_line(deviation.subject)
        message = f"{deviation.summary} {reason}".strip()
        return Finding(check, level, message, step, _get_path(deviation), line, deviation.diff)


def _find_deviations(engine: ProofEngine) -> list[Deviation]:
    return [*engine.find_test_deviations(), *engine.find_scope_deviations()]


def check_spec_required(branch: Branch) -> Iterator[Finding]:
    """Yield a finding if `gates.require_run` is set and code changed without a spec."""
    if branch.specs or not (branch.manifest and branch.manifest.get_setting("gates.require_run")):
        return
    get_role = branch.tree_diff.workspace.get_role
    paths = [
        p
        for p in branch.tree_diff.changed_paths
        if get_role(p) is FileRole.IMPLEMENTATION and branch.is_selected(p)
    ]
    if paths:
        message = (
            f"This project requires a run, and code changed with no spec: {format_list(paths)}."
        )
        step = "Make the change under `mokata fix` or `mokata spec emit`, and commit the spec."
        yield Finding(CheckKind.SPECS, FindingLevel.BLOCK, message, step, paths[0])


def _get_path(deviation: Deviation) -> str:
    return get_test_path(deviation.subject)


def _list_edited_lines(deviation: Deviation) -> list[str]:
    return [line for line in deviation.diff.split("\n") if line.startswith(("+", "-"))]
