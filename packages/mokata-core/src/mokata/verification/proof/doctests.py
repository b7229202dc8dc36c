"""The doctest check: examples that the suite runs are tests, so a change is a deviation."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from mokata.config.policy import FileRole
from mokata.digests import hash_json
from mokata.testing.ids import get_test_path
from mokata.text import format_diff
from mokata.verification.evidence.model import Evidence
from mokata.verification.evidence.tree_diff import TreeDiff
from mokata.verification.proof.model import Deviation, DeviationKind

_PROMPT = ">>> "
_RUST_TAGS = {"", "rust", "should_panic", "no_run", "compile_fail"}


def find_doctest_deviations(
    tree_diff: TreeDiff, evidence: Evidence, reds: Iterable[str]
) -> Iterator[Deviation]:
    """Yield changed or removed examples, except in a file with a doctest among `reds`."""
    exempt_paths = {get_test_path(test) for test in reds if not _is_inline(test)}
    for path in tree_diff.changed_paths:
        if tree_diff.workspace.get_role(path) is FileRole.TEST or path in exempt_paths:
            continue
        extract_examples = (
            _extract_rust_examples if path.endswith(".rs") else _extract_python_examples
        )
        before, after = (
            extract_examples(tree_diff.read_base_text(path) or ""),
            extract_examples(tree_diff.workspace.read_text(path) or ""),
        )
        removed = [example for example in before if example not in after]
        if removed and _has_collected_doctests(tree_diff, evidence, posixpath.splitext(path)[1]):
            diff = format_diff("\n".join(before), "\n".join(after), path)
            summary = f"Doctest examples in {path} were changed or removed."
            yield Deviation(
                DeviationKind.CHANGED, path, summary, diff, hash_json([path, removed, after])
            )


def _has_collected_doctests(tree_diff: TreeDiff, evidence: Evidence, extension: str) -> bool:
    """Cargo always runs doctests. Python does if some result comes from a non-test file."""
    files = {
        get_test_path(test) for test in (*evidence.results.cases, *evidence.on_base.results.cases)
    }
    others = (path for path in files if tree_diff.workspace.get_role(path) is not FileRole.TEST)
    return extension == ".rs" or any(path.endswith(extension) for path in others)


def _is_inline(test: str) -> bool:
    return get_test_path(test).endswith(".rs") and not test.endswith("(doctest)")


def _extract_rust_examples(text: str) -> list[str]:
    comments = "\n".join(re.findall(r"(?m)^[ \t]*//[/!][ \t]*(.*)", text))
    blocks = (block.partition("\n") for block in comments.split("```")[1::2])
    return [f"```{tag}\n{code}```" for tag, _, code in blocks if set(tag.split(",")) <= _RUST_TAGS]


def _extract_python_examples(text: str) -> list[str]:
    """Each prompt with the lines that follow it, up to the end of its paragraph."""
    examples: list[list[str]] = []
    is_open = False
    for line in map(str.strip, text.splitlines() if _PROMPT in text else ()):
        code = line.removesuffix('"""').removesuffix("'''")
        if code.startswith(_PROMPT):
            examples.append([code])
        elif is_open and code and not code.startswith("```"):
            examples[-1].append(code)
        else:
            code = ""
        is_open = bool(code) and code == line
    return ["\n".join(lines) for lines in examples]
