"""Each page's examples, followed in order in a sample project. CONTRIBUTING.md has the rules."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support.postgres import empty_postgres, postgres_server  # noqa: F401
from support.sample import STATES, contains_line

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
BLOCK_PATTERN = re.compile(
    r"^<!-- given: (?P<state>[^\n]+) -->$"
    r"|(?P<excuse>^<!-- not run: [^\n]+ -->\n\n?)?(?:`(?P<file>[\w./-]+\.\w+)`:\n\n)?"
    r"^```(?P<language>\w*)\n(?P<text>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


class Step(NamedTuple):
    kind: str
    text: str
    file: str = ""


def iter_steps(page):
    for match in BLOCK_PATTERN.finditer(page.read_text(encoding="utf-8")):
        if match["state"]:
            yield Step("given", match["state"])
        elif match["file"]:
            yield Step("save", match["text"], match["file"])
        elif not match["excuse"]:
            yield Step(match["language"], match["text"])


def iter_page_params():
    for page in sorted(PAGES):
        if any(step.kind in ("sh", "python", "text") for step in iter_steps(page)):
            needs_postgres = "MOKATA_PG_DSN=" in page.read_text(encoding="utf-8")
            mark = pytest.mark.postgres if needs_postgres else pytest.mark.manual
            yield pytest.param(page, marks=mark, id=page.stem)


@pytest.mark.parametrize("page", list(iter_page_params()))
def test_a_page_can_be_followed(page, sample, request):
    if request.node.get_closest_marker("postgres"):
        request.getfixturevalue("empty_postgres")

    output = ""
    for kind, text, file in iter_steps(page):
        if kind == "given":
            output = sample.enter_state(text)
        elif kind == "save":
            sample.write(file, text)
        elif kind == "sh":
            output = "".join(map(sample.run_interactive, text.replace("\\\n", "").splitlines()))
        elif kind == "python":
            output = sample.run(sys.executable, "-c", text).assert_ok().text
        elif kind == "text":
            assert [line for line in text.splitlines() if not contains_line(output, line)] == [], (
                output
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_example_is_skipped_for_unknown_block_syntax(page):
    steps = list(iter_steps(page))

    assert {step.kind for step in steps} <= {
        "given",
        "save",
        "sh",
        "python",
        "text",
        "json",
        "yaml",
        "sql",
    }
    assert {step.text for step in steps if step.kind == "given"} <= STATES.keys()
    assert not re.search(r"(?m)^( +```|~~~)", page.read_text(encoding="utf-8"))
