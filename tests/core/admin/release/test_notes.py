import pytest

from mokata.admin.release.notes import check_release_notes

CHANGELOG = """\
# Changelog

## [1.2.0] - 2027-01-01

### Known limitations

1. `recall` takes 1,400 ms on 50000 items, as it has since 1.1.0.

### Fixed

- A crash after 77 calls.

## [1.1.0]

### Known limitations

- `sync` loses 3 items.
"""
NOTES = "# mokata 1.2.0\n\nSince v1.1.0, 50,000 items make recall slow: 1400 ms.\n"
CLAIM = "Windows locking is scheduled for 1.3.0.\n"


@pytest.fixture
def check(tmp_path):
    def run_check(**pages):
        for name, text in ({"CHANGELOG": CHANGELOG, "RELEASE_NOTES": NOTES} | pages).items():
            if text is not None:
                (tmp_path / f"{name}.md").write_text(text, encoding="utf-8", newline="")
        return check_release_notes("v1.2.0", str(tmp_path))

    return run_check


def test_notes_may_paraphrase_the_known_limitations(check):
    assert check(CHANGELOG="\ufeff" + CHANGELOG.replace("\n", "\r\n")).exit_code == 0


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1400", "14000", "leaves out 1400"),
        ("recall", "recalling", "leaves out `recall`"),
        ("v1.1.0", "long", "leaves out 1.1.0"),
        ("mokata 1.2.0", "mokata 1.2.01", "announces 1.2.01"),
    ],
)
def test_a_fact_that_goes_missing_is_named(check, old, new, expected):
    verdict = check(RELEASE_NOTES=NOTES.replace(old, new))

    assert (verdict.exit_code, len(verdict.details)) == (1, 1)
    assert expected in verdict.details[0]


@pytest.mark.parametrize("pages", [{"RELEASE_NOTES": None}, {"CHANGELOG": "## 1.1.0\n"}])
def test_missing_notes_or_changelog_section_fails(check, pages):
    assert check(**pages).exit_code == 1


@pytest.mark.parametrize(
    ("pages", "code", "state"),
    [
        ({}, 2, "not checkable"),
        ({"ROADMAP": "## 1.3.0\n\n- Locking on Windows\n"}, 0, "resolving"),
        (
            {"ROADMAP": "## 1.3.0\n\n- Faster sync\n\n## 1.4.0\n- Windows locking\n"},
            1,
            "unresolved",
        ),
        ({"ROADMAP": "## Later\n\n- Windows locking, held at 1.3.0\n"}, 0, "accounted"),
        ({"RELEASE_NOTES": f"{NOTES}\nWindows locking slipped from 1.3.0.\n"}, 0, "accounted"),
        ({"README": CLAIM.replace("1.3.0", "1.2.0")}, 0, "spent"),
    ],
)
def test_a_schedule_is_looked_up(check, pages, code, state):
    verdict = check(**{"README": CLAIM} | pages)

    assert verdict.exit_code == code
    assert [detail.partition(": README.md:1")[0] for detail in verdict.details] == [state]


def test_wrong_notes_take_precedence_over_an_uncheckable_schedule(check):
    assert check(README=CLAIM, RELEASE_NOTES="# 1.2.0\n").exit_code == 1
