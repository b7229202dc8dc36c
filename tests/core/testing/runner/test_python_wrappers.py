"""pytest and unittest behind the real tox, uv, coverage and Django."""

import subprocess

import pytest

from support.toolchains import (
    build_test_module,
    get_outcomes,
    run_suite,
    use_toolchain,
    write_files,
)

pytestmark = pytest.mark.toolchain

FILES = {
    "cart.py": "",
    "tests/__init__.py": "",
    "tests/test_a.py": build_test_module(
        "import cart", new="cart.total()", good="pass", unselected="os._exit(1)"
    ),
}
SELECTORS = ("tests/test_a.py::C::test_new", "tests/test_a.py::C::test_good")
EXPECTED = {"test_new": "missing", "test_good": "passed"}
PROJECT = '[project]\nname = "cart"\nversion = "1"\nrequires-python = ">=3.8"\n'
TOX_INI = "[tox]\nno_package = true\n[testenv]\ncommands = python -m unittest\n"
TOX_TABLE = """no_package = true
env_list = ["a"]
[{}env_run_base]
commands = [["python", "-m", "unittest"]]"""


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("coverage run -m pytest", {}),
        ("coverage run -m unittest && coverage report", {}),
        ("uv run python -m unittest", {"pyproject.toml": PROJECT}),
        ("tox", {"tox.ini": TOX_INI}),
        ("tox", {"tox.ini": TOX_INI + "set_env = PYTHONPATH=.\npass_env = A"}),
        ("tox", {"pyproject.toml": "[tool.tox]\n" + TOX_TABLE.format("tool.tox.")}),
        ("tox", {"tox.toml": TOX_TABLE.format("")}),
    ],
)
def test_wrappers_forward_probes_and_selectors(tmp_path, monkeypatch, command, files):
    use_toolchain(monkeypatch, command.split()[0])
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    # Under CI, tox lists what is installed with pip, which an unseeded environment lacks.
    for name in ("CI", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)
    assert (
        get_outcomes(run_suite(tmp_path, command, FILES | files, selectors=SELECTORS)) == EXPECTED
    )


@pytest.mark.parametrize("options", ["--failfast", "--parallel 2"])
def test_django_runner_results_are_classified(tmp_path, monkeypatch, options):
    use_toolchain(monkeypatch, "django-admin")
    subprocess.run(["django-admin", "startproject", "web", tmp_path], check=True)
    tests = """
        from django.test import TestCase
        import web.urls

        class A(TestCase):
            def test_page(self): self.assertEqual(self.client.get("/cart").status_code, 200)
            def test_good(self): ...
        class B(TestCase):
            def test_new(self): web.urls.cart
            def test_slip(self): self.assertEqul(1, 1)
    """
    files = {
        "web/tests.py": tests,
        "web/test_b.py": build_test_module("from web.views import a", view="a()"),
    }
    assert get_outcomes(run_suite(tmp_path, f"python manage.py test {options}", files)) == {
        **EXPECTED,
        "test_page": "failed",
        "test_slip": "typo in the test",
        "test_view": "missing",
    }


def test_uv_does_not_sync_the_real_environment_to_a_replay(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "uv")
    build = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    files = {
        "pyproject.toml": PROJECT + build,
        "tests/test_a.py": build_test_module("import cart", n="assert cart.N"),
    }
    command = "uv sync && uv run python -m unittest discover -s tests"
    real, checkout = tmp_path / "real", tmp_path / "checkout"
    assert get_outcomes(run_suite(real, command, files | {"src/cart/__init__.py": "N = 1"})) == {
        "test_n": "passed"
    }
    write_files(checkout, files | {"src/cart/__init__.py": "N = 0"})
    (checkout / ".venv").symlink_to(real / ".venv")
    assert get_outcomes(run_suite(checkout, command, origin_root=str(real))) == {"test_n": "failed"}
    assert next(real.glob(".venv/lib/*/site-packages/cart.pth")).read_text().strip() == str(
        real / "src"
    )


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_coverage_does_not_measure_the_probe(tmp_path, monkeypatch, runner):
    use_toolchain(monkeypatch, "coverage")
    command = f"coverage run -m {runner}; coverage report"
    report = run_suite(tmp_path, command, FILES, selectors=SELECTORS)
    measured = {line.split()[0] for line in report.output.splitlines() if line.endswith("%")}
    assert measured == {*FILES, "TOTAL"}
