import tomllib

import pytest

from mokata.harness.tamper_detection import has_weakened_wiring
from support.wiring import run_setup, run_unsetup, write_file

CONFIG = ".codex/config.toml"


@pytest.mark.parametrize(
    "text", ['model = "m"\n', "[features]\nx = true\n\n[other]\ny = 1\n", "features.x = true\n"]
)
def test_setup_disables_the_tty_and_unsetup_restores_the_file(root, text):
    file = write_file(root, CONFIG, text)

    run_setup(root, "codex")
    wired_text = file.read_text()
    run_unsetup(root, "codex")

    assert tomllib.loads(wired_text)["features"]["unified_exec_tty"] is False
    assert has_weakened_wiring(CONFIG, wired_text, wired_text.replace("unified_exec_tty", "z"))
    assert file.read_text() == text


@pytest.mark.parametrize("value", ["true", "false"])
def test_the_users_own_value_is_kept(root, value):
    text = f"[features]\nunified_exec_tty = {value}\n"
    file = write_file(root, CONFIG, text)

    run_setup(root, "codex")
    assert file.read_text().startswith(text)
    run_unsetup(root, "codex")
    assert file.read_text() == text
