"""Semantic recall with the default model."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
lazy from model2vec import StaticModel

from mokata.memory.vectors import ReembedMemory, get_semantic_status
from support.model import use_default_model

pytestmark = pytest.mark.model


@pytest.fixture
def model_directory(monkeypatch):
    return use_default_model(monkeypatch)


@pytest.fixture
def driver(driver, model_directory):
    driver.remember("pictures", "photos go to a bucket")
    driver.remember("releases", "tuesday morning")
    assert driver.search_subjects("images") == []
    driver.configure(settings={"memory": {"embedder": "model2vec"}})
    return driver


def test_a_semantic_match_is_found_and_reports_its_reason(driver):
    [hit] = driver.store.recall_relevant("images")
    assert (hit.subject, hit.words) == ("pictures", ())
    assert "near in meaning" in hit.why

    driver.remember("vehicles", "cars and trucks")
    assert driver.search_subjects("automobile") == ["vehicles"]
    assert driver.search_subjects("lawyer") == []


def test_a_different_model_with_the_same_name_is_detected(driver, model_directory, tmp_path):
    shutil.copytree(model_directory, copy := tmp_path / "model")
    driver.search_subjects("images")
    model = StaticModel.from_pretrained(model_directory)
    StaticModel(-model.embedding, model.tokenizer).save_pretrained(copy)
    driver.configure(settings={"memory": {"embedder": f"model2vec:{copy}"}})

    assert driver.search_subjects("images") == []
    with driver.open_memory() as memory:
        assert "another embedder's" in get_semantic_status(memory)[0]
    driver.submit(ReembedMemory())
    assert driver.search_subjects("images") == ["pictures"]


def test_the_prompt_hook_loads_no_model(driver):
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    result = driver.shop.run_hook(
        "UserPromptSubmit", prompt="where do photos go?", env=env
    ).assert_ok()

    assert "bucket" in result.out and "mokata.memory.recall" in result.err
    assert "model2vec" not in result.err and "numpy" not in result.err


def test_reembed_downloads_the_model_with_very_large_timeouts(driver, tmp_path):
    env = {
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_ETAG_TIMEOUT": "1500000000",
        "HF_HUB_DOWNLOAD_TIMEOUT": "1500000000",
    }
    driver.shop.run_cli("memory", "reembed", "--yes", env=env).assert_ok()

    assert list(tmp_path.glob("hub/*potion-base-8M/snapshots/*/model.safetensors"))
    assert driver.search_subjects("images") == ["pictures"]


class FailingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.server.response)

    def log_message(self, *args):
        pass


@pytest.mark.parametrize(
    "response",
    [b"", b"HTTP/1.0 403 Forbidden\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\n<html>Sign in</html>"],
    ids=["disconnect", "forbidden", "captive portal"],
)
def test_a_failed_download_names_the_model_and_the_fix(driver, tmp_path, response):
    with ThreadingHTTPServer(("127.0.0.1", 0), FailingHub) as hub:
        hub.response = response
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        }
        result = driver.shop.run_cli("memory", "reembed", "--yes", env=env)
        hub.shutdown()

    assert result.code == 1
    assert "minishlab/potion-base-8M could not be downloaded" in result.err
    assert "Try again" in result.err


@pytest.mark.parametrize("file_name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_corrupt_model_file_is_reported(driver, model_directory, tmp_path, file_name):
    shutil.copytree(model_directory, copy := tmp_path / "model")
    (copy / file_name).write_text("{")
    driver.configure(settings={"memory": {"embedder": f"model2vec:{copy}"}})

    assert driver.search_subjects("photos") == ["pictures"]
    with driver.open_memory() as memory:
        assert "cannot be loaded" in get_semantic_status(memory)[0]
