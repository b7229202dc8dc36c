import contextlib
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mokata.errors import MokataError
from mokata.project import MANIFEST_PATH, Project
from mokata_cli.main import build_app
from support.secret_corpus import make_fake_value


class Workspace:
    """A directory in which a person runs mokata, in this process."""

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(exist_ok=True)
        self.project = Project.from_root(str(root))

    def __call__(self, *args):
        with contextlib.chdir(self.root):
            arguments = [str(arg) for arg in args]
            result = CliRunner().invoke(build_app(args[0]), arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def run_json(self, *args):
        return json.loads(self(*args, "--json"))

    def expect_error(self, *args):
        """Return the message of the command's error, and assert that only the ledger changed."""
        before = self.read_files()
        with pytest.raises(MokataError) as caught:
            self(*args)
        assert self.read_files() == before
        return str(caught.value)

    def read_files(self):
        excluded = {".git", "audit", "ledger-head.json", "lock", ".gitignore"}
        paths = (p for p in self.root.rglob("*") if p.is_file() and excluded.isdisjoint(p.parts))
        return {path: path.read_bytes() for path in paths}

    def put(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    @property
    def manifest(self):
        return json.loads(self.read(MANIFEST_PATH))

    def configure(self, **settings):
        manifest = self.manifest
        manifest["settings"] |= settings
        self.put(MANIFEST_PATH, manifest)


@pytest.fixture
def workspace(shop):
    return Workspace(shop.root)


@pytest.fixture
def teammate(shop, tmp_path):
    """A teammate's clone."""
    shop.run_git("clone", "-q", ".", tmp_path / "clone")
    return Workspace(tmp_path / "clone")


@pytest.fixture
def empty_workspace(tmp_path):
    return Workspace(tmp_path / "bare")


@pytest.fixture
def token():
    return make_fake_value("ghp_<a36>")
