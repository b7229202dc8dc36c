"""Without tblib, Django's parallel runner crashes at the first failure, so it runs serially."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any


def patch_module(module: Any) -> None:
    """Disable fail-fast and the debugger in `django.test.runner`."""
    original = module.DiscoverRunner.__init__

    def initialize_runner(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        self.failfast = self.pdb = False
        if self.parallel > 1 and not find_spec("tblib"):
            self.parallel = 1

    module.DiscoverRunner.__init__ = initialize_runner
