import os

import pytest
from hypothesis import settings

from support.shop import Shop

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

INHERITED_ENV_PREFIXES = (
    "CLAUDE",
    "CODEX",
    "COPILOT",
    "CURSOR",
    "GEMINI",
    "OPENCODE",
    "GIT_",
    "XDG_",
)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's home, git settings or coding agent."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(
            (*INHERITED_ENV_PREFIXES, "MOKATA_SESSION", "MOKATA_ACTOR", "MOKATA_PG", "MOKATA_AUDIT")
        ):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    return home


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")
