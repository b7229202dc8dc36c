import pytest
from hypothesis import given
from hypothesis import strategies as st

from mokata.spec_import.documents import parse_spec_document
from mokata.spec_import.identity import assign_criterion_ids
from mokata.spec_import.model import DocumentEntry, DocumentFormat
from support.imported_specs import KIRO, KIRO_BUGFIX, OPENSPEC, OPENSPEC_DELTA, SPEC_KIT

STORY = "# Feature Specification: X\n### User Story 1 - Pay (Priority: P1)\n"
REQUIREMENT = "# Requirements Document\n### Requirement 1\n"


def parse_entries(text, path="any.md"):
    return {entry.locator: entry for entry in parse_spec_document(text, path).entries}


def parse_entry_texts(text, path="any.md"):
    return {locator: entry.text for locator, entry in parse_entries(text, path).items()}


def test_spec_kit_gives_scenarios_and_requirements_but_no_outcomes():
    document = parse_spec_document(SPEC_KIT, "spec.md")
    assert (document.format, document.title) == (DocumentFormat.SPEC_KIT, "Gift cards")
    assert [(e.locator, e.line, e.text) for e in document.entries] == [
        ("US1.1", 20, "Given a card of 50, When I pay 20, Then 30 is left"),
        ("US1.2", 21, "Given an empty card, When I pay, Then it is refused"),
        ("US2.1", 30, 'Given a card, When I ask, Then I see "Hello [Name]" and its balance'),
        ("FR-001", 40, "System MUST keep a balance for each card"),
    ]
    assert "SC-" in document.notes[0]


def test_openspec_ignores_headings_in_a_fence_and_keeps_the_fence_as_text():
    entries = parse_entries(OPENSPEC)
    assert [(locator, entry.line) for locator, entry in entries.items()] == [
        ("password-login/right-password", 10),
        ("password-login/wrong-password", 14),
        ("logout/right-password", 25),
    ]
    assert entries["password-login/wrong-password"].text.endswith("#### Scenario: Not one")


def test_a_delta_gives_what_is_added_or_modified_and_names_the_rest():
    assert list(parse_entries(OPENSPEC_DELTA)) == [
        "second-factor/code-asked",
        "password-login/right-password",
    ]
    notes = " ".join(parse_spec_document(OPENSPEC_DELTA, "spec.md").notes)
    assert "line 15: removed" in notes
    assert "line 22: renamed" in notes


def test_a_requirement_without_a_scenario_is_not_lost():
    text = "## ADDED Requirements\n### Requirement: 登录 限制\nIt SHALL be quick.\n"
    assert parse_entry_texts(text) == {"登录-限制": "登录 限制: It SHALL be quick."}


@pytest.mark.parametrize("title", ["### {}", "##### {}", "**{}**", "#### Group\n##### {}"])
def test_a_scenario_at_another_level_is_not_lost(title):
    scenarios = [f"{title.format(f'Scenario: {name}')}\n- WHEN {name}\n" for name in "ab"]
    text = "\n".join(["## Requirements\n### Requirement: R\n", *scenarios])
    assert parse_entry_texts(text) == {"r/a": "R / a: WHEN a", "r/b": "R / b: WHEN b"}


def test_kiro_includes_nested_bullets_and_excludes_notes():
    entry_texts = parse_entry_texts(KIRO)
    assert list(entry_texts) == ["1.1", "1.2", "1.3", "2.1", "2.2"]
    assert entry_texts["1.3"] == "THE cart SHALL show: the old price the new price"


def test_a_bug_fix_leaves_the_defect_out_and_keeps_what_is_unchanged():
    entries = parse_entries(KIRO_BUGFIX)
    assert [(e.locator, e.line, e.kind) for e in entries.values()] == [
        ("2.1", 11, "behaviour"),
        ("2.2", 12, "behaviour"),
        ("3.1", 18, "keep"),
    ]
    assert entries["2.2"].text.endswith("SHALL charge nothing")


