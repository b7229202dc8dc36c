"""`json.loads` and `json.dumps` for the hook, without importing `json`.

Importing `json` also imports `re` and compiles six patterns, which is a sixth of a hook's time.
These call the C code that `json` itself calls. That is a private interface, so it is used only on
the Python versions on which a test has compared it with `json`.
"""

import sys
lazy import json
lazy from collections.abc import Callable
lazy from typing import Any

type PairsHook = Callable[[list[tuple[str, Any]]], object]

__all__ = ["dumps", "loads"]

if sys.version_info >= (3, 16):
    from json import dumps, loads
else:
    from _json import encode_basestring_ascii, make_encoder, make_scanner

    class _Decoder:
        """The attributes of a `json.JSONDecoder` that the scanner reads."""

        strict, object_hook, array_hook = True, None, None
        parse_int, parse_float, parse_constant = int, float, float

        def __init__(self, object_pairs_hook: PairsHook | None) -> None:
            self.object_pairs_hook = object_pairs_hook

    def loads(text: str, *, object_pairs_hook: PairsHook | None = None) -> Any:
        scan = make_scanner(_Decoder(object_pairs_hook))  # type: ignore[arg-type]
        try:
            value, end = scan(text, 0)
            if not text[end:].strip(" \t\r\n"):
                return value
        except StopIteration, SystemError:
            pass  # raised when `json` is not loaded; `json.loads` reports the error
        return json.loads(text, object_pairs_hook=object_pairs_hook)

    def dumps(value: object) -> str:
        encode = make_encoder(
            None,
            _raise_unserializable,
            encode_basestring_ascii,
            None,
            ": ",
            ", ",
            False,
            False,
            True,
        )
        return "".join(encode(value, 0))

    def _raise_unserializable(value: object) -> None:
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
