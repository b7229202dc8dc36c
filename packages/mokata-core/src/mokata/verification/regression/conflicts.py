"""Conflict detection: a pure function of the saved specs, the decisions and a touch set."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from mokata.config.policy import FileRole
from mokata.gates.roles import get_file_role
from mokata.globs import matches_globs
from mokata.specs.corpus import get_binding_specs
from mokata.specs.model import Criterion, CriterionKind, PlannedTest
from mokata.specs.stored import StoredSpec
from mokata.testing.ids import get_test_path
from mokata.verification.regression.model import (
    ConflictLink,
    ReachedSymbol,
    RecordedDecision,
    SpecConflict,
    TouchSet,
)
from mokata.verification.regression.text_matching import (
    ChangeDescription,
    extract_names,
    get_unqualified_name,
    is_code_name,
)

_Match = tuple[ConflictLink, str]


def find_conflicts(
    specs: Mapping[str, StoredSpec],
    decisions: Iterable[RecordedDecision],
    touch_set: TouchSet,
    *,
    excluded_paths: Collection[str] = (),
) -> tuple[SpecConflict, ...]:
    """Return the conflicts, strongest first. `excluded_paths` are the change's own specs."""
    change = _ChangeIndex(touch_set)
    conflicts = [
        conflict
        for path, stored in get_binding_specs(specs).items()
        if path not in excluded_paths
        for conflict in _find_spec_conflicts(change, path, stored)
    ]
    for decision in decisions:
        if match := next(_match_decision(change, decision), None):
            conflicts.append(SpecConflict("", decision.subject, "", decision.value, *match))
    order = list(ConflictLink)
    return tuple(sorted(conflicts, key=lambda conflict: order.index(conflict.link)))


def find_broken_criteria(
    specs: Mapping[str, StoredSpec],
    changed_tests: Collection[str],
    *,
    excluded_paths: Collection[str],
) -> tuple[SpecConflict, ...]:
    """Return the shipped criteria that `changed_tests` proved, and that nothing supersedes."""
    touch_set = TouchSet(changed_tests=tuple(changed_tests))
    conflicts = (
        find_conflicts(specs, (), touch_set, excluded_paths=excluded_paths) if changed_tests else ()
    )
    return tuple(conflict for conflict in conflicts if conflict.is_breaking)


def collect_search_terms(touch_set: TouchSet) -> set[str]:
    """Return the terms without which a decision can conflict only through its anchors."""
    change = _ChangeIndex(touch_set.replace(reached_tests=()))
    return {*change.requested_names, *change.reached, *change.description.list_word_forms()}


class _ChangeIndex:
    """A touch set, indexed so that each spec costs a few lookups however large the change is."""

    def __init__(self, touch_set: TouchSet) -> None:
        self.files = dict.fromkeys(touch_set.files)
        self.description = ChangeDescription(touch_set.text)
        self.changed_tests = dict.fromkeys(touch_set.changed_tests)
        self.reached_tests = {
            test.name: test
            for test in sorted(touch_set.reached_tests, key=lambda item: item.is_certain)
        }
        self.requested_names = {
            get_unqualified_name(symbol): symbol for symbol in touch_set.symbols
        }
        """What the caller named: by its last name, and as it was given."""
        self.requested_names |= {path: path for path in touch_set.files}
        self.requested_names |= {path.rpartition("/")[2]: path for path in touch_set.files}
        self.requested_names |= {
            name: name for name in extract_names(touch_set.text) if is_code_name(name)
        }
        self.reached: dict[str, list[ReachedSymbol]] = {}
        for symbol in touch_set.reached_symbols:
            self.reached.setdefault(get_unqualified_name(symbol.name), []).append(symbol)
        self.symbols_by_file = {
            symbol.path: symbol for symbol in touch_set.reached_symbols if symbol.is_certain
        }
        self._tests_by_word: dict[str, list[str]] = {}
        for test in (*self.changed_tests, *self.reached_tests):
            for word in set(re.findall(r"\w+", test)):
                self._tests_by_word.setdefault(word, []).append(test)

    def find_matching_tests(self, planned: PlannedTest) -> list[str]:
        candidates = self._tests_by_word.get(planned.keyword, ())
        return [
            test for test in candidates if planned.matches_test(test) or planned.contains_test(test)
        ]

    def match_tests(self, tests: list[str], scope_patterns: tuple[str, ...]) -> Iterator[_Match]:
        for test in filter(self.changed_tests.__contains__, tests):
            yield ConflictLink.TEST_CHANGED, f"its test {test} changes"
        for test in tests:
            file = get_test_path(test)  # a text search finds only a test's file
            reached = self.reached_tests.get(test) or self.reached_tests.get(file)
            is_named = file in self.files or test.rpartition("::")[2] in self.requested_names
            if is_named or (reached and reached.origin == test):
                yield ConflictLink.TEST, f"its test {test} is part of the change"
            elif reached and (reached.is_certain or _is_in_scope(reached.path, scope_patterns)):
                yield ConflictLink.TEST, f"its test {test} reaches {reached.origin}"

    def match_anchor(self, path: str, symbol: str) -> Iterator[_Match]:
        """`path` or `symbol` may be empty. With a symbol, the rest of its file does not match."""
        name, location = get_unqualified_name(symbol), "::".join(filter(None, (path, symbol)))
        if path and (file := next((f for f in self.files if matches_globs(f, (path,))), None)):
            yield ConflictLink.ANCHOR, f"it is anchored to {location if symbol else file}"
        if not symbol:
            for file, file_symbol in self.symbols_by_file.items():
                if matches_globs(file, (path,)):
                    dependency = _describe_dependency(file_symbol)
                    yield ConflictLink.ANCHOR, f"it is anchored to {path}, which holds {dependency}"
            return
        is_resolved = False
        for reached in self.reached.get(name, ()):
            is_resolved = True
            if _is_same_symbol(reached, path, symbol) and (reached.is_certain or path):
                yield ConflictLink.ANCHOR, f"it is anchored to {_describe_dependency(reached)}"
        if name in self.requested_names and not is_resolved:
            yield ConflictLink.ANCHOR, f"it is anchored to {location}"

    def match_references(self, text: str, scope_patterns: tuple[str, ...]) -> Iterator[_Match]:
        """A caller such as `run` is also a plain word, so its file must be in `scope_patterns`."""
        for name in extract_names(text):
            if name in self.requested_names:
                yield ConflictLink.MENTION, f"it mentions {self.requested_names[name]}"
            for reached in self.reached.get(name, ()):
                if is_code_name(name) or (
                    reached.is_certain and _is_in_scope(reached.path, scope_patterns)
                ):
                    yield ConflictLink.MENTION, f"it mentions {_describe_dependency(reached)}"

    def match_words(self, text: str) -> Iterator[_Match]:
        if shared := ", ".join(self.description.find_shared_words(text)):
            yield ConflictLink.WORDS, f"it shares the words {shared} with the description"


