"""Implementation is recognized by its content and use when its path suggests another role."""

import pytest

from mokata.gates.classification import mark_code
from mokata.gates.decision import FileChange
from mokata.gates.imports import imports_file
from mokata.project import Project
from support.shop import FILES, Shop

FUNCTION = "def apply():\n    return 1\n"
TEST = "def test_apply():\n    assert True\n"
CODE = {
    "tools/deploy": "#!/bin/sh\n",
    "shop/setup.py": FUNCTION,
    "shop/openapi_spec.py": FUNCTION,
    "shop/ab_test.py": FUNCTION,
    "shop/test/client.py": FUNCTION,
    "src/lib/next.config.js": "export const rate = 1\n",
    "tmp/tracked.py": FUNCTION,
    "testing/rates.py": FUNCTION,
    "testing/tool.py": FUNCTION,
}
NOT_CODE = {
    "VERSION": "1.0\n",
    "gradlew": "#!/bin/sh\n",
    ".husky/pre-commit": "#!/bin/sh\n",
    "backend/setup.py": "from setuptools import setup\n",
    "shop/cart_spec.py": TEST,
    "shop/test_helpers.py": FUNCTION,
    "shop/test/fakes.py": FUNCTION,
    "src/web/package.json": "{}",
    "src/web/vite.config.ts": "export default {}\n",
    "src/__tests__/fixtures/vite.config.js": "export default {}\n",
    "testing/util.py": FUNCTION,
    "testing/resources/hook.py": FUNCTION,
}
IMPORTERS = {
    "shop/api.py": (
        "import testing.rates\nfrom shop import ab_test\nfrom .test.client import apply\n"
        "from tmp import imported\n"
    ),
    "tests/test_api.py": "from testing.util import apply\nfrom shop import test_helpers\n",
}


def test_content_and_use_decide_ambiguous_paths(tmp_path):
    shop = Shop(tmp_path, FILES | CODE | NOT_CODE | IMPORTERS)
    untracked = ("tmp/imported.py", "tmp/cart.py", "testing/new_helper.py")
    for path in untracked:
        shop.write(path, FUNCTION)
    changes = [
        FileChange(path, None, None, is_known=False) for path in (*CODE, *NOT_CODE, *untracked)
    ]
    marked = mark_code(Project(str(shop.root)), changes)
    assert {change.path for change in marked if change.is_code} == {*CODE, "tmp/imported.py"}


@pytest.mark.parametrize(
    ("importer", "text", "path", "expected"),
    [
        ("shop/cart.py", "from shop.lib.rates import RATE", "shop/lib/rates.py", True),
        ("shop/cart.py", "from .lib import (\n    tax,\n    rates,\n)", "shop/lib/rates.py", True),
        ("shop/cart.py", "from . import tax, rates", "shop/rates.py", True),
        ("shop/cart.py", "from .lib import RATE", "shop/lib/__init__.py", True),
        ("shop/api/cart.py", "from ..rates import RATE", "shop/rates.py", True),
        ("shop/cart.py", "import_module('shop.lib.rates')", "shop/lib/rates.py", True),
        ("shop/cart.py", "sys.path.append('tmp')\nimport rates", "tmp/rates.py", True),
        ("src/cart.ts", "import {\n  rate,\n} from './lib/rates.js'", "src/lib/rates.ts", True),
        ("src/cart.js", "const lib = require('./lib')", "src/lib/index.js", True),
        ("cart.go", 'import (\n\t"example.com/shop/lib"\n)', "lib/rates.go", True),
        ("src/lib.rs", "pub mod rates;", "src/rates.rs", True),
        ("src/Cart.java", "import shop.lib.Rates;", "src/shop/lib/Rates.java", True),
        ("shop/cart.py", "from shop import rates", "tmp/rates.py", False),
        ("shop/cart.py", "import rates", "tmp/rates.py", False),
        ("shop/cart.py", "from decimal import rates", "shop/rates.py", False),
        ("shop/cart.py", "# see lib/rates for details", "shop/lib/rates.py", False),
        ("src/cart.js", "import rates from './lib/rates'", "src/lib/rates.py", False),
    ],
)
def test_imports_file(importer, text, path, expected):
    assert imports_file(importer, text, path) is expected
