"""The real Maven and Gradle, offline, on the JUnit that Debian packages."""

import os

import pytest

from support import require_dependency
from support.toolchains import (
    FIXTURE,
    PACKAGE,
    SYNTAX,
    TYPO,
    UNRELATED_LOAD_ERROR,
    get_outcomes,
    run_suite,
    use_toolchain,
)

pytestmark = pytest.mark.toolchain

REPOSITORY = "/usr/share/maven-repo"
COMMANDS = {
    "mvn": f"mvn --offline -Dmaven.repo.local={REPOSITORY} test",
    "gradle": "gradle --offline --no-daemon test",
}
SAMPLE_REPORT = '<testsuite><testcase name="sample"><failure/></testcase></testsuite>'
PLUGINS = ("resources", "compiler", "surefire")


def render_plugin(name):
    directory = f"{REPOSITORY}/org/apache/maven/plugins/maven-{name}-plugin"
    version = max(os.listdir(directory), key=lambda text: [int(n) for n in text.split(".")])
    return (
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
    )


def build_files():
    jupiter = "".join(
        f"<dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-{part}"
        "</artifactId><version>debian</version></dependency>"
        for part in ("engine", "params")
    )
    return {
        "pom.xml": f"""
            <project><modelVersion>4.0.0</modelVersion>
            <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
            <properties><maven.compiler.release>11</maven.compiler.release></properties>
            <dependencies>{jupiter}</dependencies>
            <build><plugins>{"".join(map(render_plugin, PLUGINS))}</plugins></build></project>
        """,
        "settings.gradle": "",
        "build.gradle": """
            apply plugin: 'java'
            dependencies {
                testImplementation fileTree('/usr/share/java').matching {
                    ['api', 'engine', 'params'].each { include "junit-jupiter-${it}.jar" }
                    ['commons', 'engine', 'launcher'].each { include "junit-platform-${it}.jar" }
                    include 'opentest4j.jar', 'apiguardian-api.jar'
                }
            }
            test {
                useJUnitPlatform(); include '**/*Test*'
                failFast = true; reports.junitXml.required = false
            }
        """,
        "src/main/java/shop/Cart.java": """
            package shop;
            public class Cart {
                public int total() { return 0; }
                public int stub() { throw new UnsupportedOperationException(); }
            }
        """,
    }


def build_test_class(name, imports="", members="", **tests):
    methods = "".join(f"    @Test void {test}() {{ {body} }}\n" for test, body in tests.items())
    text = (
        "package shop;\nimport org.junit.jupiter.api.*;\n"
        f"import static org.junit.jupiter.api.Assertions.*;\n{imports}\n"
        f"class {name} {{\n{members}\n{methods}}}\n"
    )
    return {f"src/test/java/shop/{name}.java": text}


@pytest.fixture(params=COMMANDS)
def command(request, monkeypatch):
    use_toolchain(monkeypatch, request.param)
    require_dependency(os.path.isdir(f"{REPOSITORY}/org/junit/jupiter"), "Debian's junit5")
    return COMMANDS[request.param]


def test_results_are_mapped_and_a_second_run_is_not_cached(tmp_path, command):
    members = """
        @Disabled @Test void skips() {}
        @DisplayName("Nice words") @Test void named() {}
        @ParameterizedTest @ValueSource(ints = {0, 1}) void cases(int n) { assertEquals(n, 0); }
        @Nested class Inner { @Test void nested() {} @Test void isInner() {} }
    """
    imports = "import org.junit.jupiter.params.*; import org.junit.jupiter.params.provider.*;"
    files = {
        **build_files(),
        **build_test_class(
            "CartTest", imports, members, fails="fail();", stubbed="new Cart().stub();"
        ),
        "src/test/resources/sample.xml": SAMPLE_REPORT,
        **build_test_class("OwnTest", "", "@BeforeEach void up() { throw new Error(); }", own=""),
        **build_test_class("CartIT", integration="fail();"),
        **build_test_class(
            "SharedTest", "", "@BeforeAll static void up() { throw new Error(); }", shared=""
        ),
    }
    report = run_suite(tmp_path, command, files)
    assert get_outcomes(report) == {
        "skips": "skipped",
        "named": "passed",
        "cases[1]": "passed",
        "cases[2]": "failed",
        "nested": "passed",
        "isInner": "passed",
        "fails": "failed",
        "stubbed": "failed",
        "own": FIXTURE,
        "shared": FIXTURE,
    }
    assert report.exit_code == 1
    nested = "src/test/java/shop/CartTest.java::CartTest::Inner::nested"
    # The command leaves this class out, and Gradle's is the one that can still be narrowed.
    excluded = ("src/test/java/shop/CartIT.java",) if "gradle" in command else ()
    selected_report = run_suite(tmp_path, command, selectors=(nested, *excluded))
    assert get_outcomes(selected_report) == {"nested": "passed"}
    assert "OwnTest" not in selected_report.output