def _find_spec_conflicts(
    change: _ChangeIndex, path: str, stored: StoredSpec
) -> Iterator[SpecConflict]:
    """Yield one conflict for each affected criterion, or else one for the spec itself."""
    spec, is_shipped = stored.spec, stored.shipped is not None
    scope_patterns = (stored.shipped and stored.shipped.files) or spec.scope.authorized
    is_touched = False
    for criterion in spec.criteria:
        if match := next(_match_criterion(change, stored, criterion, scope_patterns), None):
            is_touched = True
            yield SpecConflict(path, spec.title, criterion.id, criterion.text, *match, is_shipped)
    if not is_touched and (match := next(_match_spec(change, stored, scope_patterns), None)):
        yield SpecConflict(path, spec.title, "", "", *match, is_shipped)


def _match_criterion(
    change: _ChangeIndex, stored: StoredSpec, criterion: Criterion, scope_patterns: tuple[str, ...]
) -> Iterator[_Match]:
    yield from change.match_tests(_list_criterion_tests(change, stored, criterion), scope_patterns)
    for anchor in criterion.anchors:
        yield from change.match_anchor(anchor.file, anchor.symbol)
    yield from change.match_references(criterion.text, scope_patterns)
    yield from change.match_words(criterion.text)


def _list_criterion_tests(
    change: _ChangeIndex, stored: StoredSpec, criterion: Criterion
) -> list[str]:
    if stored.shipped is None:
        planned = stored.spec.get_mapped_tests(criterion.id)
        return [
            test for entry in planned for test in (*change.find_matching_tests(entry), entry.name)
        ]
    proved = stored.shipped.tests.get(criterion.id, ())
    if criterion.kind is not CriterionKind.KEEP:
        return list(proved)
    # A refactor may map the full suite, which must not protect all of those tests permanently.
    planned = stored.spec.get_mapped_tests(criterion.id)
    return [test for test in proved if any(entry.matches_test(test) for entry in planned)]


def _match_spec(
    change: _ChangeIndex, stored: StoredSpec, scope_patterns: tuple[str, ...]
) -> Iterator[_Match]:
    yield from change.match_references(
        f"{stored.spec.title} {stored.spec.approach}", scope_patterns
    )
    if stored.shipped and stored.shipped.files:
        for file in filter(change.files.__contains__, scope_patterns):
            if get_file_role(file, {}) is FileRole.IMPLEMENTATION:
                yield ConflictLink.FILE, f"its work changed {file}"
    else:
        for file in (file for file in change.files if matches_globs(file, scope_patterns)):
            yield ConflictLink.FILE, f"its scope covers {file}"
    yield from change.match_words(stored.spec.title)


def _match_decision(change: _ChangeIndex, decision: RecordedDecision) -> Iterator[_Match]:
    locations = [_parse_anchor(anchor) for anchor in decision.about_code]
    for path, symbol in locations:
        yield from change.match_anchor(path, symbol)
    scope_patterns = tuple(path for path, _ in locations if path)
    yield from change.match_references(f"{decision.subject} {decision.value}", scope_patterns)
    yield from change.match_words(decision.subject)
    yield from change.match_words(decision.value)


def _parse_anchor(anchor: str) -> tuple[str, str]:
    """The file and the symbol in `path::symbol`, `path` or `symbol`."""
    path, separator, symbol = anchor.partition("::")
    is_path = separator or "/" in anchor or get_file_role(anchor, {}) is FileRole.IMPLEMENTATION
    return (path, symbol) if is_path else ("", anchor)


def _is_same_symbol(reached: ReachedSymbol, path: str, symbol: str) -> bool:
    """`Cart.add` is `add` and `shop.cart.Cart.add`, but not `Wishlist.add`."""
    one, other = f".{reached.name}", f".{symbol}"
    has_same_name = one.endswith(other) or other.endswith(one)
    return has_same_name and (not path or matches_globs(reached.path, (path,)))


def _is_in_scope(path: str, scope_patterns: tuple[str, ...]) -> bool:
    return not scope_patterns or matches_globs(path, scope_patterns)


def _describe_dependency(reached: ReachedSymbol) -> str:
    if get_unqualified_name(reached.origin) == get_unqualified_name(reached.name):
        return reached.name
    verb = "is in" if reached.origin == reached.path else "depends on"
    return f"{reached.name}, which {verb} {reached.origin}"
