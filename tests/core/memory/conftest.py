import json

import pytest

from mokata.config import Surface
from mokata.govern import write_gate
from mokata.memory import MemoryItem, MemoryStore
from mokata.memory.local import LocalMemory
from mokata.project import MANIFEST_PATH, Project
from mokata.sessions.caller import Caller, Interface
from support.shop import Shop


class MemoryDriver:
    """A project's memory, driven in process by a person who approves everything."""

    def __init__(self, shop):
        self.shop, self.project = shop, Project.from_root(str(shop.root))
        self.store = MemoryStore.from_surface(Surface.load(shop.root))

    def remember(self, subject, value, *args, **fields):
        result = self.store.remember(
            MemoryItem.create(subject, value, *args, **fields), assume_yes=True
        )
        assert result.committed, result
        return result.item

    def submit(self, request, actor="ana"):
        caller = Caller(Interface.CLI, actor=actor)
        return write_gate.submit_request(self.project, caller, request, assume_yes=True)

    def recall_values(self, subject):
        return [item.value for item in self.store.recall(subject)]

    def search_subjects(self, query, limit=5):
        return [hit.subject for hit in self.store.recall_relevant(query, limit)]

    def open_memory(self):
        return LocalMemory(self.project)

    def configure(self, **sections):
        manifest = json.loads(self.shop.read(MANIFEST_PATH))
        for section, values in sections.items():
            manifest[section] |= values
        self.shop.write(MANIFEST_PATH, json.dumps(manifest))
        self.store.close()
        self.store = MemoryStore(self.project)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


@pytest.fixture
def driver(shop):
    driver = MemoryDriver(shop)
    yield driver
    driver.store.close()


@pytest.fixture
def other_driver(tmp_path):
    driver = MemoryDriver(Shop(tmp_path / "other"))
    yield driver
    driver.store.close()
