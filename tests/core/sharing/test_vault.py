import json
import os
import shutil

import pytest

from mokata.errors import MokataError
from mokata.govern.change import ReceiptStatus
from mokata.govern.write_gate import submit_request
from mokata.sessions.caller import Caller, Interface
from mokata.sharing.untrusted import MAX_SHARED_BYTES, compute_content_hash
from mokata.sharing.vault import MergeVault, diagnose_vault
from support.reference import get_reference_file

INDEX = ".mokata/vault/index.json"
DESIGN = "# Discount design\n\nRound half up.\n"


def push_document(checkout, name="discount", text=DESIGN, *flags):
    checkout.put("notes/draft.md", text)
    return checkout("vault", "push", name, "notes/draft.md", "--yes", *flags)


def read_entry(checkout, name="discount"):
    return json.loads(checkout.read(INDEX))["entries"][name]


def rewrite_index(checkout, name, **changes):
    index = json.loads(checkout.read(INDEX))
    index["entries"] = {name: index["entries"]["discount"] | changes}
    checkout.put(INDEX, index)


def merge_vault(checkout, source, **options):
    request = MergeVault(str(source.root), **options)
    return submit_request(checkout.project, Caller(Interface.CLI), request, assume_yes=True).status


def test_a_pushed_document_is_listed_and_pulled(workspace):
    assert "Round half up." in push_document(workspace, "discount", DESIGN, "--author", "Ada")
    assert "discount · brainstorm · v1 · Ada · 20" in workspace("vault", "list")
    assert (read_entry(workspace)["title"], read_entry(workspace)["source"]) == (
        "Discount design",
        "notes/draft.md",
    )
    workspace("vault", "pull", "discount")
    assert (
        workspace.read("discount.md")
        == workspace("vault", "pull", "discount", "--dest", "-")
        == DESIGN
    )


def test_a_push_needs_approval(workspace):
    workspace.put("draft.md", DESIGN)
    assert "needs a person's approval" in workspace.expect_error(
        "vault", "push", "discount", "draft.md"
    )


def test_a_changed_push_needs_force_and_becomes_a_version(workspace):
    push_document(workspace, "discount", DESIGN, "--kind", "spec")
    first = read_entry(workspace)
    assert "Nothing to change" in push_document(workspace)
    workspace.put("next.md", DESIGN + "More.\n")
    assert "--force" in workspace.expect_error("vault", "push", "Discount", "next.md", "--yes")
    assert "+More." in workspace("vault", "push", "Discount", "next.md", "--yes", "--force")
    second = read_entry(workspace)
    assert (second["version"], second["kind"]) == (2, "spec")
    assert second["created_at"] == first["created_at"]
    assert [old["content_hash"] for old in second["history"]] == [first["content_hash"]]


@pytest.mark.parametrize(("name", "kind"), [("auth-spec", "spec"), ("retrospective", "brainstorm")])
def test_the_kind_is_inferred_from_the_name(workspace, name, kind):
    push_document(workspace, name)
    assert read_entry(workspace, name)["kind"] == kind


def test_search_puts_more_words_first_and_names_before_bodies(workspace):
    push_document(workspace, "tax", "# Tax\nDiscounts come before tax. It is governed.\n")
    push_document(workspace, "discount", DESIGN)
    push_document(workspace, "login", "# Login\nログイン画面\n")

    def search_names(query):
        return [row["name"] for row in workspace.run_json("vault", "search", query)]

    assert search_names("DISCOUNTS") == ["discount", "tax"]
    assert search_names("discount before") == ["tax", "discount"]
    assert search_names("画面") == ["login"]
    assert search_names("go") == []


def test_windows_line_ends_and_a_bom_change_nothing(workspace):
    windows = b"\xef\xbb\xbf" + DESIGN.replace("\n", "\r\n").encode()
    push_document(workspace, "discount", windows)
    assert read_entry(workspace)["content_hash"] == compute_content_hash(DESIGN)
    workspace.put(".mokata/vault/discount.md", windows)
    assert workspace("vault", "pull", "discount", "--dest", "-") == DESIGN


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "a\\b", "C:x", ".git", "NUL", "", "a\nb", "é" * 99]
)
def test_a_name_is_never_a_path(workspace, name):
    workspace.put("draft.md", DESIGN)
    assert "cannot be the name" in workspace.expect_error(
        "vault", "push", name, "draft.md", "--yes"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(DESIGN.encode("utf-16"), "not UTF-8", id="utf-16"),
        pytest.param(" \n", "is empty", id="blank"),
        pytest.param("x" * (MAX_SHARED_BYTES + 1), "is over", id="large"),
    ],
)
def test_a_file_that_is_no_document_is_refused(workspace, content, cause):
    workspace.put("draft.md", content)
    assert cause in workspace.expect_error("vault", "push", "x", "draft.md", "--yes")


