"""Finding the tests that contain the sites of a blast radius."""

from collections.abc import Iterator
from functools import cache

from mokata.graph import Confidence, is_test_path
from mokata.testing import format_test_id
from mokata_graph.facts import FUNCTION_SCOPES, TYPE_SCOPES, ScopeKind, SiteRole
from mokata_graph.languages import get_language
from mokata_graph.languages.base import split_names
from mokata_graph.queries.relations import find_subtypes
from mokata_graph.queries.usages import SiteHit
from mokata_graph.resolution.resolver import Resolver
from mokata_graph.resolution.source_file import SourceFile
from mokata_graph.resolution.values import Definition

_SETUP_FUNCTIONS = split_names("""setUp setUpClass setUpTestData asyncSetUp tearDown tearDownClass
    setUpModule setup_method setup_class setup_module setup_function teardown_method TestMain""")
_SETUP_TAGS = split_names("Before BeforeClass BeforeEach BeforeAll After AfterEach AfterAll")
_is_in_test_tree = cache(is_test_path)


def find_affected_tests(resolver: Resolver, hits: list[SiteHit]) -> tuple[str, ...]:
    """Return the ids of the tests that contain `hits`. Shared setup yields its classes or file."""
    ids: set[str] = set()
    functions: dict[Definition, bool] = {}
    for hit in hits:
        if hit.role == SiteRole.IMPORT:
            continue
        scopes = list(hit.file.iter_scope_chain(hit.file.find_scope(hit.position)))
        if titles := _get_test_titles(hit.file, scopes):
            ids.add(format_test_id(hit.file.path, titles))
        elif function := _find_outermost_function(hit.file, scopes):
            functions[function] = functions.get(function) or hit.confidence is Confidence.RESOLVED
    for function, is_resolved in functions.items():
        ids.update(_iter_test_ids(resolver, function, is_resolved=is_resolved))
    return tuple(sorted(ids))


@cache
def _is_collected(path: str) -> bool:
    return _is_in_test_tree(path) and get_language(path).is_collected(path)


def _get_test_titles(file: SourceFile, scopes: list[int]) -> tuple[str, ...]:
    """The titles of the `describe` and `it` calls around a site."""
    if not (file.facts.tags and _is_in_test_tree(file.path)):
        return ()
    tags = (tag for index in scopes[::-1] for tag in file.facts.tags.get(index, ()))
    return tuple(tag[1:] for tag in tags if tag.startswith('"'))


def _find_outermost_function(file: SourceFile, scopes: list[int]) -> Definition | None:
    for index in reversed(scopes):
        scope = file.scopes[index]
        if scope.name and scope.kind not in (*TYPE_SCOPES, ScopeKind.NAMESPACE):
            return Definition(file, index)
    return None


def _iter_test_ids(resolver: Resolver, function: Definition, *, is_resolved: bool) -> Iterator[str]:
    file = function.file
    owner = Definition(file, file.scopes[function.scope].parent)
    is_setup = function.name in _SETUP_FUNCTIONS or not _SETUP_TAGS.isdisjoint(function.tags)
    if _has_test_tag(function) or (
        _is_collected(file.path) and _is_test(function) and not is_setup
    ):
        yield _get_test_id(function)
    elif not _is_in_test_tree(file.path) or not (is_setup or _is_test(function)):
        return
    elif owner.kind not in TYPE_SCOPES:
        if _is_collected(file.path):
            yield file.path
    else:
        # A base class or a mixin runs as part of its subclasses.
        for test_class in (owner, *(_list_subclasses(resolver, owner) if is_resolved else ())):
            if _is_collected(test_class.file.path) and _has_tests(resolver, test_class):
                yield (
                    _get_test_id(test_class)
                    if is_setup
                    else f"{_get_test_id(test_class)}::{function.name}"
                )


def _get_test_id(definition: Definition) -> str:
    return format_test_id(definition.file.path, definition.file.get_scope_names(definition.scope))


def _list_subclasses(resolver: Resolver, base: Definition) -> list[Definition]:
    binding = base.file.find_scope_binding(base.scope)
    return (
        [Definition(sub.file, sub.opened_scope) for sub in find_subtypes(resolver, binding)]
        if binding
        else []
    )


def _has_tests(resolver: Resolver, owner: Definition) -> bool:
    return any(
        scope.parent == ancestor.scope and _is_test(Definition(ancestor.file, index))
        for ancestor in resolver.hierarchy.get_mro(owner)
        if isinstance(ancestor, Definition)
        for index, scope in enumerate(ancestor.file.scopes)
    )


def _has_test_tag(function: Definition) -> bool:
    return not function.file.language.is_dynamic and any(
        tag == "test" or tag.endswith(("::test", "Test")) for tag in function.tags
    )


def _is_test(function: Definition) -> bool:
    if function.kind not in FUNCTION_SCOPES or "fixture" in function.tags:
        return False
    return function.name.startswith(function.file.language.test_prefixes) or _has_test_tag(function)
