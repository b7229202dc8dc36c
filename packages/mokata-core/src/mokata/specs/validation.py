"""Reading a spec that a user or an agent wrote, and the completeness gate."""

import ntpath
from collections import Counter
from collections.abc import Iterator

from mokata.codec import load, suggest
from mokata.errors import InvalidInputError, RefusedError
from mokata.specs.model import Criterion, CriterionKind, Spec
from mokata.specs.stored import StoredSpec
from mokata.storage.documents import load_document, parse_json_object
from mokata.text import format_list

MAX_SPEC_LENGTH = 1_000_000
_ANCHOR_CHOICES = {
    "kind": ("impl", "test-target", "reference"),
    "source": ("approach", "blast-radius", "graph", "scope", "spec"),
    "confidence": ("high", "medium", "low"),
}


def read_spec_text(file: str | int, name: str) -> str:
    """Read a spec's text from a path or an open file descriptor."""
    try:
        with open(file, encoding="utf-8-sig", closefd=isinstance(file, str)) as stream:
            text = stream.read(MAX_SPEC_LENGTH + 1)
    except UnicodeDecodeError:
        raise InvalidInputError(f"{name} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise InvalidInputError(
            f"{name} cannot be read: {error.strerror}.", "Check the path."
        ) from None
    _check_length(text, name)
    return text


def parse_spec(text: str, name: str) -> Spec:
    """Read a spec, or the current version in a file from `.mokata/specs/`."""
    _check_length(text, name)
    data = parse_json_object(text, name)
    if "schema_version" in data and "spec" in data:
        return load_document(StoredSpec, data).spec
    return load(Spec, data)


def validate_spec(spec: Spec) -> None:
    """Refuse a spec that is well typed but that the gates cannot use."""
    for key, text in _iter_required_texts(spec):
        if not text.strip():
            raise InvalidInputError(f"`{key}` is blank.", "Fill it in.")
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise InvalidInputError(f"`{key}` holds half of a Unicode character.", "Type it again.")
    if not spec.criteria:
        raise InvalidInputError(
            "`criteria` is empty.", "Add at least one, with an `id` and a `text`."
        )
    if spec.fix and (spec.tests or [c.kind for c in spec.criteria] != [CriterionKind.BEHAVIOUR]):
        fix = "Take it out, and map each criterion in `tests`."
        raise InvalidInputError("`fix` is for a spec with one criterion and no `tests`.", fix)
    _check_unique("criteria", [criterion.id for criterion in spec.criteria])
    _check_unique("scope.deferred", [item.id for item in spec.scope.deferred])
    _check_references(spec)
    for index, criterion in enumerate(spec.criteria):
        if ntpath.isabs(criterion.source) or criterion.source.startswith("/"):
            fix = "Write it relative to the project's root."
            raise InvalidInputError(f"`criteria[{index}].source` is an absolute path.", fix)
        _check_states(f"criteria[{index}].states", criterion)
        _check_anchors(f"criteria[{index}].anchors", criterion)
    for key, path in _iter_paths(spec):
        parts = path.replace("\\", "/").split("/")
        if not parts[0] or ntpath.splitdrive(path)[0] or parts[0] == "~" or ".." in parts:
            fix = "Write it relative to the project's root."
            raise InvalidInputError(f"`{key}` is not a path inside the project.", fix)


def check_completeness(spec: Spec) -> None:
    """Apply the completeness gate: each criterion that is not manual must map to a test."""
    provable = () if spec.fix else (c for c in spec.criteria if c.kind is not CriterionKind.MANUAL)
    if unmapped := [
        criterion.id for criterion in provable if not spec.get_mapped_tests(criterion.id)
    ]:
        raise RefusedError(
            "completeness",
            f"No test is mapped to {format_list(unmapped, 20)}.",
            f'Add to `tests` an entry such as {{"name": "test_...", "ac_ids": ["{unmapped[0]}"]}}, '
            'or give "kind": "manual" to a criterion that only a person can check.',
        )


def _check_length(text: str, name: str) -> None:
    if len(text) > MAX_SPEC_LENGTH:
        fix = "Split the work into smaller specs."
        raise InvalidInputError(f"{name} is over {MAX_SPEC_LENGTH:,} characters long.", fix)


def _iter_required_texts(spec: Spec) -> Iterator[tuple[str, str]]:
    yield "title", spec.title
    for index, criterion in enumerate(spec.criteria):
        yield f"criteria[{index}].id", criterion.id
        yield f"criteria[{index}].text", criterion.text
    for index, test in enumerate(spec.tests):
        yield f"tests[{index}].name", test.name
    for index, item in enumerate(spec.scope.deferred):
        yield f"scope.deferred[{index}].id", item.id
        for number, marker in enumerate(item.markers):
            yield f"scope.deferred[{index}].markers[{number}]", marker
    for index, reference in enumerate(spec.supersedes):
        yield f"supersedes[{index}]", reference
    yield from _iter_paths(spec)


def _iter_paths(spec: Spec) -> Iterator[tuple[str, str]]:
    for index, pattern in enumerate(spec.scope.authorized):
        yield f"scope.authorized[{index}]", pattern
    for index, item in enumerate(spec.scope.deferred):
        for number, pattern in enumerate(item.paths):
            yield f"scope.deferred[{index}].paths[{number}]", pattern
    for index, criterion in enumerate(spec.criteria):
        for number, anchor in enumerate(criterion.anchors):
            yield f"criteria[{index}].anchors[{number}].file", anchor.file


def _check_unique(key: str, ids: list[str]) -> None:
    for repeated, count in Counter(ids).items():
        if count > 1:
            raise InvalidInputError(
                f"`{key}` has the id `{repeated}` twice.", "Give each its own `id`."
            )


def _check_references(spec: Spec) -> None:
    known = dict.fromkeys(criterion.id for criterion in spec.criteria)
    for index, test in enumerate(spec.tests):
        for criterion_id in test.ac_ids:
            if criterion_id not in known:
                cause = f"`tests[{index}].ac_ids` names `{criterion_id}`, which is no criterion."
                raise InvalidInputError(cause, suggest(criterion_id, known))


def _check_anchors(key: str, criterion: Criterion) -> None:
    for index, anchor in enumerate(criterion.anchors):
        for field, choices in _ANCHOR_CHOICES.items():
            if (value := getattr(anchor, field)) not in choices:
                cause = f"`{key}[{index}].{field}` cannot be {value!r}."
                raise InvalidInputError(cause, suggest(value, choices))


def _check_states(key: str, criterion: Criterion) -> None:
    if criterion.states and criterion.kind is not CriterionKind.UI:
        raise InvalidInputError(
            f"`{key}` is for ui criteria only.", 'Set "kind": "ui", or remove it.'
        )
