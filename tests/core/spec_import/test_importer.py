import shutil

import pytest

from mokata.project import Project
from mokata.workflow.specs.listing import diagnose_specs
from support.imported_specs import KIRO, KIRO_BUGFIX, OPENSPEC, OPENSPEC_DELTA, SPEC_KIT
from support.spec_shop import SpecShop, build_stored_spec

SALE_PATH = ".kiro/specs/sale/requirements.md"
LOGIN_PATH = "openspec/specs/auth/login/spec.md"


@pytest.fixture
def shop(tmp_path):
    shop = SpecShop(tmp_path / "my shop", git=False)
    shop.write(SALE_PATH, KIRO)
    shop.write(LOGIN_PATH, OPENSPEC)
    return shop


def list_criterion_ids(spec):
    return [criterion["id"] for criterion in spec["criteria"]]


def list_drift(shop):
    return [(d["kind"], d["criterion"]) for row in shop.list_specs() for d in row["drift"]]


def test_a_directory_import_skips_archives_templates_and_checklists(shop):
    shop.write("specs/004-gift cards/SPEC.md", SPEC_KIT)
    shop.write("specs/004-gift cards/checklists/requirements.md", KIRO)
    shop.write(".kiro/specs/refund/bugfix.md", KIRO_BUGFIX)
    for change in ("changes/2fa", "changes/archive/2025-01-01-old", "schemas/own"):
        shop.write(f"openspec/{change}/specs/auth/login/spec.md", OPENSPEC_DELTA)
    shop.write("openspec/changes/2fa/specs/audit/spec.md", OPENSPEC_DELTA)
    criterion_ids = list_criterion_ids(shop.import_spec("."))
    assert len(set(criterion_ids)) == len(criterion_ids) == 5 + 3 + 4 + 3 + 4
    assert {"sale/1.2", "refund/3.1", "004-gift cards/US1.2"} < set(criterion_ids)
    assert {"auth/login/logout/right-password", "2fa/audit/second-factor/code-asked"} < set(
        criterion_ids
    )
    assert {row["name"]: row["criteria"] for row in shop.list_specs()}["2fa"] == 4
    assert len(list_criterion_ids(shop.import_spec("openspec/changes/archive/2025-01-01-old"))) == 2


def test_ids_and_lines_are_the_same_however_a_file_is_saved_or_named(shop):
    clean = shop.import_spec("openspec", "--preview")
    (shop.root / LOGIN_PATH).write_bytes(b"\xef\xbb\xbf" + OPENSPEC.replace("\n", "\r\n").encode())
    assert shop.import_spec(shop.root / LOGIN_PATH, "--preview") == clean
    from_inside = shop.run_cli("spec", "import", "specs", "--json", "--preview", cwd="openspec")
    assert from_inside.json == clean
    assert (clean["criteria"][0]["source"], clean["criteria"][0]["line"]) == (LOGIN_PATH, 10)
    assert shop.list_specs() == []


def test_a_preview_needs_no_project(shop):
    shutil.rmtree(shop.root / ".mokata")
    assert len(list_criterion_ids(shop.import_spec(SALE_PATH, "--preview"))) == 5
    assert not (shop.root / ".mokata").exists()
    assert "mokata init" in shop.run_cli("spec", "import", SALE_PATH).err


def test_a_document_outside_the_project_leaves_no_absolute_path(shop):
    shop.write("../elsewhere/requirements.md", KIRO)
    shop.emit_full_spec(shop.import_spec(shop.root.parent / "elsewhere")).assert_ok()
    assert str(shop.root.parent) not in shop.read(shop.list_specs()[0]["file"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# Notes\n", "Spec Kit's"),
        (b"", "no known format"),
        (KIRO.encode("utf-16"), "not UTF-8"),
        (b"x" * 1_000_001, "over 1,000,000 characters"),
        (
            b"### Requirement: <!-- name -->\n#### Scenario: <name>\n- **WHEN** <!-- a -->",
            "unfilled",
        ),
        (
            b"### Requirement 1\n#### Acceptance Criteria\n1. WHEN [event] SHALL [action]",
            "unfilled",
        ),
        (None, "no file or directory"),
    ],
    ids=range(7),
)
def test_bad_input_is_refused_with_its_cause(shop, content, message):
    if content is not None:
        (shop.root / "input.md").write_bytes(content)
    result = shop.run_cli("spec", "import", "input.md")
    assert (result.code, message in result.err, shop.list_specs()) == (1, True, []), result


@pytest.mark.parametrize("flags", [(), ("--preview",)])
def test_every_imported_criterion_must_be_covered_or_deferred(shop, flags):
    spec = shop.import_spec(SALE_PATH, *flags)
    partial_spec = {**spec, "criteria": spec["criteria"][:4]}
    result = shop.emit_full_spec(partial_spec)
    assert result.gate == "completeness"
    assert "sale/2.2 (WHEN a sale ends" in result.err
    shop.emit_full_spec(
        {**partial_spec, "scope": {"deferred": [{"id": "sale/2.2", "item": "later"}]}}
    ).assert_ok()
    assert [(row["state"], row["deferred"]) for row in shop.list_specs()] == [("open", 1)]
    assert "sale/2.2" in shop.amend_full_spec(partial_spec).err


