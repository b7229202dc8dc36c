import pytest

from mokata.testing.analysis.runner_config import is_build_file
from support.suites import compare_changes, list_differences

CONFIG = {
    "pyproject.toml": '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-x"\n',
    "tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest\n",
    "noxfile.py": "def tests(s):\n    s.install('a')\n    s.run('pytest')\n",
    "package.json": '{"scripts": {"test": "npm run unit", "unit": "jest", "lint": "eslint"}}',
    "jest.config.js": "module.exports = { roots: ['src'] }",
    "vite.config.ts": "const skip = []\nexport default { plugins: [], test: { exclude: skip }}",
    "Makefile": "ARGS = tests\nOUT = a\nall:\n\tcc $(OUT)\ntest: unit\nunit:\n\tpytest $(ARGS)\n",
    "Cargo.toml": '[package]\nversion = "1"\n[lib]\n[workspace]\nmembers = ["a"]\n',
    "go.mod": "module shop\n",
    "pom.xml": """<project xmlns="http://maven.apache.org/POM/4.0.0"><properties></properties>
        <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
        <version>3.1</version></plugin></plugins></build></project>""",
    "build.gradle": "dependencies { testImplementation 'b:1' }\ntest {\n  useJUnitPlatform()\n}\n",
}
FILES = {**CONFIG, "tests/test_a.py": "def test_a(): ..."}

ALLOWED_CHANGES = [
    ("pyproject.toml", ('"1"', '"2"\ndependencies = ["a"]')),
    ("pyproject.toml", ("", 'markers = ["slow"]\n[tool.ruff]\nfix = true')),
    ("pyproject.toml", ('"-x"', "['-x', '-v', '--cov=src', '--tb', 'short']")),
    ("setup.cfg", "[flake8]\nselect = E"),
    ("tox.ini", ("deps = pytest", "deps = pytest\n  six")),
    ("noxfile.py", ("'a'", "'a', 'b'", "'pytest'", '"pytest"')),
    ("package.json", ('"eslint"}', '"eslint .", "test:watch": "jest --watch"}, "version": "2"')),
    ("jest.config.js", 'module.exports = {\n  roots: ["src"],\n  collectCoverage: true,\n};'),
    ("vite.config.ts", ("plugins: []", "plugins: [react()]", "skip }", "skip, coverage: {} }")),
    ("Makefile", ("OUT = a", "OUT = b", "", "test-slow:\n\tpytest -m slow\n")),
    ("Cargo.toml", ('"1"', '"2"', '["a"]', '["a", "b"]\n[dependencies]\nserde = "1"')),
    ("go.mod", ("", "require example.com/a v1.0.0\n")),
    ("pom.xml", ("3.1", "3.2")),
    ("build.gradle", ("b:1", "b:2", "Platform()", "Platform()\n  testLogging { events 'passed' }")),
    ("docs/pytest.ini", "[pytest]\naddopts = -k docs"),
    ("uv.lock", "version = 1"),
]
SELECTION_CHANGES = [
    ("pyproject.toml", ("-x", "-x --deselect tests/test_a.py")),
    ("pyproject.toml", ("-x", "-x -v -k other")),
    ("pyproject.toml", ("", 'testpaths = ["docs"]')),
    ("pyproject.toml", ("", "= broken")),
    ("pytest.ini", ""),
    ("tests/pytest.ini", "[pytest]\npython_functions = none"),
    ("tox.ini", ("commands = pytest", "commands = - pytest")),
    ("noxfile.py", ("'pytest'", "'true'")),
    ("package.json", ('"jest"', '"jest || true"')),
    ("package.json", ('"lint"', '"pretest"')),
    ("package.json", ("}}", '}, "jest": {"testMatch": []}}')),
    ("jest.config.js", ("]", "], moduleNameMapper: { cart: 'fake' }")),
    ("jest.config.js", None),
    ("vite.config.ts", ("skip = []", "skip = ['a']")),
    ("vitest.config.ts", "export default defineConfig({ test: { include: [] } })"),
    (".mocharc.yml", "grep: other"),
    ("Makefile", ("ARGS = tests", "ARGS = tests/unit")),
    ("Makefile", ("\tpytest", "\t-pytest")),
    ("Makefile", ("", "export PYTEST_ADDOPTS = -k other\n")),
    ("Cargo.toml", ("[lib]", "[lib]\ntest = false")),
    ("Cargo.toml", ("[lib]", "autotests = false")),
    ("Cargo.toml", ('["a"]', "[]")),
    (".cargo/config.toml", "[target.x]\nrunner = 'true'"),
    ("tests/go.mod", "module apart"),
    ("pom.xml", ("<properties>", "<properties><skipTests>true</skipTests>")),
    ("pom.xml", ("</version>", "</version><configuration><excludes/></configuration>")),
    ("build.gradle", ("Platform()", "Platform()\n  exclude '**/A*'")),
    ("build.gradle", ("", "tasks.withType(Test) { enabled = false }")),
]


@pytest.mark.parametrize(("path", "change"), ALLOWED_CHANGES)
def test_a_setting_that_does_not_select_tests_may_change(path, change):
    assert list_differences(FILES, {path: change}) == []


@pytest.mark.parametrize(("path", "change"), SELECTION_CHANGES)
def test_a_test_selection_change_is_a_difference_only_if_tests_exist(path, change):
    assert list_differences(FILES, {path: change}) == [("runner", path)]
    assert list_differences(CONFIG, {path: change}) == []


def test_pytest_options_may_move_between_files():
    changes = {"pyproject.toml": "[project]", "pytest.ini": "[pytest]\naddopts = -x"}
    assert list_differences(FILES, changes) == []


def test_the_diff_shows_only_the_setting():
    (difference,) = compare_changes(
        FILES, {"pyproject.toml": ("-x", "-k a", '"1"', '"2"')}
    ).differences
    assert difference.diff.splitlines()[3:] == ["-addopts = -x", "+addopts = -k a"]


@pytest.mark.parametrize(
    "path", [*CONFIG, "web/tsconfig.app.json", "requirements/dev.txt", "Cargo.lock"]
)
def test_build_files_are_recognised(path):
    assert is_build_file(path)


@pytest.mark.parametrize(
    "path", ["src/config.toml", "src/app.config.ts", "src/shop/setup.py", "tests/conftest.py"]
)
def test_other_files_are_not_build_files(path):
    assert not is_build_file(path)
