import random
import string
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mokata.dashboards.components import render_preformatted
from mokata.dashboards.markup import MAX_TEXT_LENGTH, build_element, render_html, render_inline_code

TOKEN = "ghp_" + "".join(random.Random(7).sample(string.ascii_letters + string.digits, 36))


class ElementCollector(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@given(st.text("<>&\"'/=;! ab", min_size=1))
def test_text_and_attributes_round_trip(text):
    parsed = ElementCollector(render_html(build_element("p", text, title=text)))

    assert (parsed.elements, parsed.text) == ([("p", {"title": text})], text)


@pytest.mark.parametrize(
    "build",
    [str, render_inline_code, render_preformatted, lambda text: build_element("p", title=text)],
)
@pytest.mark.parametrize("before", ["`", "x " * (MAX_TEXT_LENGTH // 2 - 10)])
def test_no_part_of_a_secret_is_shown_even_where_the_text_is_cut(build, before):
    html = render_html(build(f"{before}{TOKEN}` and more"))

    assert "[redacted]" in html
    assert TOKEN[:12] not in html


def test_long_text_is_cut_and_direction_marks_are_spelled_out():
    assert len(render_html("word " * 10_000)) == MAX_TEXT_LENGTH
    assert render_html("a\u202eb") == r"a\u202eb"


def test_only_paired_backticks_become_code():
    assert render_html(render_inline_code("Run `a <b>`.")) == "Run <code>a &lt;b&gt;</code>."
    assert render_html(render_inline_code("a ` b")) == "a ` b"
