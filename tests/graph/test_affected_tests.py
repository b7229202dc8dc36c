import pytest

from support.code_graph import create_project, query_graph


def list_affected_tests(root, files):
    return query_graph(create_project(root, files), "blast_radius", "work", depth=1).tests


def test_a_base_class_or_a_mixin_affects_its_test_subclasses(tmp_path):
    files = {
        "app/core.py": "def work(): ...\n",
        "app/test/testcases.py": """
            from app.core import work
            class Case:
                def setUp(self): work()
        """,
        "tests/shared.py": """
            from app.core import work
            class Checks:
                def test_shared(self): work()
        """,
        "tests/test_a.py": """
            from app.test.testcases import Case
            from tests.shared import Checks
            class Empty(Case): ...
            class Own(Empty):
                def test_own(self): ...
            class Mixed(Checks): ...
        """,
    }
    expected = ("tests/test_a.py::Mixed::test_shared", "tests/test_a.py::Own")
    assert list_affected_tests(tmp_path, files) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "def work(): ...", "tests/views.py": "import a\ndef test_view(): a.work()"},
        {"tests/test_a.py": "def work(): ...\n@fixture\ndef test_data(): work()"},
        {"tests/test_a.py": "def work(): ...\ndef Example(): work()"},
        {"a.test.js": "function work() {}\nfunction testHelper() { work() }"},
        {"a_test.go": "package a\nfunc work() {}\nfunc testHelper() { work() }\n"},
        {"tests/a.rs": "fn work() {}\nfn test_helper() { work(); }"},
    ],
)
def test_a_helper_with_a_name_like_a_test_is_not_one(tmp_path, files):
    assert list_affected_tests(tmp_path, files) == ()


def test_a_junit_setup_method_affects_its_class(tmp_path):
    source = "class A { void work() {} @BeforeEach void open() { work(); } @Test void goes() {} }"
    assert list_affected_tests(tmp_path, {"src/test/A.java": source}) == ("src/test/A.java::A",)