def test_criteria_are_followed_by_their_text_when_they_get_other_ids(shop):
    texts = [criterion["text"] for criterion in shop.import_spec(SALE_PATH)["criteria"]]
    criteria = [{"id": f"AC{n}", "text": text} for n, text in enumerate(texts)]
    assert "sale/2.2" in shop.emit_full_spec({"title": "Mine", "criteria": criteria[:4]}).err
    shop.emit_full_spec({"title": "Mine", "criteria": criteria}).assert_ok()
    assert list_criterion_ids(shop.import_spec(SALE_PATH)) == ["AC0", "AC1", "AC2", "AC3", "AC4"]


def test_a_draft_constrains_only_the_spec_that_uses_it(shop):
    shop.import_spec(".")
    shop.emit_spec().assert_ok()
    shop.emit_full_spec(shop.import_spec(SALE_PATH), "--new").assert_ok()
    assert [row["state"] for row in shop.list_specs()] == ["draft", "open", "open"]


def test_a_later_spec_may_cover_only_the_deferred_criteria(shop):
    spec = shop.import_spec(SALE_PATH)
    scope = {"deferred": [{"id": "sale/2.2"}]}
    shop.emit_full_spec({**spec, "criteria": spec["criteria"][:4], "scope": scope}).assert_ok()
    shop.emit_full_spec(
        {**spec, "criteria": shop.import_spec(SALE_PATH)["criteria"][4:]}, "--new"
    ).assert_ok()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_source_that_is_saved_in_another_encoding_is_named_as_that(shop, encoding):
    text = KIRO.replace("give 90", "give 90 €")
    shop.write(SALE_PATH, text)
    shop.emit_full_spec(shop.import_spec(SALE_PATH)).assert_ok()
    (shop.root / SALE_PATH).write_text(text, encoding=encoding)
    assert list_drift(shop) == [("unreadable", "")]


def test_edits_show_as_drift_until_the_spec_is_amended(shop):
    spec = shop.import_spec(SALE_PATH)
    shop.emit_full_spec(spec).assert_ok()
    shop.write(SALE_PATH, KIRO.replace("\n", "\r\n").replace("SHALL give", "SHALL\n   give"))
    assert list_drift(shop) == []
    shop.replace_text(SALE_PATH, "I pay less", "I save")
    assert list_drift(shop) == [("edited", "")]
    assert list(diagnose_specs(Project.from_root(shop.root))) == []

    shop.replace_text(SALE_PATH, "give 90", "give 91")
    shop.replace_text(SALE_PATH, "1. WHILE", "1. THE cart SHALL blink\n1. WHILE")
    shop.replace_text(
        SALE_PATH, "3. THE cart SHALL show:\n   - the old price\n   - the new price\n", ""
    )
    assert list_drift(shop) == [
        ("changed", "sale/1.1"),
        ("added", "2.1"),
        ("moved", "sale/2.1"),
        ("moved", "sale/2.2"),
        ("removed", "sale/1.3"),
    ]
    assert f"{SALE_PATH}:15" in next(diagnose_specs(Project.from_root(shop.root))).message

    reimported = shop.import_spec(SALE_PATH)
    assert list_criterion_ids(reimported) == [
        "sale/1.1",
        "sale/1.2",
        "sale/2.1-2",
        "sale/2.1",
        "sale/2.2",
    ]
    shop.amend_full_spec(
        {**reimported, "criteria": [spec["criteria"][0], *reimported["criteria"][1:]]}
    ).assert_ok()
    assert list_drift(shop) == [("changed", "sale/1.1")]
    shop.amend_full_spec(shop.import_spec(SALE_PATH)).assert_ok()
    assert list_drift(shop) == []
    (shop.root / SALE_PATH).unlink()
    assert list_drift(shop) == [("missing", "")]


def test_the_list_gives_each_state(shop):
    proved = {"AC1": ("tests/test_cart.py::test_total",)}
    shop.import_spec(SALE_PATH)
    shop.save_spec("a", build_stored_spec(proved))
    shop.save_spec("b", build_stored_spec(proved, supersedes=["a"]))
    shop.save_spec("c", build_stored_spec(proved, landing="discarded", supersedes=["b"]))
    shop.save_spec("d", build_stored_spec())
    shop.write(".mokata/specs/e.json", "{\n<<<<<<< HEAD\n")
    assert [(row["name"], row["state"]) for row in shop.list_specs()] == [
        ("e", "unreadable"),
        ("sale", "draft"),
        ("d", "open"),
        ("b", "shipped"),
        ("a", "superseded"),
        ("c", "discarded"),
    ]
    assert "merge conflict" in shop.run_cli("spec", "list").out
