"""Small projects for the code index, with the expected answers written beside the code.

A line that ends in `# resolved` or `// possible` (either word, either comment) must be in the
answer with that confidence, and no other line may be.
"""

import re
from pathlib import Path

from mokata.graph.model import GraphQuery, QueryKind, QueryStatus
from mokata.project import Project
from mokata_graph import builtin
from support.toolchains import write_files


def create_project(root, files):
    return Project.from_root(str(write_files(root, files)))


def query_graph(project, kind, target, **options):
    return builtin.answer_query(
        project, GraphQuery(QueryKind(kind), target, **{"limit": 0, **options})
    )


def list_sites(answer):
    return sorted(
        {
            (reference.path, reference.line, str(reference.confidence))
            for reference in answer.references
        }
    )


def list_marked_sites(root, files):
    return sorted(
        (name, number, mark[1])
        for name in files
        for number, line in enumerate(Path(root, name).read_text("utf-8").split("\n"), 1)
        if (mark := re.search(r"(?:#|//) (resolved|possible)$", line))
    )


def assert_marked(root, target, files, kind="callers"):
    answer = query_graph(create_project(root, files), kind, target)
    assert answer.status is QueryStatus.FOUND, answer
    actual, expected = list_sites(answer), list_marked_sites(root, files)
    assert expected
    assert actual == expected, (
        f"missing {sorted({*expected} - {*actual})}, extra {sorted({*actual} - {*expected})}"
    )