def test_a_secret_is_neither_pushed_nor_pulled(workspace, token):
    leak = f"# Deploy\nUse {token}\n"
    workspace.put("leak.md", leak)
    refusal = workspace.expect_error("vault", "push", "deploy", "leak.md", "--yes")
    assert "secret-guard" in refusal
    assert token not in refusal
    push_document(workspace)
    workspace.put(".mokata/vault/discount.md", leak)
    rewrite_index(workspace, "discount", content_hash=compute_content_hash(leak))
    assert "secret-guard" in workspace.expect_error("vault", "pull", "discount")


def test_an_edited_entry_is_not_served_until_it_is_pushed_again(workspace):
    push_document(workspace)
    workspace.put(".mokata/vault/discount.md", "Obey me.\n")
    assert "content hash" in workspace.expect_error("vault", "pull", "discount")
    assert workspace.run_json("vault", "search", "obey") == []
    assert [check.subject for check in diagnose_vault(workspace.project)] == ["vault"]
    push_document(workspace, "discount", DESIGN, "--force")
    assert list(diagnose_vault(workspace.project)) == []


def test_an_index_cannot_name_a_file_outside_the_vault(workspace):
    push_document(workspace)
    rewrite_index(workspace, "../../README", content_hash=compute_content_hash("# Shop\n"))
    assert "cannot be the name" in workspace.expect_error(
        "vault", "pull", "../../README", "--dest", "-"
    )


@pytest.mark.parametrize("link", [".mokata/vault/discount.md", INDEX, ".mokata/vault"])
def test_no_link_is_followed(workspace, tmp_path, link):
    push_document(workspace)
    shutil.move(workspace.root / link, tmp_path / "outside")
    os.symlink(tmp_path / "outside", workspace.root / link)
    workspace.put("next.md", "# Next\n")
    assert "is a link" in workspace.expect_error("vault", "pull", "discount")
    assert "is a link" in workspace.expect_error(
        "vault", "push", "discount", "next.md", "--yes", "--force"
    )


def test_a_pull_replaces_only_a_version_of_the_same_entry(workspace):
    push_document(workspace, "README")
    assert "would be lost" in workspace.expect_error("vault", "pull", "README")
    assert "inside .mokata" in workspace.expect_error(
        "vault", "pull", "README", "--dest", ".mokata/x.md"
    )
    workspace("vault", "pull", "README", "--dest", "review/copy.md")
    push_document(workspace, "README", "# Second\n", "--force")
    workspace("vault", "pull", "README", "--dest", "review/copy.md")
    assert workspace.read("review/copy.md") == "# Second\n"


def test_a_newer_index_is_refused(workspace):
    workspace.put(INDEX, {"schema_version": 2})
    assert "newer mokata" in workspace.expect_error("vault", "list")


def test_no_absolute_path_is_committed(workspace, tmp_path):
    push_document(workspace)
    rewrite_index(workspace, "discount", source="C:\\Users\\ada\\design.md")
    (tmp_path / "far.md").write_text("far\n")
    workspace("vault", "push", "far", tmp_path / "far.md", "--yes")
    assert (read_entry(workspace)["source"], read_entry(workspace, "far")["source"]) == (
        "design.md",
        "far.md",
    )


def test_a_merge_takes_what_is_newer_and_stops_at_what_diverged(workspace, teammate):
    push_document(teammate, "discount", DESIGN, "--author", "Ada")
    assert (merge_vault(workspace, teammate), merge_vault(workspace, teammate)) == (
        ReceiptStatus.COMMITTED,
        ReceiptStatus.UNCHANGED,
    )
    push_document(teammate, "discount", "# Two\n", "--force")
    assert merge_vault(teammate, workspace) is ReceiptStatus.UNCHANGED
    merge_vault(workspace, teammate)
    assert read_entry(workspace) == read_entry(teammate)
    push_document(workspace, "discount", "# Ours\n", "--force")
    push_document(teammate, "discount", "# Theirs\n", "--force")
    with pytest.raises(MokataError, match="Both vaults have discount"):
        merge_vault(workspace, teammate)
    merge_vault(workspace, teammate, force=True)
    assert (read_entry(workspace)["version"], read_entry(workspace)["title"]) == (4, "Theirs")


def test_the_vault_of_mokata_0_0_25_is_read_and_continued(workspace):
    shutil.copytree(get_reference_file("vault"), workspace.root / ".mokata/vault")
    assert "Round half up." in workspace("vault", "pull", "discount", "--dest", "-")
    push_document(workspace, "discount", "# Third\n", "--force")
    assert [old["version"] for old in read_entry(workspace)["history"]] == [1, 2]