UNTITLED_SCENARIOS = {"US1.1": "Given a When b Then c", "US1.2": "Given d When e Then f"}
TITLED_SCENARIOS = {"US1.1": "One: Given a When b Then c", "US1.2": "Two: Given d When e Then f"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "**Acceptance Scenarios:**\n1. Given a When b Then c\n1. Given d When e Then f",
            UNTITLED_SCENARIOS,
        ),
        (
            "#### ACCEPTANCE CRITERIA\n- [ ] Given a When b Then c\n- [x] Given d When e Then f",
            UNTITLED_SCENARIOS,
        ),
        (
            "1. Given a\n   - When b\n   - Then c\n2. Given d\n\n   When e\n\n   Then f",
            UNTITLED_SCENARIOS,
        ),
        (
            "**Acceptance Scenarios**:\n- Given a\n- When b\n- Then c\n"
            "- Given d\n- When e\n- Then f",
            UNTITLED_SCENARIOS,
        ),
        (
            "**Acceptance Scenarios**:\n\n1. Given a When b Then c\n\n**Errors**:\n\n"
            "1. Given d When e Then f\n\n**Notes**:\n\n- a note",
            UNTITLED_SCENARIOS,
        ),
        (
            "<details>\n<summary>More</summary>\n1. Given a When b Then c <!-- check -->\n"
            "2. Given d When e Then f\n</details>",
            UNTITLED_SCENARIOS,
        ),
        (
            "#### Scenario 1: One\n- **Given** a\n- **When** b\n- **Then** c\n"
            "#### Scenario 2: Two\n**Given** d\n**When** e\n**Then** f",
            TITLED_SCENARIOS,
        ),
        (
            "**Acceptance Scenarios**:\n```gherkin\nScenario: One\n Given a\n When b\n Then c\n\n"
            "Scenario: Two\n Given d\n When e\n Then f\n```",
            TITLED_SCENARIOS,
        ),
        (
            "**Acceptance Scenarios**:\n\n| Given | Then |\n|---|---|\n| a | c |\n| d | f |",
            {"US1.1": "a | c", "US1.2": "d | f"},
        ),
        (
            "**Escenarios**:\n\n1. **Dado** a, **Cuando** b, **Entonces** c",
            {"US1.1": "Dado a, Cuando b, Entonces c"},
        ),
        (
            "### Acceptance Scenarios for all\n1. Paying\n   - Given a When b Then c\n"
            "   - Given d When e Then f",
            {"US1.1": "Paying: Given a When b Then c", "US1.2": "Paying: Given d When e Then f"},
        ),
        (
            "## Requirements\n- **FR-001A** It adds\n  - **Why**: sums\n- **SEC-1** (P2): It logs\n"
            "- UTF-8: always\n## Clarifications\n- FR-001A: asked twice",
            {"FR-001A": "It adds Why: sums", "SEC-1": "(P2): It logs"},
        ),
        ("1.\xa0Given a When b Then c\n2.\xa0Given d When e Then f", UNTITLED_SCENARIOS),
        ("1. Given `a ** b` and 2 ** 3 Then `<!-- c -->`", None),
        ("~~~\n### User Story 2\n1. Given a When b Then c\n~~~", {}),
    ],
)
def test_scenario_formatting_variants_are_parsed(body, expected):
    assert parse_entry_texts(STORY + body) == (
        {"US1.1": body[3:]} if expected is None else expected
    )


def test_the_older_spec_kit_template_has_no_numbered_stories():
    text = (
        "# Feature Specification: X\n## User Scenarios & Testing\n### Primary User Story\nText.\n"
        "### Acceptance Scenarios\n1. Given a Then b\n### Edge Cases\n- What if?\n"
    )
    assert parse_entry_texts(text) == {"US1": "Given a Then b"}


