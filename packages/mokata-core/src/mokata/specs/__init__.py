"""Specs: criteria, the tests that prove them, and the scope of the work."""

lazy from mokata.specs.model import Criterion, Spec
lazy from mokata.specs.render import render_spec
lazy from mokata.specs.validation import parse_spec, read_spec_text

__all__ = ["Criterion", "Spec", "parse_spec", "read_spec_text", "render_spec"]