def test_compile_errors_are_red_only_for_tests_that_use_new_code(tmp_path, command):
    files = {
        **build_files(),
        **build_test_class(
            "CartTest",
            "import shop.tax.Rate;\nimport static shop.Cart.fee;",
            method="new Cart().clear();",
            kind="new Basket();",
            arity="Cart cart = new Cart(); cart.total(1);",
            imported="Rate.of(1);",
            member="fee();",
            local="int got = 1; assertEquals(1, gto);",
            assertion="assertEqul(1, 1);",
            standard='"a".lenght();',
            old="new Cart().total();",
        ),
    }
    assert get_outcomes(run_suite(tmp_path, command, files)) == {
        **dict.fromkeys(["method", "kind", "arity", "imported", "member"], "missing"),
        **dict.fromkeys(["local", "assertion", "standard"], TYPO),
        "old": UNRELATED_LOAD_ERROR,
    }


@pytest.mark.parametrize("command", ["mvn"], indirect=True)
def test_maven_empty_run_missing_package_syntax_error_and_exit(tmp_path, command):
    assert get_outcomes(run_suite(tmp_path, command, build_files())) == {}
    third_party_files = build_test_class("CartTest", "import com.other.Pad;", third="Pad.left();")
    assert get_outcomes(run_suite(tmp_path, command, third_party_files)) == {"third": PACKAGE}
    assert get_outcomes(
        run_suite(tmp_path, command, build_test_class("CartTest", syntax="int = ;"))
    ) == {"syntax": SYNTAX}
    assert (
        "half way"
        in run_suite(
            tmp_path, command, build_test_class("CartTest", exits="System.exit(0);")
        ).problem
    )


@pytest.mark.parametrize("command", ["mvn"], indirect=True)
def test_a_replay_reaches_the_modules_that_depend_on_a_broken_one(tmp_path, command):
    def render_pom(name, extra=""):
        single = build_files()["pom.xml"].replace("<artifactId>shop", f"<artifactId>{name}")
        return single.replace("<dependencies>", extra or "<dependencies>")

    core = "<dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version>"
    modules = "<packaging>pom</packaging><modules><module>core</module><module>web</module>"
    sources = {
        "core": {**build_files(), **build_test_class("CartTest", clears="new Cart().clear();")},
        "web": {
            **build_test_class("WebTest", uses="assertEquals(1, new Cart().total());"),
            **build_test_class("WebIT", it=""),
        },
    }
    files = {
        **{
            f"{name}/{path}": text
            for name, module_files in sources.items()
            for path, text in module_files.items()
        },
        "pom.xml": render_pom("all", f"{modules}</modules><dependencies>"),
        "core/pom.xml": render_pom("core"),
        "web/pom.xml": render_pom("web", f"<dependencies>{core}</dependency>"),
    }
    (tmp_path / "real").mkdir()
    selectors = tuple(path for path in files if "src/test" in path)
    options = {"origin_root": str(tmp_path / "real"), "selectors": selectors}
    report = run_suite(tmp_path / "base", f"{command} --fail-fast", files, **options)
    assert get_outcomes(report) == {"clears": "missing", "uses": "failed"}
