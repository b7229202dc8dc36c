"""The real `go test`."""

import shutil

import pytest

from support.toolchains import (
    FIXTURE,
    PACKAGE,
    RAISED_BY_TEST,
    SYNTAX,
    TYPO,
    UNRELATED_LOAD_ERROR,
    get_outcomes,
    run_suite,
    use_toolchain,
)

pytestmark = pytest.mark.toolchain

COMMAND = "go test ./..."
CART_SOURCE = """
    type Cart struct{}
    func Total(items []int) int { return len(items) }
    func Stub() int { panic("not implemented") }
"""


@pytest.fixture(autouse=True)
def go(monkeypatch):
    use_toolchain(monkeypatch, "go")


def build_package_files(name, header="", **tests):
    functions = "".join(
        f"func {test}(t *testing.T) {{\n\t{body}\n}}\n" for test, body in tests.items()
    )
    return {
        "go.mod": "module example.invalid/shop\n\ngo 1.21\n",
        f"{name}/code.go": f"package {name}\n{CART_SOURCE}",
        f"{name}/code_test.go": f'package {name}\nimport "testing"\n{header}\n{functions}',
    }


def test_run_continues_after_a_panic(tmp_path):
    files = build_package_files(
        "cart",
        TestFails='t.Errorf("got %d", Total(nil))',
        TestPanics="Stub()",
        TestPanicsInCase='t.Run("one", func(t *testing.T) { Stub() })',
        TestPanicsItself='panic("todo")',
        TestSkips='t.Skip("later")',
        TestCases='t.Run("a b", func(*testing.T) {}); t.Run("c", (*testing.T).Fail)',
        TestPasses="",
    )
    report = run_suite(
        tmp_path, "make test", {**files, "Makefile": "test:\n\tgo test -failfast $$(go list ./...)"}
    )
    assert get_outcomes(report) == {
        "TestFails": "failed",
        "TestPanics": "failed",
        "TestPanicsInCase[one]": "failed",
        "TestPanicsItself": RAISED_BY_TEST,
        "TestSkips": "skipped",
        "TestCases[a_b]": "passed",
        "TestCases[c]": "failed",
        "TestPasses": "passed",
    }
    assert report.results[0].id == "cart/code_test.go::TestFails"
    assert "got 0" in report.results[0].detail
    assert "--- FAIL: TestFails" in report.output


def test_compile_errors_are_red_only_for_tests_that_use_new_code(tmp_path):
    new_function_tests = {f"TestNew{n}": f"New{n}()" for n in range(12)}
    files = {
        **build_package_files(
            "cart",
            'import "strings"\nfunc helper() { Cart{}.Save() }',
            **new_function_tests,
            TestMethod="Cart{}.Clear()",
            TestField="_ = Cart{Owner: 1}",
            TestArity="Total(nil, 1)",
            TestResults="a, err := Total(nil); t.Log(a, err)",
            TestHelper="helper()",
            TestOld="Total(nil)",
            TestLocal="got := Total(nil); t.Log(got, gto)",
            TestStandard='strings.Uper("a")',
            TestTesting='t.Fatl("a")',
        ),
        **build_package_files(
            "own", 'import "example.invalid/shop/tax"', TestPackage="tax.Rate()", TestIdle=""
        ),
        **build_package_files(
            "third", 'import "example.invalid/other/pad"', TestThird="pad.Left()"
        ),
        **build_package_files("syntax", TestSyntax="x := := 1"),
        **build_package_files(
            "setup", 'func TestMain(m *testing.M) { panic("no database") }', TestSetup=""
        ),
        **build_package_files("sound", TestSound=""),
        "fresh/a_test.go": 'package a\nimport "testing"\nfunc TestFresh(t *testing.T) { Make() }',
    }
    red = [*new_function_tests, "TestMethod", "TestField", "TestArity", "TestResults", "TestHelper"]
    assert get_outcomes(run_suite(tmp_path, COMMAND, files)) == {
        **dict.fromkeys([*red, "TestPackage", "TestFresh"], "missing"),
        **dict.fromkeys(["TestLocal", "TestStandard", "TestTesting"], TYPO),
        **dict.fromkeys(["TestOld", "TestIdle"], UNRELATED_LOAD_ERROR),
        "TestThird": PACKAGE,
        "TestSyntax": SYNTAX,
        "TestSetup": FIXTURE,
        "TestSound": "passed",
    }


def test_selectors_narrow_the_run_and_process_exit_is_reported(tmp_path):
    files = {
        **build_package_files("cart", 'import "os"', TestSelected="", TestExits="os.Exit(3)"),
        **build_package_files("other", 'import "os"', TestSelected="os.Exit(3)"),
    }
    command = f"{shutil.which('go')} test ./..."
    report = run_suite(tmp_path, command, files, selectors=("cart/code_test.go::TestSelected",))
    assert get_outcomes(report) == {"TestSelected": "passed"}
    assert "stopped half way" in run_suite(tmp_path, command).problem


def test_replay_finds_missing_method_behind_a_failed_import(tmp_path):
    header = 'import "example.invalid/shop/tax"'
    files = build_package_files(
        "cart", header, TestTax="tax.Rate()", TestClear="Cart{}.Clear()", TestOld=""
    )
    head_files = {
        "cart/clear.go": "package cart\nfunc (Cart) Clear() {}",
        "tax/tax.go": "package tax\nfunc Rate() {}",
    }
    assert set(
        get_outcomes(run_suite(tmp_path / "real", COMMAND, files | head_files)).values()
    ) == {"passed"}
    report = run_suite(tmp_path / "checkout", COMMAND, files, origin_root=str(tmp_path / "real"))
    assert get_outcomes(report) == {
        "TestTax": "missing",
        "TestClear": "missing",
        "TestOld": UNRELATED_LOAD_ERROR,
    }


def test_each_unbuilt_package_is_classified_by_its_own_error(tmp_path):
    external_header = 'package only_test\nimport ("testing"; "example.invalid/shop/only")\n'
    files = {
        **build_package_files("cart", TestOwn=""),
        "cart/more.go": "package cart\nvar Limit = unknown",
        **build_package_files("user", 'import _ "example.invalid/shop/cart"', TestUser=""),
        "only/a_test.go": external_header + "func TestOnly(t *testing.T) { only.Make() }",
    }
    actual = get_outcomes(run_suite(tmp_path, COMMAND, files))
    assert actual == {"TestOwn": "failed", "TestUser": "failed", "TestOnly": "missing"}


@pytest.mark.parametrize("flag", ["-C api", "-C=api"])
def test_directory_flag_may_follow_the_subcommand(tmp_path, flag):
    files = {
        f"api/{path}": text for path, text in build_package_files("cart", TestPasses="").items()
    }
    assert get_outcomes(run_suite(tmp_path, f"go test {flag} ./...", files)) == {
        "TestPasses": "passed"
    }
