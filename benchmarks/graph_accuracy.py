"""Measure the precision and recall of the built-in index's callers, on random definitions.

    python benchmarks/graph_accuracy.py python PATH       # needs jedi
    python benchmarks/graph_accuracy.py typescript PATH   # needs node, with typescript on NODE_PATH

The oracle samples the definitions and finds the calls with its own parser, so the queries do not
depend on the index. A site is a line. Sites where the oracle itself finds no definition are
counted apart: they are excluded from precision, and count as wrong in strict precision.
"""

import argparse
import ast
import json
import random
import subprocess
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

lazy import jedi

from mokata.graph.model import Confidence, GraphQuery, QueryKind
from mokata.project import Project
from mokata_graph import builtin

Site = tuple[str, int]
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass
class GroundTruth:
    target: str
    callers: set[Site]
    undecided: set[Site]


def _get_last_name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


def _is_called_by_name(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    """Special methods and properties run at sites that are not calls in the syntax tree."""
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    is_property = any(name.endswith(("property", ".setter")) for name in decorators)
    return not is_property and not node.name.startswith("__")


class PythonOracle:
    """Asks jedi for the definition at every call that spells a name or an alias of it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.definitions: dict[tuple[str, str], set[int]] = defaultdict(set)
        self.calls: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
        self.aliases: dict[str, set[str]] = defaultdict(set)
        self.variables: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for file in sorted(root.rglob("*.py")):
            try:
                tree = ast.parse(file.read_bytes())
            except SyntaxError, ValueError:
                continue
            path = file.relative_to(root).as_posix()
            self._collect_definitions(path, tree, "")
            self._collect_calls(path, tree)

    def _collect_definitions(self, path: str, parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, _DEFINITIONS) and _is_called_by_name(node):
                self.definitions[path, prefix + node.name].add(node.lineno)
            if isinstance(node, ast.ClassDef):
                self._collect_definitions(path, node, f"{prefix}{node.name}.")

    def _collect_calls(self, path: str, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.alias) and node.asname:
                self.aliases[node.name].add(node.asname)
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self.variables[_get_last_name(node.value)].add((path, node.targets[0].id))
            is_call = isinstance(node, ast.Call)
            for callee in [node.func] if is_call else getattr(node, "decorator_list", ()):
                if name := _get_last_name(callee):
                    self.calls[name].append((path, callee.end_lineno, callee.end_col_offset))

    def sample_ground_truth(self, count: int, seed: int, max_calls: int) -> Iterator[GroundTruth]:
        candidates = [
            key for key in self.definitions if 0 < len(self._list_calls(key[1])) <= max_calls
        ]
        for path, name in random.Random(seed).sample(candidates, min(count, len(candidates))):
            expected = GroundTruth(f"{path}::{name}", set(), set())
            targets = {(self.root / path, line) for line in self.definitions[path, name]}
            module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            targets.add(f"{module}.{name}")
            for caller, line, end in self._list_calls(name):
                definitions = self._find_definitions(caller, line, end)
                if definitions & targets:
                    expected.callers.add((caller, line))
                elif not definitions:
                    expected.undecided.add((caller, line))
            yield expected

    def _list_calls(self, qualified_name: str) -> list[tuple[str, int, int]]:
        name = qualified_name.rpartition(".")[2]
        calls = {call for alias in (name, *self.aliases[name]) for call in self.calls[alias]}
        for path, variable in self.variables[name]:
            calls.update(call for call in self.calls[variable] if call[0] == path)
        return sorted(calls)

    def _find_definitions(self, path: str, line: int, end: int) -> set[tuple[Path, int] | str]:
        file = self.root / path
        column = len(file.read_bytes().splitlines()[line - 1][:end].decode(errors="replace"))
        script = _load_script(self.root, file)
        try:
            definitions = script.goto(line, column - 1, follow_imports=True)
            # A variable may be another name for a function.
            if any(name.type == "statement" for name in definitions):
                definitions = script.infer(line, column - 1)
        except Exception:  # jedi fails in many ways on some code, and then it has not decided.
            return set()
        # For Django, jedi answers from the stubs that it ships, so those go by their full name.
        return {n.full_name if n.is_stub() else (n.module_path, n.line) for n in definitions}


@lru_cache(maxsize=8)
def _load_script(root: Path, file: Path):
    project = jedi.Project(root, added_sys_path=[root / "src", root / "tests"])
    return jedi.Script(path=file, project=project, environment=jedi.InterpreterEnvironment())


def sample_typescript_ground_truth(
    root: Path, count: int, seed: int, max_calls: int
) -> Iterator[GroundTruth]:
    script = Path(__file__).with_name("graph_accuracy_typescript.cjs")
    output = subprocess.run(["node", script, root], check=True, stdout=subprocess.PIPE).stdout
    candidates = [entry for entry in json.loads(output) if 0 < len(entry["callers"]) <= max_calls]
    for entry in random.Random(seed).sample(candidates, min(count, len(candidates))):
        callers, undecided = ({*map(tuple, entry[key])} for key in ("callers", "undecided"))
        yield GroundTruth(entry["target"], callers, undecided)


def score_callers(project: Project, expected: GroundTruth, *, verbose: bool) -> Counter[str]:
    answer = builtin.answer_query(project, GraphQuery(QueryKind.CALLERS, expected.target, limit=0))
    reported = {(site.path, site.line) for site in answer.references}
    resolved = {(s.path, s.line) for s in answer.references if s.confidence is Confidence.RESOLVED}
    groups = {
        "correct": resolved & expected.callers,
        "wrong": resolved - expected.callers - expected.undecided,
        "undecided": (resolved - expected.callers) & expected.undecided,
        "possible": (expected.callers - resolved) & reported,
        "missed": expected.callers - reported,
    }
    for group, sites in groups.items():
        if verbose and sites and group != "correct":
            examples = " ".join(f"{path}:{line}" for path, line in sorted(sites)[:2])
            print(group, len(sites), expected.target, examples, flush=True)
    return Counter({group: len(sites) for group, sites in groups.items()}, symbols=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("language", choices=("python", "typescript"))
    parser.add_argument("path", type=lambda path: Path(path).resolve())
    parser.add_argument("--symbols", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--max-calls", type=int, default=60, help="bounds the oracle's work")
    parser.add_argument("--verbose", action="store_true", help="list the disagreements")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sample_args = (options.symbols, options.seed, options.max_calls)
    if options.language == "python":
        samples = PythonOracle(options.path).sample_ground_truth(*sample_args)
    else:
        samples = sample_typescript_ground_truth(options.path, *sample_args)
    project = Project.from_root(str(options.path))
    scores = (score_callers(project, expected, verbose=options.verbose) for expected in samples)
    total = sum(scores, Counter())
    correct_count = total["correct"]
    decided_count = correct_count + total["wrong"]
    expected_count = correct_count + total["possible"] + total["missed"]
    print(dict(total))
    print(f"precision {correct_count / decided_count:.3f}")
    print(f"strict precision {correct_count / (decided_count + total['undecided']):.3f}")
    print(f"recall {correct_count / expected_count:.3f}")
    print(f"recall with possible sites {1 - total['missed'] / expected_count:.3f}")


if __name__ == "__main__":
    main()
