import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mokata.gates.effects import FileWrite
from mokata_hooks.patches import predict_patch_writes
from mokata_hooks.shell import diffs

CART = "class Cart:\n    def add(self):\n        pass\n\n    def total(self):\n        pass\n"


@pytest.fixture
def apply_patch(tmp_path):
    (tmp_path / "cart.py").write_bytes(CART.encode())

    def apply_patch(body, ending="\n"):
        text = f"*** Begin Patch\n{body}\n*** End Patch\n".replace("\n", ending)
        writes = predict_patch_writes(text, str(tmp_path))
        return {os.path.relpath(write.path, tmp_path): write for write in writes}

    return apply_patch


def test_one_patch_adds_updates_and_deletes(apply_patch):
    writes = apply_patch(
        "*** Add File: new.py\n+a\n+\n+*** Delete File: text.py\n"
        "*** Update File: cart.py\n@@\n-class Cart:\n+class Basket:\n"
        "*** Delete File: old.py"
    )
    assert list(writes) == ["new.py", "cart.py", "old.py"]
    assert writes["new.py"].content == "a\n\n*** Delete File: text.py\n"
    assert writes["cart.py"].content == CART.replace("Cart", "Basket")
    assert writes["old.py"].is_deletion


@pytest.mark.parametrize(
    "hunk",
    [
        "@@ def total(self):\n-        pass\n+        return 0",
        "@@ class Cart:\n@@     def total(self):\n-        pass\n+        return 0",
        "@@\n     def total(self):\n-        pass\n+        return 0",
        "\n     def total(self):\n-        pass\n+        return 0\n",
        "@@\n-        pass\n+        return 0\n*** End of File",
        "@@ def total(self):\n-pass  \n+        return 0",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_hunk_is_applied_at_the_matching_lines(apply_patch, hunk, ending):
    writes = apply_patch(f"*** Update File: cart.py\n{hunk}", ending)
    assert writes["cart.py"].content == CART.removesuffix("pass\n") + "return 0\n"


def test_a_hunk_without_context_is_added_at_the_end(apply_patch):
    assert (
        apply_patch("*** Update File: cart.py\n@@\n+X = 1")["cart.py"].content == CART + "X = 1\n"
    )


def test_a_move_deletes_one_file_and_writes_another(apply_patch):
    writes = apply_patch(
        "*** Update File: cart.py\n*** Move to: basket.py\n@@\n-class Cart:\n+class B:"
    )
    assert writes["cart.py"].is_deletion
    assert writes["basket.py"].content == CART.replace("Cart", "B")


def test_changes_to_one_file_accumulate(apply_patch):
    writes = apply_patch("*** Add File: a.py\n+1\n*** Update File: a.py\n@@\n 1\n+2")
    assert [write.content for write in writes.values()] == ["1\n2\n"]


@pytest.mark.parametrize("name", ["cart.py", "missing.py"])
def test_a_hunk_that_does_not_apply_yields_its_added_lines(apply_patch, name):
    write = apply_patch(f"*** Update File: {name}\n@@\n-not there\n+one\n+two")[name]
    assert (write.content, write.fragments) == (None, ("one\ntwo",))


def test_an_indented_header_is_not_overlooked(apply_patch):
    writes = apply_patch("*** Update File: cart.py\n@@\n+X = 1\n  *** Delete File: other.py")
    assert writes["other.py"].is_deletion


@pytest.mark.parametrize("path", ["/elsewhere/a b.py", "D:\\my repo\\a.py"])
def test_an_absolute_path_is_kept(path):
    text = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
    assert predict_patch_writes(text, "/project") == (FileWrite(path, "x\n"),)


def test_other_text_is_no_patch():
    assert predict_patch_writes("+x\n@@\n-y", "/project") == ()


TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- a\n", "++ b\n", "@@\n", "c"])).map(
    "".join
)


@settings(max_examples=80)
@given(before=TEXTS, after=TEXTS, context=st.sampled_from(["-U0", "-U3"]))
def test_a_diff_from_git_applies_in_both_directions(tmp_path_factory, before, after, context):
    directory = tmp_path_factory.mktemp("diff")
    (directory / "old").write_bytes(before.encode())
    (directory / "new").write_bytes(after.encode())
    argv = ["git", "diff", "--no-index", context, "old", "new"]
    output = subprocess.run(argv, cwd=directory, capture_output=True, check=False).stdout.decode()
    file_diffs = diffs.parse_diffs(output)
    assert len(file_diffs) == (before != after)
    for diff in file_diffs:
        assert (diff.apply(before), diff.reverse().apply(after)) == (after, before)


def test_quoted_names_of_a_diff_are_decoded():
    (diff,) = diffs.parse_diffs(
        '--- "a/caf\\303\\251.py"\n+++ b/my file.py\t\n@@ -1 +1 @@\n-a\n+b\n'
    )
    assert (diff.old, diff.new) == ("a/café.py", "b/my file.py")


LINES = st.sampled_from(
    [
        *("*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to: b", "*** Move to:"),
        *("*** Add File: a", "*** Update File: a", "*** Delete File: a", "*** Update File: ."),
        *("diff --git a/a b/a", "--- a/a", "+++ b/a", '+++ "\\', "rename to b", "new file mode"),
        *("@@", "@@ a", "@@ -1 +1,2 @@", "@@ -0,0 +999999999999 @@", "\\", "", " a", "-a", "+b"),
    ]
) | st.text(max_size=5)


@settings(max_examples=400)
@given(st.lists(LINES, max_size=20).map("\n".join))
def test_any_text_is_read_as_either_kind_of_patch(text):
    paths = [write.path for write in predict_patch_writes(text, "/missing")]
    assert len(paths) == len(set(paths))
    for diff in diffs.parse_diffs(text):
        assert isinstance(diff.apply("a\nb\n") + diff.reverse().apply(""), str)
