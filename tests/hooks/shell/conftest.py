import shutil

import pytest

from support import require_dependency
from support.shell_repo import make_repo


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Shared by all tests. Only a copy of it may be changed."""
    require_dependency(shutil.which("bash"), "bash")
    return make_repo(tmp_path_factory.mktemp("shell").resolve() / "template")


@pytest.fixture
def project(template, tmp_path):
    """A copy that also has mokata's state, wiring and installed code."""
    root = tmp_path.resolve() / "project"
    shutil.copytree(template, root)
    for name, text in {
        ".mokata/manifest.json": "{}\n",
        ".mokata/.gitignore": "temp_local/\n",
        ".mokata/temp_local/evidence.json": "[]\n",
        ".mokata/temp_local/held.lock": "",
        ".claude/settings.json": '{"hooks": {}}\n',
        ".venv/.gitignore": "*\n",
        ".venv/bin/mokata-hook": "#!/bin/sh\n",
        ".venv/lib/site-packages/mokata/__pycache__/gates.pyc": "",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / ".venv/bin/mokata-hook").chmod(0o755)
    return root
