"""Stored operations are found by a stable id, wherever their classes move."""

import importlib
import pkgutil

import pytest

import mokata
from mokata.errors import RefusedError
from mokata.govern import migrations
from mokata.govern.change import Request
from mokata.govern.registry import OPERATION_CLASS_PATHS, deserialize_operation
from mokata.memory.change_plan import MemoryRequest
from mokata.team.uploads import Upload


def iter_subclasses(base_class):
    for subclass in base_class.__subclasses__():
        yield subclass
        yield from iter_subclasses(subclass)


def test_the_registry_lists_every_request_and_upload_once():
    for module in pkgutil.walk_packages(mokata.__path__, "mokata."):
        if ".probes" not in module.name and not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    classes = {*iter_subclasses(Request), Upload, *iter_subclasses(Upload)} - {MemoryRequest}
    class_paths = [f"{subclass.__module__}:{subclass.__name__}" for subclass in classes]

    assert sorted(OPERATION_CLASS_PATHS.values()) == sorted(
        path for path in class_paths if path.startswith("mokata.")
    )


def test_every_released_class_path_migrates_to_a_registered_id():
    assert set(migrations._OPERATION_IDS_BY_V1_PATH.values()) <= OPERATION_CLASS_PATHS.keys()


@pytest.mark.parametrize("operation_id", ["os:system", "team_init_upload", ""])
def test_only_a_registered_class_of_the_requested_type_is_built(operation_id):
    with pytest.raises(RefusedError, match="does not know the operation"):
        deserialize_operation(Request, operation_id, {})
