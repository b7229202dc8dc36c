import os
import shutil
import subprocess
import sys

import pytest

from mokata.languages import has_inline_tests
from mokata.testing.registry import apply_inline_tests, has_same_production_code
from support import require_dependency

# Taken before each test gets a scratch home, in which rustup would find no compiler.
TOOLCHAIN_ENVIRONMENT = dict(os.environ)

CODE = """\
pub fn total<'a>(items: &'a [u32]) -> u32 { let _ = ('}', r#"#[cfg(test)] {"#); 100 }

pub mod tax {
    pub fn rate() -> u32 { 0 }
}
"""
TESTS = """
/// The tests.
#[cfg(test)]
mod tests {
    #[test]
    fn sums() { assert_eq!(super::total(&[]), 90); }
}
"""
NESTED = CODE.replace(
    "    pub fn rate", "    #[test]\n    fn taxes() { assert_eq!(rate(), 5); }\n    pub fn rate"
)


def is_test_only_change(after, before=CODE + TESTS):
    return has_same_production_code("src/lib.rs", before, after)


def test_only_rust_has_inline_tests():
    assert has_inline_tests("src/LIB.RS")
    assert not has_inline_tests("src/lib.py")


@pytest.mark.parametrize(
    "after",
    [
        CODE,
        NESTED + TESTS,
        CODE + TESTS.replace("90", "95"),
        CODE + TESTS.replace("90);", "90"),
        CODE + TESTS.replace("90); }", "90);"),
        CODE + TESTS.replace("90);", "90); /* /* } */ } */ for r in ['}', b'{'] { r#\"}\"#; }"),
        CODE + TESTS + "#[cfg(all(test, unix))]\nuse std::{fs, io};\n#[cfg(test)]\nmod more;",
        CODE + TESTS + "#[tokio::test]\nasync fn waits() {}",
        "\ufeff" + (CODE + TESTS).replace("\n", "\r\n"),
    ],
)
def test_an_inline_test_edit_is_a_test_only_change(after):
    assert is_test_only_change(after)


@pytest.mark.parametrize(
    "after",
    [
        CODE.replace("100", "90") + TESTS,
        CODE.replace("{ 0 }", "{ 5 }") + TESTS,
        CODE.replace("pub mod", "#[cfg(test)]\npub mod") + TESTS,
        CODE + TESTS + "fn more() {}",
        CODE + TESTS + "fn more() {",
        CODE + TESTS + "#[cfg(not(test))]\nfn more() {}",
        CODE + TESTS + '#[cfg(any(test, feature = "a"))]\nfn more() {}',
        CODE + TESTS + '#[cfg(feature = "test")]\nfn more() {}',
        CODE + TESTS + "// #[cfg(test)]\nfn more() {}",
        CODE + TESTS + "struct A { #[cfg(test)] a: u8, b: u8 }",
        CODE.replace("100", "(90") + TESTS,
    ],
)
def test_a_production_edit_is_not_a_test_only_change(after):
    assert not is_test_only_change(after)


def test_a_new_file_may_hold_only_tests():
    assert is_test_only_change(TESTS, before="")
    assert not is_test_only_change(CODE + TESTS, before="")


def test_a_production_edit_is_detected_alongside_a_test_syntax_fix():
    broken = CODE + TESTS.replace("90); }", "90);")
    assert is_test_only_change(CODE + TESTS, before=broken)
    assert not is_test_only_change(CODE.replace("100", "90") + TESTS, before=broken)


def build_merged_source():
    head = NESTED.replace("100", "90").replace("{ 0 }", "{ 5 }") + TESTS
    return apply_inline_tests("src/lib.rs", CODE + TESTS.replace("sums", "old"), head)


def test_merged_source_has_base_code_and_head_tests():
    assert is_test_only_change(build_merged_source(), before=CODE)
    assert "fn taxes" in build_merged_source()
    assert "fn old" not in build_merged_source()


@pytest.mark.toolchain
def test_merged_tests_compile_and_fail_on_the_base(tmp_path):
    require_dependency(shutil.which("rustc"), "Rust")
    (tmp_path / "lib.rs").write_text(build_merged_source())
    command = ["rustc", "--test", "lib.rs", "-o", "tests"]
    subprocess.run(command, cwd=tmp_path, env=TOOLCHAIN_ENVIRONMENT, check=True)
    result = subprocess.run([tmp_path / "tests"], capture_output=True, text=True, check=False)
    assert "tax::taxes ... FAILED" in result.stdout
    assert "tests::sums ... FAILED" in result.stdout


def test_the_hook_does_not_load_the_other_readers():
    script = """
import sys
from mokata.testing.registry import has_same_production_code
assert has_same_production_code("lib.rs", "", "#[cfg(test)] mod tests {}")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"ast", "dataclasses", "hashlib", "mokata.testing.analysis.suite"} & set(loaded)
