import os
from pathlib import Path

from mokata.harness.plugin import render_plugin_files

REPOSITORY = Path(__file__).parents[3]


def test_plugin_in_the_repository_is_what_its_sources_render():
    files = [
        path for name in (".claude-plugin", "plugin") for path in (REPOSITORY / name).rglob("*")
    ]
    committed = {
        path.relative_to(REPOSITORY).as_posix(): path.read_text("utf-8")
        for path in files
        if path.is_file()
    }

    assert committed == render_plugin_files(), "Run: python -m mokata.harness.plugin ."
    assert os.access(REPOSITORY / "plugin/launch.sh", os.X_OK)
