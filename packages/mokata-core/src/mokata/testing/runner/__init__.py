"""The test runner interface, and the types and utilities that all runners share."""

lazy from mokata.testing.runner.job import SET_TEST_COMMAND_HINT
lazy from mokata.testing.runner.process import kill_process_tree
lazy from mokata.testing.runner.results import Outcome

__all__ = ["SET_TEST_COMMAND_HINT", "Outcome", "kill_process_tree"]
