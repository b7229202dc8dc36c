"""The regression guard: which saved specs and decisions a change touches."""

lazy from mokata.verification.regression.check import SpecCheck, run_spec_check
lazy from mokata.verification.regression.report import SpecCheckVerdict

__all__ = ["SpecCheck", "SpecCheckVerdict", "run_spec_check"]