@pytest.mark.parametrize(
    ("text", "path", "locators"),
    [
        (REQUIREMENT + "**Acceptance Criteria:**\n1.1 It adds\n1.2 It rounds", "a.md", "1.1 1.2"),
        (
            REQUIREMENT + "#### Acceptance Criteria\n##### Adding\n1. It adds\n"
            "##### Rounding to 2 places\n2. It rounds\n## Out of Scope\n1. Tax",
            "a.md",
            "1.1 1.2",
        ),
        (
            "# 需求\n### 需求 3\n#### 验收标准\n1. WHEN 甲 THEN 系统 SHALL 乙",
            "requirements.md",
            "3.1",
        ),
        (
            "### 要件1\n#### 基準\n1. When [甲], the [乙] shall [丙]\n2. 丁",
            "requirements.md",
            "1.1 1.2",
        ),
        ("### 当前\n1.1 甲\n### 期望\n2.1 乙\n### 不变\n3.1 丙", "bugfix.md", "2.1 3.1"),
        (
            "## Current Behavior\n1. a\n## Expected Behavior\n#### Tax\n1. b\n   - c\n2. d\n"
            "## Unchanged Behaviour\n- e\n## Root cause\n1. f",
            "Bugfix.MD",
            "2.1 2.2 3.1",
        ),
    ],
)
def test_kiro_formatting_variants_are_parsed(text, path, locators):
    assert list(parse_entries(text, path)) == locators.split()


def test_unfilled_lines_are_left_out_and_open_questions_are_named():
    document = parse_spec_document(
        STORY + "1. **Given** [initial state], **When** [action], **Then** [expected outcome]\n"
        "2. Given [1, 2], When I sort, Then [1, 2]\n"
        "## Requirements\n- **FR-001**: System MUST keep it for [NEEDS CLARIFICATION: how long]\n",
        "spec.md",
    )
    assert [entry.locator for entry in document.entries] == ["US1.2", "FR-001"]
    assert document.notes == (
        "line 3: an unfilled template, left out.",
        "line 6: an open question, to settle before emit.",
    )


def test_a_requirement_that_gives_no_criterion_is_named():
    notes = parse_spec_document(
        KIRO + "### Requirement 3\nIt is described in prose.\n", "a.md"
    ).notes
    assert [note.partition(":")[0] for note in notes] == ["line 30"]


def test_other_markdown_is_in_no_known_format():
    assert (
        parse_spec_document("# Notes\n## Acceptance criteria\n1. It works\n", "README.md") is None
    )


WORDS = st.lists(st.sampled_from("abcde"), max_size=6)


@given(WORDS, WORDS, st.booleans())
def test_ids_are_unique_and_stable_for_unchanged_text(before, after, is_numbered):
    def build_entries(words):
        return [
            DocumentEntry(str(index) if is_numbered else "same", index, w)
            for index, w in enumerate(words)
        ]

    old = assign_criterion_ids(build_entries(before), "f", (), set())
    new = assign_criterion_ids(build_entries(after), "f", old, set())
    assert len({criterion.id for criterion in new}) == len(after)
    for word in (w for w in before if before.count(w) == 1 == after.count(w)):
        assert new[after.index(word)].id == old[before.index(word)].id


def test_a_fully_translated_kiro_document_is_parsed_only_in_the_kiro_directory():
    text = "# 要件\n### 要件 1\n#### 受け入れ基準\n1. 保存する\n2. 表示する\n### 要件 2\n1. 消す\n"
    assert list(parse_entries(text, ".kiro/specs/a/requirements.md")) == ["1.1", "1.2", "2.1"]
    assert parse_spec_document(text, "docs/requirements.md") is None


def test_a_translated_list_loses_no_item_before_its_first_keyword():
    text = (
        "### Requisito 1\n#### Critérios\n1. O sistema DEVE salvar\n2. WHEN falha, SHALL avisar\n"
    )
    assert list(parse_entries(text, "requirements.md")) == ["1.1", "1.2"]


def test_openspecs_chinese_keywords():
    text = (
        "## 新增需求\n### 需求:登录\n**场景**:\n#### 场景:成功\n- 当 密码正确\n"
        "## 移除需求\n### 需求:注销\n#### 场景:旧\n- 当 点击\n"
    )
    assert list(parse_entries(text)) == ["登录/成功"]


@pytest.mark.parametrize(("case", "count"), [("Overlaps are refused.", 1), ("What if none?", 0)])
def test_an_edge_case_that_states_behaviour_is_named(case, count):
    text = f"{STORY}1. Given a, When b, Then c\n### Edge Cases\n- {case}\n"
    assert sum("edge cases" in note for note in parse_spec_document(text, "spec.md").notes) == count
