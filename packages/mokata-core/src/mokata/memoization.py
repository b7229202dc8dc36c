"""A function cache for the hook's path, where importing `functools` costs 8% of an edit."""

lazy from collections.abc import Callable

_MAX_ENTRY_COUNT = 1024


def memoize[*Args, Result](function: Callable[[*Args], Result]) -> Callable[[*Args], Result]:
    """Cache the results of `function` by its positional arguments. A full cache is cleared."""
    results: dict[tuple[*Args], Result] = {}

    def call_cached(*args: *Args) -> Result:
        try:
            return results[args]
        except KeyError:
            pass
        if len(results) >= _MAX_ENTRY_COUNT:
            results.clear()
        result = results[args] = function(*args)
        return result

    return call_cached
