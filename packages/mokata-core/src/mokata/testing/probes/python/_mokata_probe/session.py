"""The probe session of one runner: claim the run, apply the selectors, and write events."""

from __future__ import annotations

import os
import sys

# Bound at import time, because tests may mock them.
from json import JSONEncoder, load
from os import getpid, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

PASS_BATCH_SIZE = 500
INITIAL_DIRECTORY = os.getcwd()
encode = JSONEncoder(check_circular=False).encode


def is_run_unclaimed() -> bool:
    """Return whether no runner is active in this process or in one of its ancestors."""
    return "MOKATA_PROBE" in os.environ


def list_shadowed_packages(root: str) -> list[tuple[str, str]]:
    """Pair each package imported from outside `root` with the project's package of that name."""
    pairs, stdlib_directory = [], os.path.dirname(os.__file__)
    layouts = {
        os.path.join(top, name) for top in (root, INITIAL_DIRECTORY) for name in ("src", "lib", "")
    }
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if "." in name or not isinstance(file, str) or not file.endswith(".py"):
            continue
        imported_path = os.path.dirname(file) if file.endswith("__init__.py") else file
        directory, base_name = os.path.split(imported_path)
        is_installed = directory.endswith("-packages")
        if directory == stdlib_directory or (not is_installed and file.startswith(root + os.sep)):
            continue
        for project_path in (
            os.path.join(layout, base_name) for layout in layouts if layout.startswith(root)
        ):
            marker = (
                project_path
                if base_name.endswith(".py")
                else os.path.join(project_path, "__init__.py")
            )
            if base_name in (name, f"{name}.py") and os.path.isfile(marker):
                pairs.append((os.path.realpath(imported_path), os.path.realpath(project_path)))
    return [
        (imported_path, project_path)
        for imported_path, project_path in pairs
        if imported_path != project_path
    ]


class ProbeSession:
    """While it is open, the environment is as it would be without mokata."""

    current: ProbeSession | None = None

    def __init__(self, event_extension: str = "python") -> None:
        directory = os.environ["MOKATA_PROBE"]
        with open(os.path.join(directory, "plan.json"), encoding="utf-8") as file:
            plan = load(file)
        self.directory = directory
        self._event_extension = event_extension
        self.root: str = plan["root"]
        self.selection: dict[str, list[str]] = plan["selection"]
        self._additions: list[list[str]] = plan["added"]
        self._hidden_variables: dict[str, str] = {}
        self._selection_cache: dict[str, set[str]] = {}
        self._pid = getpid()
        self._pending_passes: list[tuple[Sequence[str], str, int]] = []
        self._file = ""
        path = os.path.join(directory, f"{self._pid}-{os.urandom(4).hex()}.{event_extension}")
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        ProbeSession.current = self
        if getattr(sys.excepthook, "__module__", "") == __package__:
            sys.excepthook = sys.__excepthook__
        self.emit_event(event="start")
        self.hide_variables()

    def __enter__(self) -> ProbeSession:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        self.close(f"{type(error).__name__}: {error}" if error else "")

    def hide_variables(self) -> None:
        """Remove mokata's additions from `os.environ`."""
        for name, part, separator in self._additions:
            if part in os.environ.get(name, ""):
                self._hidden_variables.setdefault(name, os.environ[name])
                value = os.environ[name].replace(part + separator, "").replace(separator + part, "")
                if value in ("", part):
                    del os.environ[name]
                else:
                    os.environ[name] = value

    def restore_variables(self) -> None:
        """Put mokata's additions back into `os.environ`."""
        os.environ.update(self._hidden_variables)

    def close(self, stop_reason: str = "") -> None:
        """Emit the final events. `stop_reason` says why the run is incomplete, if it is."""
        redirect = sys.modules.get(f"{__package__}.redirect")
        if redirect:
            self.emit_event(event="loaded", files=redirect.list_origin_files())
        elif self._event_extension == "python":
            self.emit_event(event="namesakes", pairs=list_shadowed_packages(self.root))
        self.emit_event(event="end", stopped=stop_reason)
        os.close(self._descriptor)
        ProbeSession.current = None
        self.restore_variables()

    def emit_event(self, **event: Any) -> None:
        """Append `event` to the probe file as one JSON line."""
        self._flush_passes()
        if getpid() == self._pid:  # a test may have forked
            write(self._descriptor, (encode(event) + "\n").encode())

    def _flush_passes(self) -> None:
        if self._pending_passes:
            passed, self._pending_passes = self._pending_passes, []
            self.emit_event(event="passed", file=self._file, tests=passed)

    def record_pass(self, file: str, names: Sequence[str], case: str, line: int) -> None:
        """Passes are written in batches, which keeps a large suite's overhead small."""
        if file != self._file or len(self._pending_passes) >= PASS_BATCH_SIZE:
            self._flush_passes()
            self._file = file
        self._pending_passes.append((names, case, line))

    def report_load_failure(
        self,
        path: str,
        error: BaseException,
        container: Sequence[str] = (),
        is_script: bool = False,
    ) -> None:
        """Report that a file, a class in it, or a conftest.py or __init__.py failed to load."""
        from .failures import describe_exception as describe
        from .imports import find_load_errors as find_gaps

        failure = describe(error, self.root)
        load_errors = find_gaps(error, self.root)
        self.emit_event(
            event="unloaded",
            file=path,
            within=container,
            fault=failure,
            gaps=load_errors,
            script=is_script,
        )

    def can_contain_selected(self, path: str) -> bool:
        """Return whether the file or directory `path` may contain a selected test."""
        if not self.selection or self._get_selected_names(path):
            return True
        directory = os.path.realpath(path) + os.sep
        return any(selected.startswith(directory) for selected in self.selection)

    def is_selected(self, file: str, names: Sequence[str], case: str = "") -> bool:
        """Return whether a selector matches the test, its case, or one of its containers."""
        selected_names = self._get_selected_names(file)
        prefixes = {"::".join(names[:count]) for count in range(len(names) + 1)}
        return bool(selected_names & prefixes) or f"{'::'.join(names)}[{case}]" in selected_names

    def _get_selected_names(self, path: str) -> set[str]:
        if path not in self._selection_cache:
            real = os.path.realpath(path)
            self._selection_cache[path] = {
                names
                for selected, all_names in self.selection.items()
                if (real + os.sep).startswith(selected + os.sep)
                for names in all_names
            }
        return self._selection_cache[path]
