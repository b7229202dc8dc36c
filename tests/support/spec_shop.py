"""A shop whose commands run in this process, which is many times faster."""

import json

from mokata.codec import load
from mokata.specs.model import Spec
from mokata.specs.stored import Shipment, StoredSpec
from mokata.storage.documents import render_document
from support.shop import SPEC, Shop


class SpecShop(Shop):
    run_cli = Shop.run_cli_in_process

    def save_spec(self, name, stored):
        self.write(f".mokata/specs/{name}.json", render_document(stored, is_indented=True))

    def import_spec(self, path, *flags):
        return self.run_cli("spec", "import", path, "--json", *flags).assert_ok().json

    def emit_full_spec(self, spec, *flags):
        """Emit `spec` unchanged. If it has no tests, map one test to all of its criteria."""
        text = json.dumps(add_default_tests(spec))
        return self.run_cli("spec", "emit", "--file", "-", "--yes", *flags, stdin=text)

    def amend_full_spec(self, spec, *flags):
        arguments = ("spec", "amend", "--file", "-", "--reason", "it changed", "--yes", *flags)
        return self.run_cli(*arguments, stdin=json.dumps(add_default_tests(spec)))

    def list_specs(self):
        return self.run_cli("spec", "list", "--json").assert_ok().json["specs"]


def add_default_tests(spec):
    ids = [criterion["id"] for criterion in spec["criteria"]]
    return {**spec, "tests": spec.get("tests") or [{"name": "test_discount", "ac_ids": ids}]}


def build_stored_spec(proved=None, files=(), landing="merged", **changes):
    """Build the shop's default spec. It is shipped if `proved` maps its criteria to tests."""
    shipped = Shipment(landing, "2026-01-01", "person", proved, files=files) if proved else None
    return StoredSpec(load(Spec, {**SPEC, "version": 1, **changes}), shipped=shipped)
