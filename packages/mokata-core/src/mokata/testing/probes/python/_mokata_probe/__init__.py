"""Observe pytest or unittest from inside the project's own Python.

This package runs on Python 3.8 and later with the standard library alone. It reports facts, and
`mokata.testing.runner` classifies them. Wrappers such as tox load it too, so it does nothing, and
imports nothing, until a test runner is imported.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

PROBE_DIRECTORY = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PROBES_BY_MODULE = {
    "_pytest.config": "pytest_probe",
    "django.test.runner": "django_probe",
    "subprocess": "subprocess_probe",
    "unittest.main": "unittest_probe",
}


class ProbeLoader(SourceFileLoader):
    """Hides the probe's file paths, so that coverage.py does not measure it as project code."""

    def exec_module(self, module: ModuleType) -> None:
        module.__file__ = get_virtual_path(self.path)
        super().exec_module(module)


def get_virtual_path(path: str) -> str:
    """Return the `<mokata>` path that replaces `path` in `__file__`."""
    return os.path.join("<mokata>", os.path.basename(path))


def install() -> None:
    """Install the import hooks that the MOKATA_REPLAY and MOKATA_PROBE variables request."""
    sys.path_importer_cache[__path__[0]] = FileFinder(__path__[0], (ProbeLoader, [".py"]))
    sys.modules[__name__].__file__ = get_virtual_path(__file__)
    if "MOKATA_REPLAY" in os.environ:
        from . import redirect

        redirect.install()
    if "MOKATA_PROBE" in os.environ:
        sys.meta_path.insert(0, RunnerFinder())
        sys.excepthook = report_crash


def report_crash(error_type: type[BaseException], error: BaseException, traceback: Any) -> None:
    """Report a test file that is run as a script and fails to load before any runner starts."""
    sys.__excepthook__(error_type, error, traceback)
    # Python 3.15 has already deleted `__main__.__file__` at this point.
    script = getattr(sys.modules["__main__"], "__file__", sys.argv[0])
    if os.path.isfile(script) and "MOKATA_PROBE" in os.environ:
        from .session import ProbeSession as Session

        with Session() as session:
            session.emit_event(event="loading")
            session.report_load_failure(os.path.abspath(script), error, is_script=True)


class RunnerFinder:
    """Patches a runner's module as soon as it has been imported."""

    def __init__(self) -> None:
        self.pending_probes = dict(PROBES_BY_MODULE)
        self.is_logging_reads = False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """Wrap the loader of a module in `PROBES_BY_MODULE`, so that it is patched after import."""
        probe = self.pending_probes.pop(name, None)
        if probe is None:
            return None
        from importlib import import_module, util

        spec = util.find_spec(name)
        if spec is None:
            return None
        loader: Any = spec.loader

        def exec_module(module: ModuleType) -> None:
            del loader.exec_module
            loader.exec_module(module)
            if "MOKATA_PROBE" in os.environ:
                import_module(f"{__name__}.{probe}").patch_module(module)
                if name != "subprocess" and not self.is_logging_reads:
                    self.is_logging_reads = True
                    import_module(f"{__name__}.file_reads").install()

        loader.exec_module = exec_module
        return spec
