"""What counts as adding text that a rule forbids."""

import pytest

from mokata.gates.decision import FileChange
from mokata.gates.rule_check import find_rule_violations
from mokata.gates.rule_model import Enforcement, Rule, Waiver, check_pattern, get_rule_path
from mokata.gates.rule_violations import find_added_violations

RULE = Rule("no-eval", "Never call eval", r"\beval\(", Enforcement.HARD, ("src/*.py",))
OLD = "import os\nresult = eval(user_text, scope)\n"


@pytest.mark.parametrize(
    ("after", "line"),
    [
        (OLD + "x = 1\n", 0),
        ("import os\n", 0),
        ("if True:\n    result = eval(user_text, scope)\n", 0),
        ("outcome = eval(user_text, scope)\n", 0),
        ("result = eval(\n    user_text,\n    scope,\n)\n", 0),
        (OLD + "result = eval(user_text, scope)\n", 3),
        ("import os\n\nprint(eval(input()))\n", 3),
        ("result = eval(user_text, scope) or eval(b)\n", 1),
    ],
)
def test_only_a_new_match_is_a_violation(after, line):
    assert [
        violation.line for violation in find_rule_violations([RULE], "src/a.py", OLD, after)
    ] == [line] * bool(line)


def test_a_rule_applies_only_to_its_paths():
    assert not find_rule_violations([RULE], "docs/a.md", "", OLD)
    assert find_rule_violations([RULE.replace(paths=())], "docs/a.md", "", OLD)


@pytest.mark.parametrize(("origin", "is_violation"), [("src/a.py", False), ("tools/a.py", True)])
def test_text_may_move_among_the_files_that_a_rule_applies_to(origin, is_violation):
    move = [FileChange(origin, OLD, None), FileChange("src/b.py", None, OLD)]
    assert bool(find_added_violations([RULE], move)) == is_violation


def test_a_binary_file_affects_neither_a_violation_nor_a_move():
    rule, image = RULE.replace(paths=()), FileChange("logo.png", None, "\0eval(x)")
    added, removed = FileChange("src/b.py", None, OLD), FileChange("src/a.py", OLD, None)

    assert [violation.path for violation in find_added_violations([rule], [image, added])] == [
        "src/b.py"
    ]
    assert find_added_violations([rule], [image, added, removed]) == []


@pytest.mark.parametrize(("level", "is_blocking"), [("hard", True), ("soft", False)])
def test_a_waiver_lifts_only_a_soft_rule(level, is_blocking):
    rule = RULE.replace(enforcement=Enforcement(level), waivers=(Waiver("src/a.py", "", "", ""),))
    assert find_rule_violations([rule], "src/a.py", "", OLD)[0].is_blocking == is_blocking
    assert find_rule_violations([rule], "src/b.py", "", OLD)[0].is_blocking


@pytest.mark.parametrize("pattern", [r"(\w+\.)+log\(", r"(?i)(todo|fixme)+", r"\(a+\)+", r"(a+)?b"])
def test_ordinary_patterns_are_accepted(pattern):
    assert check_pattern(pattern) is None


def test_subjects_get_distinct_files_in_the_rules_directory():
    paths = {get_rule_path(subject) for subject in ("a-b", "a b", "a.b", "../../x", "规则", "規則")}
    assert len(paths) == 6
    assert {path.rpartition("/")[0] for path in paths} == {".mokata/rules"}
