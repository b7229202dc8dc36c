"""The probes report which data files a run reads, and whether test or product code reads them."""

import os
import shlex

import pytest

from support import require_dependency
from support.toolchains import (
    CACHE,
    PYTEST,
    UNITTEST,
    get_outcomes,
    link_node_modules,
    run_suite,
    use_toolchain,
)

DATA_FILES = {
    f"data/{name}.json": "1" for name in ("imported", "expected", "cached", "rates", "unused")
}
PYTHON_FILES = {
    **DATA_FILES,
    "shop.py": "import json\ndef get_rate():\n    return json.load(open('data/rates.json'))\n",
    "tests/test_shop.py": """
        import functools, json, pathlib, sys, unittest
        sys.path.insert(0, ".")
        import shop

        IMPORTED = pathlib.Path("data/imported.json").read_text()

        @functools.lru_cache()
        def load_cached():
            return open("data/cached.json", "rb").read()

        class ShopTest(unittest.TestCase):
            def setUp(self):
                load_cached()

            def test_rate(self):
                assert shop.get_rate() == json.load(open("data/expected.json"))

            def test_output(self):
                pathlib.Path("output.txt").write_text("1")
                assert pathlib.Path("output.txt").read_text() == "1"
    """,
}
JAVASCRIPT_TEST = """
    it('rate', async () => {
      fs.writeFileSync('output.txt', '1');
      fs.readFileSync('output.txt');
      assert.equal(getRate(), await fs.promises.readFile('data/expected.json', 'utf8'));
      assert.ok(!process.execArgv.join().includes('file-reads'));
    });
"""
PRODUCT_FUNCTION = "function getRate() { return readFileSync('data/rates.json', 'utf8'); }"


@pytest.mark.parametrize("command", [PYTEST, f"{PYTEST} -n 1", UNITTEST])
def test_python_reads_are_attributed_to_their_reader(tmp_path, command):
    report = run_suite(tmp_path, command, PYTHON_FILES)
    assert set(get_outcomes(report).values()) == {"passed"}
    assert report.reads.by_tests == ("data/cached.json", "data/expected.json", "data/imported.json")
    assert report.reads.by_product == ("data/rates.json",)
    assert {"data/unused.json", "output.txt"}.isdisjoint(report.reads.paths)


@pytest.mark.toolchain
def test_python_3_8_reads_are_attributed_to_their_reader(tmp_path):
    python = CACHE / "python3.8" / "bin" / "python"
    require_dependency(python.exists(), "Python 3.8 (see .ci/toolchains)")
    command = f"{shlex.quote(str(python))} -m pytest -q"
    test_python_reads_are_attributed_to_their_reader(tmp_path, command)


def test_mocks_of_the_os_module_do_not_break_open(tmp_path):
    test = """
        from unittest import mock

        def test_read():
            with mock.patch("os.getcwd", side_effect=RuntimeError):
                assert open("data/expected.json").read() == "1"
    """
    report = run_suite(tmp_path, PYTEST, {**DATA_FILES, "tests/test_read.py": test})
    assert get_outcomes(report) == {"test_read": "passed"}


@pytest.mark.toolchain
def test_django_templates_belong_to_the_product(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "django-admin")
    files = {
        **DATA_FILES,
        "pages/home.html": "1",
        "settings.py": """
            SECRET_KEY, ROOT_URLCONF = "x", "urls"
            BACKEND = "django.template.backends.django.DjangoTemplates"
            TEMPLATES = [{"BACKEND": BACKEND, "DIRS": ["pages"]}]
        """,
        "urls.py": """
            from django.urls import path
            from django.views.generic import TemplateView
            urlpatterns = [path("", TemplateView.as_view(template_name="home.html"))]
        """,
        "test_home.py": """
            from django.test import SimpleTestCase

            class HomeTest(SimpleTestCase):
                def test_home(self):
                    self.assertContains(self.client.get("/"), open("data/expected.json").read())
        """,
    }
    report = run_suite(tmp_path, "django-admin test --settings=settings --pythonpath=.", files)
    assert get_outcomes(report) == {"test_home": "passed"}
    assert report.reads.by_tests == ("data/expected.json",)
    assert report.reads.by_product == ("pages/home.html",)


@pytest.mark.toolchain
@pytest.mark.parametrize(
    "command",
    [
        "npx jest --runInBand",
        "npx jest --maxWorkers=2 --workerIdleMemoryLimit=1GB",
        "npx vitest",
        "npx vitest --pool=threads",
        "node --test",
    ],
)
def test_node_reads_are_attributed_to_their_reader(tmp_path, monkeypatch, command):
    use_toolchain(monkeypatch, "node")
    link_node_modules(tmp_path)
    if "jest" in command:
        files = {
            "package.json": "{}",
            "shop.js": "const {readFileSync} = require('fs');"
            f"exports.getRate = {PRODUCT_FUNCTION}",
            "shop.test.js": "const assert = require('assert'), fs = require('fs');"
            "const {getRate} = require('./shop.js'); require('./data/imported.json');",
        }
    else:
        module = "vitest" if "vitest" in command else "node:test"
        files = {
            "package.json": '{"type": "module"}',
            "shop.js": f"import {{readFileSync}} from 'fs'; export {PRODUCT_FUNCTION}",
            "shop.test.js": f"import assert from 'assert'; import {{it}} from '{module}';"
            "import fs from 'fs'; import {getRate} from './shop.js';"
            "import imported from './data/imported.json' with {type: 'json'};",
        }
    files["shop.test.js"] += JAVASCRIPT_TEST
    report = run_suite(tmp_path, command, {**DATA_FILES, **files})
    assert get_outcomes(report) == {"rate": "passed"}
    assert "data/expected.json" in report.reads.by_tests
    assert "data/imported.json" in report.reads.paths
    assert report.reads.by_product == ("data/rates.json",)
    assert {"data/unused.json", "output.txt"}.isdisjoint(report.reads.paths)


@pytest.mark.toolchain
@pytest.mark.parametrize("command", ["npx jest --runInBand", "node --test"])
def test_node_20_reads_are_attributed_to_their_reader(tmp_path, monkeypatch, command):
    bin_directory = CACHE / "node20" / "bin"
    require_dependency(bin_directory.is_dir(), "Node.js 20 (see .ci/toolchains)")
    command = f"PATH={shlex.quote(str(bin_directory))}{os.pathsep}$PATH {command}"
    test_node_reads_are_attributed_to_their_reader(tmp_path, monkeypatch, command)


@pytest.mark.toolchain
def test_go_reads_have_no_known_reader(tmp_path, monkeypatch):
    use_toolchain(monkeypatch, "go")
    test = """
        package shop
        import ("os"; "testing")
        func TestRead(t *testing.T) {
            if _, err := os.ReadFile("../data/expected.json"); err != nil { t.Fatal(err) }
        }
    """
    files = {**DATA_FILES, "go.mod": "module shop\n", "shop/shop_test.go": test}
    report = run_suite(tmp_path, "go test ./...", files)
    assert get_outcomes(report) == {"TestRead": "passed"}
    assert (report.reads.paths, report.reads.by_tests) == (("data/expected.json",), ())
