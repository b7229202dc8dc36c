"""A spec, and which tests it maps to which criteria."""

from enum import StrEnum

from mokata.globs import matches_globs
from mokata.records import Record


class CriterionKind(StrEnum):
    BEHAVIOUR = "behaviour"
    UI = "ui"
    KEEP = "keep"
    """Behaviour that must not change: its tests must be green before and after, and need no red."""
    MANUAL = "manual"
    """Confirmed by a person at ship, and never shown as proved."""

    @property
    def requires_red(self) -> bool:
        return self in (CriterionKind.BEHAVIOUR, CriterionKind.UI)


class Anchor(Record):
    """Its last three fields are checked when a spec is emitted. The hook never reads them."""

    file: str
    symbol: str = ""
    kind: str = "impl"
    source: str = "spec"
    confidence: str = "medium"


class UiStates(Record):
    default: str
    loading: str
    empty: str
    error: str
    disabled: str


class Criterion(Record):
    id: str
    text: str
    kind: CriterionKind = CriterionKind.BEHAVIOUR
    anchors: tuple[Anchor, ...] = ()
    states: UiStates | None = None
    source: str = ""
    """The document that it was imported from, at `line`."""
    line: int = 0


class PlannedTest(Record):
    name: str
    ac_ids: tuple[str, ...] = ()

    def matches_test(self, test_id: str) -> bool:
        """Return whether this is the test's name, alone or with its class, module or path."""
        name = self._normalize_name()
        if f"::{test_id}".endswith(f"::{name}") or f"/{test_id}".endswith(f"/{name}"):
            return True
        path, *parts = test_id.split("::")
        if not parts or not name.endswith(parts[-1]):
            return False
        # Each runner joins the parts in its own way: `tests.test_cart.Cart.test_x`, `cart > adds`.
        module = path.rpartition(".")[0].split("/")
        return name == f"{path}::{parts[-1]}" or any(
            name == separator.join((module + parts)[start:])
            for separator in (".", " > ", " ", "#", "::")
            for start in range(len(module + parts))
        )

    def contains_test(self, test_id: str) -> bool:
        """Return whether this names a directory, file or class that contains the test."""
        name = self._normalize_name().rstrip("/")
        in_file_or_class = f"/{name}::" in f"/{test_id}" or f"::{name}::" in test_id
        return in_file_or_class or test_id.startswith(f"{name}/")

    @property
    def keyword(self) -> str:
        """A word in the id of every test that this matches or contains."""
        words = "".join(
            c if c.isalnum() or c == "_" else " " for c in self._normalize_name()
        ).split()
        return max(words[-2:], key=len, default="")

    def _normalize_name(self) -> str:
        name = self.name.strip().removeprefix("./")
        function, bracket, _ = name.partition("[")
        is_case = bracket and name.endswith("]") and " " not in function
        return function if is_case else name


class DeferredItem(Record):
    id: str
    item: str = ""
    paths: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()


class SpecScope(Record):
    authorized: tuple[str, ...] = ()
    """Globs. With none, any file may change."""
    deferred: tuple[DeferredItem, ...] = ()

    def is_allowed(self, path: str) -> bool:
        """Return whether `path` is authorized and not deferred."""
        is_deferred = any(matches_globs(path, item.paths) for item in self.deferred)
        return not is_deferred and (not self.authorized or matches_globs(path, self.authorized))


class _Index:
    """A spec's criteria and tests by criterion id, so that iterating over them is not quadratic."""

    def __init__(self, spec: Spec) -> None:
        self.criteria = {criterion.id: criterion for criterion in reversed(spec.criteria)}
        self.tests: dict[str, list[PlannedTest]] = {}
        for test in spec.tests:
            for criterion_id in dict.fromkeys(test.ac_ids):
                self.tests.setdefault(criterion_id, []).append(test)


class Spec(Record):
    __slots__ = ("_index",)  # apart from the fields, so that it is neither compared nor stored

    title: str
    criteria: tuple[Criterion, ...]
    tests: tuple[PlannedTest, ...] = ()
    scope: SpecScope = SpecScope()
    approach: str = ""
    domains: tuple[str, ...] = ()
    version: int = 0
    """From 1 once approved. In an amendment, the version that it starts from, if it says."""
    fix: bool = False
    """Created by `mokata fix`: any test that is new or changed since the base is mapped."""
    supersedes: tuple[str, ...] = ()
    """What this replaces: an older spec's name, or `name#id` for one of its criteria."""

    def get_criterion(self, criterion_id: str) -> Criterion:
        """Return the criterion with this id."""
        return self._get_index().criteria[criterion_id]

    def get_mapped_criteria(self, test_id: str) -> tuple[str, ...]:
        """Return the ids of the criteria that the spec maps a test to."""
        planned = (
            test for test in self.tests if test.matches_test(test_id) or test.contains_test(test_id)
        )
        return tuple(dict.fromkeys(criterion for test in planned for criterion in test.ac_ids))

    def get_mapped_tests(self, criterion_id: str) -> tuple[PlannedTest, ...]:
        """Return the planned tests that the spec maps to a criterion."""
        return tuple(self._get_index().tests.get(criterion_id, ()))

    def _get_index(self) -> _Index:
        index = getattr(self, "_index", None) or _Index(self)
        object.__setattr__(self, "_index", index)
        return index
