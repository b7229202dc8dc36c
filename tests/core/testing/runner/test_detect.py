import sys
import venv

import pytest

from mokata.testing.execution.detect import detect_test_command
from support.toolchains import build_test_module, get_outcomes, run_suite, write_files

UNITTEST_FILES = {"tests/test_a.py": build_test_module(a="pass")}
PYTEST_FILES = {"tests/test_a.py": "def test_a(): ..."}
NPM_SCRIPT_FILES = {"package.json": '\ufeff{"scripts": {"test": "vitest"}}'}


@pytest.fixture
def bare_venv_root(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=sys.platform != "win32")
    return tmp_path


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"README.md": ""}, ""),
        ({"package.json": "{broken"}, "node --test"),
        (PYTEST_FILES, "python -m pytest"),
        (UNITTEST_FILES, "python -m unittest discover -s tests"),
        ({**UNITTEST_FILES, "tests/__init__.py": ""}, "python -m unittest"),
        ({**UNITTEST_FILES, "requirements-dev.txt": "pytest"}, "python -m pytest"),
        ({"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run pytest"),
        ({**PYTEST_FILES, "pyproject.toml": "[tool.poetry]"}, "poetry run pytest"),
        ({"manage.py": "", "app/tests.py": "", **NPM_SCRIPT_FILES}, "python manage.py test"),
        (NPM_SCRIPT_FILES, "npm test"),
        ({**NPM_SCRIPT_FILES, "pnpm-lock.yaml": "", "tools/build.py": ""}, "pnpm test"),
        ({**NPM_SCRIPT_FILES, "yarn.lock": ""}, "yarn test"),
        ({"package.json": '{"devDependencies": {"jest": "30"}}'}, "npx --no jest"),
        ({"package.json": "{}", "a.test.js": "", "tools/build.py": ""}, "node --test"),
        ({"go.mod": "", "tools/build.py": ""}, "go test ./..."),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw test"),
        ({"build.gradle.kts": "", "gradlew": ""}, "./gradlew test"),
        ({"Makefile": "test: all", "tools/build.py": ""}, "make test"),
    ],
)
def test_command_is_detected_from_project_files(bare_venv_root, files, command):
    assert detect_test_command(str(write_files(bare_venv_root, files))) == command


@pytest.mark.parametrize("path", ["test_a.py", "tests/test_a.py", "test/a_test.py"])
def test_a_detected_unittest_command_finds_the_tests(bare_venv_root, path):
    root = write_files(
        bare_venv_root, {"cart.py": "", path: build_test_module("import cart", a="pass")}
    )
    assert get_outcomes(run_suite(root, detect_test_command(str(root)))) == {"test_a": "passed"}
