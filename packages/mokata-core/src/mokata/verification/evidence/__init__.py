"""Evidence: the test results that mokata itself recorded, on the head and on the base."""

lazy from mokata.verification.evidence.execution import TestRunMonitor

__all__ = ["TestRunMonitor"]
