"""Add the reporting plugin to the outermost pytest of a run."""

from __future__ import annotations

from .session import ProbeSession, is_run_unclaimed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch_module(module: Any) -> None:
    """Make `_pytest.config.get_config` register the plugin."""
    original = module.get_config

    def get_config(*args: Any, **kwargs: Any) -> Any:
        config = original(*args, **kwargs)
        if is_run_unclaimed():
            from .pytest_plugin import PytestReporter as Reporter

            reporter = Reporter(ProbeSession())
            config.pluginmanager.register(reporter, "mokata-probe")
            config.pluginmanager.register(reporter.raw_outcomes)
            config.add_cleanup(reporter.close)
        return config

    module.get_config = get_config
