"""Importing the specs of Spec Kit, OpenSpec and Kiro, and detecting later changes to them."""

lazy from mokata.spec_import.importer import IMPORT_NEXT_STEP, import_spec, preview_import

__all__ = ["IMPORT_NEXT_STEP", "import_spec", "preview_import"]
