"""Compares and merges tests that are inside a production source file, as in Rust.

The hook imports this module.
"""

import re

from mokata.testing.analysis import UnparsableSourceError
from mokata.testing.languages.c_family.tokens import Token, get_token, walk_tokens
from mokata.testing.languages.rust.items import (
    CONTAINER_KEYWORDS,
    RustItem,
    ShallowRustLexer,
    is_rust_test_module,
    parse_rust_items,
)


def is_inline_test_change(before: str, after: str) -> bool:
    """Return whether production code is unchanged, ignoring the text between its items."""
    if "test" not in before + after:
        return before == after or _is_module_addition_only(
            _normalize_text(before), _normalize_text(after)
        )
    try:
        return _parse_production_code(_normalize_text(before)) == _parse_production_code(
            _remove_new_modules(before, _normalize_text(after))
        )
    except UnparsableSourceError:
        return _is_change_in_last_module(_normalize_text(before), _normalize_text(after))


def merge_inline_tests(base: str, head: str) -> str:
    """Return the production code of `base` with the inline tests of `head`."""
    base, head = _normalize_text(base), _normalize_text(head)
    try:
        old, new = (
            parse_rust_items(ShallowRustLexer(base).read_tokens()),
            parse_rust_items(ShallowRustLexer(head).read_tokens()),
        )
    except UnparsableSourceError:
        return base
    return head if is_rust_test_module(new) else _merge_items(base, (0, len(base)), old, head, new)


def _is_module_addition_only(before: str, after: str) -> bool:
    remainder = _remove_new_modules(before, after)
    return remainder != after and remainder.split() == before.split()


def _remove_new_modules(before: str, after: str) -> str:
    """Drop new `mod` declarations: they add no code, and inline tests need them to run."""
    pattern = r"(?m)^(?:pub(?:\([\w ]+\))? )?mod (\w+);"
    old_modules = set(re.findall(pattern, before))
    return re.sub(pattern, lambda match: match[0] if match[1] in old_modules else "", after)


def _normalize_text(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _parse_production_code(text: str) -> list[object]:
    return _collect_production_tokens(ShallowRustLexer(text).read_tokens())


def _collect_production_tokens(tokens: list[Token]) -> list[object]:
    items = parse_rust_items(tokens)
    result: list[object] = []
    for item in [] if is_rust_test_module(items) else items:
        if item.is_test_only:
            continue
        body = _get_container_body(item)
        attributes = [
            token
            for attribute in item.attributes
            if not _is_test_only_attribute(attribute)
            for token in attribute
        ]
        code = attributes + (item.code[:-1] if body else item.code)
        result += [(token.text, len(token.items)) for token in walk_tokens(code)]
        if body:
            result.append(_collect_production_tokens(body.items))
    return result


def _is_test_only_attribute(attribute: list[Token]) -> bool:
    """Match an attribute such as `#[cfg_attr(test, derive(Debug))]`."""
    condition = [token.text for token in get_token(attribute, 1).items[:2]]
    return get_token(attribute, 0).text == "cfg_attr" and condition == ["test", ","]


def _get_container_body(item: RustItem) -> Token | None:
    return item.body if item.keyword in CONTAINER_KEYWORDS else None


def _is_change_in_last_module(before: str, after: str) -> bool:
    """Check the change using the side that parses, since a test may be incomplete."""
    for parsable, unparsable in ((before, after), (after, before)):
        try:
            items = parse_rust_items(ShallowRustLexer(parsable).read_tokens())
        except UnparsableSourceError:
            continue
        body = items[-1].body if items and items[-1].is_test_only else None
        if body is None or not unparsable.startswith(parsable[: body.start + 1]):
            return False
        remaining_lines = unparsable[body.start + 1 :].split("\n")[1:]
        return all(line[:1] in ("", " ", "\t") or line.strip() == "}" for line in remaining_lines)
    return False


def _merge_items(
    base: str, span: tuple[int, int], old: list[RustItem], head: str, new: list[RustItem]
) -> str:
    position, end = span
    unmatched = [item for item in new if _get_container_body(item) and not item.is_test_only]
    fragments = []
    for item in old:
        if item.is_test_only:
            fragments.append(_strip_trailing_doc_comments(base[position : item.start]))
            position = item.end
        elif inner := _get_container_body(item):
            counterpart = next(
                (
                    candidate
                    for candidate in unmatched
                    if _get_header(candidate) == _get_header(item)
                ),
                None,
            )
            unmatched = [candidate for candidate in unmatched if candidate is not counterpart]
            counterpart_items = parse_rust_items(counterpart.code[-1].items) if counterpart else []
            fragments.append(base[position : inner.start + 1])
            inner_span = (inner.start + 1, inner.end - 1)
            fragments.append(
                _merge_items(
                    base, inner_span, parse_rust_items(inner.items), head, counterpart_items
                )
            )
            position = inner.end - 1
    fragments.append(base[position:end])
    fragments += [f"\n{head[item.start : item.end]}\n" for item in new if item.is_test_only]
    for item in unmatched:
        if item.keyword == "mod" and (
            tests := _merge_items("", (0, 0), [], head, _parse_members(item))
        ):
            fragments.append(f"\n{head[item.start : item.code[-1].start]}{{{tests}}}\n")
    return "".join(fragments)


def _parse_members(item: RustItem) -> list[RustItem]:
    return parse_rust_items(item.code[-1].items)


def _get_header(item: RustItem) -> list[str]:
    return [token.text for token in walk_tokens(item.code[item.keyword_index : -1])]


def _strip_trailing_doc_comments(text: str) -> str:
    """A doc comment without an item does not compile."""
    lines = text.rstrip().split("\n")
    while lines and lines[-1].lstrip().startswith("///"):
        lines.pop()
    return "\n".join([*lines, ""])
