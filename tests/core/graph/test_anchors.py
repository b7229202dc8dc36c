import pytest

from mokata.graph.anchors import check_anchors, format_anchor_summary
from mokata.project import Project
from support.wiring import write_file


def check_files(directory, files):
    for name, content in files.items():
        write_file(directory, name, content)
    return check_anchors(Project.from_root(directory))


def test_with_no_anchor_and_no_registry_the_check_is_inactive(tmp_path):
    report = check_files(tmp_path, {"a.py": "x = 1\n", "notes.md": "# @lat: auth\n"})

    assert (report.is_active, report.drift) == (False, ())


def test_anchors_without_a_registry_report_that_nothing_was_compared(tmp_path):
    report = check_files(tmp_path, {"a.py": "# @lat: auth\n"})

    assert (report.is_active, report.drift) == (True, ())
    assert format_anchor_summary(report).startswith("Nothing was compared")


def test_drift_is_found_in_both_directions(tmp_path):
    code = {"a.py": "x = 1  #@lat:auth\n", "b/c.go": "\n// @lat: billing\n"}
    report = check_files(tmp_path, {"lat.md": "# Concepts\n- auth is login\n## search\n", **code})

    assert [(d.kind, d.concept, d.path, d.line) for d in report.drift] == [
        ("orphan-anchor", "billing", "b/c.go", 2),
        ("unanchored-concept", "search", "lat.md", 3),
    ]


@pytest.mark.parametrize(
    ("name", "registry"),
    [
        ("lat.md", "\ufeff- auth\r\n"),
        ("LAT.md", "- auth\n"),
        ("lat.md", "  - `auth`: who may log in\n"),
        ("lat.md", "### auth\n```sh\n# an example\n```\n---\n"),
    ],
)
def test_registry_formatting_variants_are_parsed(tmp_path, name, registry):
    report = check_files(tmp_path, {name: registry, "a.tsx": "\ufeff// @lat: auth\r\n"})

    assert (report.concepts, report.drift) == (("auth",), ())
