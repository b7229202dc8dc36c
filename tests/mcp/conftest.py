import json
import random
import string
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from mokata.project import MANIFEST_PATH
from mokata_mcp.server import build_server
from support.agent import Agent
from support.shop import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path / "shop")
    for name, value in shop.env.items():
        monkeypatch.setenv(name, value)
    return shop


@pytest.fixture
def connect():
    with start_blocking_portal() as portal, ExitStack() as stack:

        def connect(directory, server=None, mode="legacy", **options):
            client = Client(server or build_server(str(directory)), mode=mode, **options)
            return Agent(
                portal, stack.enter_context(portal.wrap_async_context_manager(client)), directory
            )

        yield connect


@pytest.fixture
def agent(shop, connect):
    return connect(shop.root)


@pytest.fixture
def configure(shop):
    """Edit the manifest's settings, as a person might."""

    def configure(**settings):
        manifest = json.loads(shop.read(MANIFEST_PATH))
        manifest["settings"] |= settings
        shop.write(MANIFEST_PATH, json.dumps(manifest))

    return configure


@pytest.fixture
def token():
    return "ghp_" + "".join(random.Random(7).sample(string.ascii_letters + string.digits, 36))
