"""The standard container types of all languages, identified by name, and their item types."""

from mokata_graph.languages.base import split_names
from mokata_graph.resolution.values import UNKNOWN, External, Value, Values, merge_alternatives

_SEQUENCE_TYPES = split_names("""list List Sequence Iterable Iterator Collection Generator set Set
    frozenset deque Array ReadonlyArray ArrayList LinkedList HashSet Vec VecDeque Optional""")
_MAPPING_TYPES = split_names("""dict Dict Mapping MutableMapping defaultdict OrderedDict Record Map
    HashMap BTreeMap""")
_WRAPPER_TYPES = split_names("Promise PromiseLike Awaitable Option Result")
TUPLE_TYPES = split_names("tuple Tuple")
CONTAINER_TYPES = _SEQUENCE_TYPES | _MAPPING_TYPES | _WRAPPER_TYPES | TUPLE_TYPES

_ITEM_METHODS = split_names("get find pop popleft shift at")
_COLLECTION_METHODS = split_names("values filter slice sort reverse")


def build_list_value(items: Values) -> External:
    """Build the value of a list whose items may be any of `items`."""
    return External("list", is_instance=True, is_exact=True, arguments=(items,))


def build_tuple_value(elements: tuple[Values, ...]) -> External:
    """Build the value of a tuple from the possible values at each index."""
    return External("tuple", is_instance=True, is_exact=True, arguments=elements)


def _get_tuple_elements(value: Value) -> tuple[Values, ...]:
    return value.arguments if isinstance(value, External) and value.name in TUPLE_TYPES else ()


def _get_type_argument(value: Value, type_names: frozenset[str], index: int) -> Values | None:
    if isinstance(value, External) and value.arguments and value.name in type_names:
        return value.arguments[index]
    return None


def infer_loop_item(value: Value) -> Values:
    """Return the values that iterating over `value` yields."""
    return (
        _get_type_argument(value, _SEQUENCE_TYPES, 0)
        or merge_alternatives(_get_tuple_elements(value))
        or UNKNOWN
    )


def infer_unpacked_item(value: Value, index: int, count: int) -> Values:
    """Return the values of item `index` when `value` is unpacked into `count` names."""
    elements = _get_tuple_elements(value)
    return elements[index] if len(elements) == count else infer_loop_item(value)


def infer_subscript_item(value: Value) -> Values:
    """Return the values that subscripting `value` yields."""
    return _get_type_argument(value, _MAPPING_TYPES, -1) or infer_loop_item(value)


def unwrap_value(value: Value) -> Values:
    """Return the values inside a promise, option or result, or else `value` itself."""
    return _get_type_argument(value, _WRAPPER_TYPES, 0) or (value,)


def is_container_accessor(method: str) -> bool:
    """Return whether `method` is a standard method that returns a container's items."""
    return method in _ITEM_METHODS or method in _COLLECTION_METHODS or method == "items"


def infer_accessor_result(value: Value, method: str) -> Values:
    """Return the values that the accessor `method` of container `value` returns."""
    items = infer_subscript_item(value)
    if method == "items":
        keys = _get_type_argument(value, _MAPPING_TYPES, 0)
        return (build_list_value((build_tuple_value((keys, items)),)),) if keys else UNKNOWN
    return items if method in _ITEM_METHODS or items == UNKNOWN else (build_list_value(items),)
