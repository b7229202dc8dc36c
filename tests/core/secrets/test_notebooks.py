import json

from mokata.secrets.scanner import scan_added_text
from support.secret_corpus import generate_credentials


def build_notebook(source):
    cell = {"cell_type": "code", "source": source.splitlines(keepends=True)}
    return json.dumps({"cells": [cell]}, indent=1)


def test_a_secret_that_is_found_in_a_script_is_found_in_a_notebook():
    scripts = [case.text for case in generate_credentials() if case.path.endswith(".py")]
    detected = [text for text in scripts if scan_added_text("", text, "app.py")]
    assert len(detected) > 50
    assert [
        text for text in detected if not scan_added_text("", build_notebook(text), "app.ipynb")
    ] == []
