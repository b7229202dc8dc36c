"""Text from the branch stays text in each report."""

import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mokata.specs.model import CriterionKind
from mokata.text import collapse_whitespace
from mokata.verification.ci import model
from mokata.verification.ci.render_markdown import escape_markdown, render_ci_markdown
from mokata.verification.ci.render_text import render_ci_report
from mokata.verification.proof.model import (
    CheckKind,
    CriterionResult,
    CriterionStatus,
    CriterionTest,
    Finding,
    FindingLevel,
)
from mokata_check_action.annotations import iter_annotations
from support.branches import TOKEN, list_findings

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = (
    "a|b <img src=x> `c` **d** [e](https://example.invalid) @team #12 </pre></details>"
    "\n\n# f\n::warning::g ##[error]h \x1b[2J\r::notice::i %0A"
)


def build_report(content, count=1):
    test = CriterionTest(content, "red", "green", content)
    row = CriterionResult(
        content,
        collapse_whitespace(content),
        CriterionKind.KEEP,
        CriterionStatus.PROVED,
        (test,),
        content,
    )
    finding = Finding(CheckKind.SCOPE, FindingLevel.BLOCK, content, content, content, 3, content)
    return model.CiReport(
        model.CiVerdict.BLOCK,
        content,
        head="abc",
        directory=content,
        replayed=True,
        specs=(model.SpecResult(content, collapse_whitespace(content), 1, True, (row,)),),
        new_tests=(test,),
        findings=(finding,) * count,
        not_checked=(f"Why: {content}",),
    )


def list_html_tags(report):
    tag_names, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tag_names.append(tag)
    parser.feed(RENDERER.render(render_ci_markdown(report)))
    return tag_names


def test_markup_adds_no_element_to_the_comment():
    assert list_html_tags(build_report(MARKUP)) == list_html_tags(build_report("plain"))
    assert "table" in list_html_tags(build_report("plain"))
    prose = re.sub(r"<pre.*</pre>", "", render_ci_markdown(build_report(MARKUP)))
    assert not re.search(r"@team|#12|https://", prose)


@given(st.text("ab_*`\\[]()<>&#;|~$@:/!1 \n"))
def test_any_text_renders_as_itself_in_a_cell(content):
    page = RENDERER.render(f"| x{escape_markdown(content)}x |\n|---|\n")
    rendered = html.unescape(re.search(r"<th>([^<]*)</th>", page)[1])
    assert rendered.replace("\u2060", "") == f"x{collapse_whitespace(content)}x"


def test_a_log_holds_no_command_for_the_runner():
    lines = render_ci_report(build_report(MARKUP)).splitlines()
    assert not [line for line in lines if re.search(r"^\s*::|##\[|\x1b", line)]
    assert render_ci_report(build_report("café"), ascii_only=True).isascii()


def test_an_annotation_is_one_command():
    (line,) = iter_annotations(build_report("a,b:c\n::error::d 5%"), fail_on_block=True)
    escaped_path = "a%2Cb%3Ac%0A%3A%3Aerror%3A%3Ad 5%25"
    message = "a,b:c ::error::d 5%25"
    properties = f"title=mokata%3A scope,file={escaped_path}{escaped_path},line=3"
    assert line == f"::error {properties}::{message} {message}"


def test_a_huge_report_fits_in_a_comment():
    comment = render_ci_markdown(build_report("x" * 5000, count=500))
    assert len(comment) < 65_536
    assert "too long for a comment" in comment


def test_a_file_with_a_secret_shows_no_diff(branch):
    branch.write_feature()
    branch.write("shop/tax.py", f"KEY = '{TOKEN}'\n")
    report = branch.check()
    assert list_findings(report) == [("secrets", "shop/tax.py"), ("scope", "shop/tax.py")]
    assert [finding.diff for finding in report.findings] == ["", ""]


def test_a_link_in_the_branch_does_not_publish_the_file_behind_it(branch, tmp_path):
    (tmp_path / "private").write_text("for this machine only\n")
    branch.write_feature()
    try:
        (branch.root / "shop/link.py").symlink_to(tmp_path / "private")
    except OSError:
        pytest.skip("links need a privilege here")
    report = branch.check()
    assert list_findings(report) == [("scope", "shop/link.py")]
    assert "for this machine only" not in repr(report)
