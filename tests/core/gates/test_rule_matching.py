"""Rule matching ends in bounded CPU time, with `re`'s own answer wherever one can be had."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from mokata.gates import rule_matching
from mokata.gates.decision import FileChange
from mokata.gates.re2_matching import find_spans_with_re2
from mokata.gates.rule_check import find_rule_violations
from mokata.gates.rule_model import Enforcement, Rule
from mokata.gates.rule_violations import find_added_violations

RULE = Rule("no-sql-format", "No formatted SQL", "select.*from.*where.*%s", Enforcement.HARD)
MINIFIED = "var é=b.select(c).from(d).where(e);" * 2000


def get_lines(rule, before, after):
    return [
        (violation.line, violation.is_timeout)
        for violation in find_rule_violations([rule], "a.js", before, after)
    ]


@pytest.mark.parametrize(
    "pattern", [RULE.pattern, r"(?i)\bselect\b.*from.*\swhere|(?<!#)select.*from.*where.*%s"]
)
def test_minified_file_without_a_match_is_no_violation(pattern):
    assert get_lines(RULE.replace(pattern=pattern), "", MINIFIED) == []


def test_match_in_a_minified_file_is_found():
    assert get_lines(RULE, "", f"{MINIFIED}\nselect a from b where %s;{MINIFIED}") == [(2, False)]


def test_edit_inside_an_old_long_match_is_no_violation():
    assert get_lines(RULE, f"{MINIFIED}1{MINIFIED}%s", f"{MINIFIED}2{MINIFIED}%s") == []


def test_stored_exponential_pattern_gets_an_answer():
    assert get_lines(RULE.replace(pattern=r"(\w+\s?)+;"), "", "a" * 200) == []


@pytest.mark.parametrize(
    ("text", "expected"), [(MINIFIED, []), ("x\nselect", [(2, False)])], ids=["re2", "worker"]
)
def test_matching_works_outside_the_main_thread(text, expected):
    rule = RULE.replace(pattern=f"{RULE.pattern}|(?<=x\n)select")
    with ThreadPoolExecutor() as executor:
        lines = executor.submit(get_lines, rule if expected else RULE, "", text).result()
    assert lines == expected


def test_undecidable_match_blocks_and_names_the_limit(monkeypatch):
    monkeypatch.setattr(rule_matching, "CPU_LIMIT_SECONDS", 0.05)
    rule = RULE.replace(pattern=r"(a|aa)+(?=b)")
    changes = [FileChange("a.js", None, "a" * 200), FileChange("b.js", None, "c")]

    [violation] = find_added_violations([rule], changes)

    assert violation.is_blocking
    assert "a.js could not be checked within" in violation.to_refusal().cause


def generate_pattern(generator, depth=0):
    atoms = [
        "a",
        "É",
        "k",
        ".",
        r"\w",
        r"\s",
        r"\d",
        r"[^a\n]",
        r"\W",
        "^",
        "$",
        r"\b",
        r"\B",
        r"\Z",
    ]
    if depth > 2 or generator.random() < 0.25:
        return generator.choice(atoms)
    forms = ["{0}{1}"] * 6 + ["({0}|{1})", "(?:{0})*", "(?:{0})+?", "(?:{0}){{,2}}", "(?:{0})++"]
    forms += ["(?i:{0})", "(?s:{0})", "(?a:{0})", "(?-m:{0})", "(?!{0}){1}", "(?>{0})"]
    return generator.choice(forms).format(*(generate_pattern(generator, depth + 1) for _ in "ab"))


def test_re2_agrees_with_re():
    generator, match_count = random.Random(1), 0
    for _ in range(600):
        pattern = f"{generate_pattern(generator)}[^_]"
        text = "".join(generator.choices("aaAéÉkK\u212a 1\u0663_\n\v-\udc80😀", k=30))
        spans = find_spans_with_re2(pattern, text, 10)
        if spans is not None:
            expected = [match.span() for match in re.finditer(pattern, text, re.MULTILINE)]
            assert spans == expected, (pattern, text)
            match_count += bool(spans)
    assert match_count > 100
