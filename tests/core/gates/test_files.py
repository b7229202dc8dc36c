import pytest

from mokata.config.policy import FileRole
from mokata.gates.paths import to_native_path
from mokata.gates.roles import get_file_role
from mokata.globs import matches_globs

ROLES = {
    FileRole.IMPLEMENTATION: """
        app.py src/App.TSX lib/main.dart src/x.mts nb/model.ipynb db/001.sql scripts/deploy.sh
        app/api/test/route.ts src/venv/make.py src/app/spec/parser.ts
        src/contest.py src/latest.go src/app.config.ts
        bin/deploy scripts/release infra/main.tf main.bicep Dockerfile api/Dockerfile.prod
        k8s/web.yaml charts/shop/templates/_helpers.tpl docs/app.py
    """,
    FileRole.TEST: """
        tests/data.json test_x.py pkg/x_test.go src/cart.test.ts src/test/java/CartTest.java
        conftest.py app/tests.py spec/cart_spec.rb src/__snapshots__/a.snap web/test/a.js
        svc/test/helpers.py types.tst.ts apps/web/e2e/login.ts Shop.Tests/Cart.cs
        src/integrationTest/java/A.java data/expected.json fixtures/users.json
        vpc.tftest.hcl tests/Dockerfile
    """,
    FileRole.DOCS: "README.md LICENSE docs/logo.png specs/001-login/spec.md skills/test/SKILL.md",
    FileRole.CONFIG: """
        site.css index.html uv.lock setup.py vite.config.ts .eslintrc.cjs .github/x.sh docs/conf.py
        docs/_static/menu.js templates/notice.html shop/authors.json .terraform.lock.hcl
        compose.yaml charts/shop/Chart.lock Dockerfile.dockerignore Makefile VERSION
    """,
    FileRole.SCRATCH: "scratch/try.py web/node_modules/x/index.js .venv/lib/x.py",
}


@pytest.mark.parametrize(
    ("path", "role"), [(path, role) for role, paths in ROLES.items() for path in paths.split()]
)
def test_a_files_role_follows_its_path(path, role):
    assert get_file_role(path, {}) is role


def test_settings_reclassify_by_glob():
    paths = {FileRole.GENERATED: ("*_pb2.py",), FileRole.IMPLEMENTATION: ("templates/",)}
    assert get_file_role("api/user_pb2.py", paths) is FileRole.GENERATED
    assert get_file_role("templates/page.html", paths) is FileRole.IMPLEMENTATION


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src/*.py", "src/deep/a.py", True),
        ("src/**/*.py", "src/a.py", True),
        ("./src/", "src/a.py", True),
        ("src\\a.py", "src/a.py", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("src/{cart,tax}.ts", "src/tax.ts", True),
        ("src", "src2/a.py", False),
        ("src/a.py", "src/a.pyi", False),
    ],
)
def test_globs(pattern, path, expected):
    assert matches_globs(path, (pattern,)) is expected


@pytest.mark.parametrize(
    "path",
    [
        "D:\\my repo\\src\\café.py",
        "d:/my repo/src/café.py",
        "/d/my repo/src/café.py",
        "\\\\?\\D:\\my repo\\src\\café.py",
    ],
)
def test_windows_path_forms_normalize_to_one_path(path):
    assert to_native_path(path, windows=True) == "D:/my repo/src/café.py"
