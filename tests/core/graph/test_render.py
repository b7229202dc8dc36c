import html
import re

import pytest

from mokata.graph.model import CodeReference, Confidence, QueryKind, QueryResult, QueryStatus
from mokata.graph.render import render_mermaid_diagram


def render_diagram(*sites, target="total", kind=QueryKind.BLAST_RADIUS):
    return render_mermaid_diagram(QueryResult(kind, target, "ast", QueryStatus.FOUND, sites))


def test_a_diagram_links_each_depth_and_dots_possible_edges():
    first = CodeReference("a.py", 1, "pay_all", "", Confidence.RESOLVED)
    second = CodeReference("b.py", 1, "", "", Confidence.POSSIBLE, 2, "pay_all")

    assert [
        line.strip() for line in render_diagram(first, first.replace(line=2), second).split("\n")
    ] == [
        "flowchart LR",
        'n0["total"]',
        'n1["a.py::pay_all"]',
        'n2["b.py"]',
        "n1 --> n0",
        "n2 -.-> n1",
    ]


@pytest.mark.parametrize(
    "name",
    ['x"]\nclick n0 "y', "<img src=x>", "`**a**`", "%%{init}%%", "__init__", "#35;", "$$a$$"],
)
def test_a_symbol_name_is_escaped_in_a_label(name):
    (label,) = re.fullmatch(r'flowchart LR\n  n0\["(.*)"\]', render_diagram(target=name)).groups()

    assert not re.search(r"""["<>`*%$\]]|_\b(?!#)""", label)
    assert html.unescape(re.sub(r"#(\d+);", r"&#\1;", label)) == name
