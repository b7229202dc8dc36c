"""Keeping a page up to date.

A page opened from disk cannot fetch, and a reload would lose the scroll position. It can load a
script, though. So a live writer keeps two beside the page: a heartbeat (`pulse`), with the time and
the current version, and that version's content. `assets/page.js` reads them.
"""

import json
import os
import time
from contextlib import suppress

from mokata.dashboards.change_detection import compute_change_token
from mokata.dashboards.components import PageView
from mokata.dashboards.document import POLL_INTERVAL_SECONDS, format_page_title
from mokata.dashboards.markup import build_element, join_html, render_html, render_inline_code
from mokata.dashboards.page_writer import DashboardPage, is_dashboard_enabled
from mokata.errors import MokataError
from mokata.storage import lock
from mokata.storage.files import get_file_stamp, write_atomic


class LivePageWriter:
    """The only writer of a live page, as a context manager. On exit it writes a snapshot."""

    def __init__(self, page: DashboardPage) -> None:
        self.page = page
        self._version = self._page_stamp = ""

    def __enter__(self) -> LivePageWriter:
        project = self.page.project
        self._change_token: object = compute_change_token(project)
        self._last_valid_view = self._view = self.page.build_view()
        project.create_local_directory()
        try:
            self._lock = lock.acquire_lock(
                project.get_local_path(f"{self.page.name}.lock"), timeout_seconds=0
            )
        except MokataError:
            cause = f"Another `mokata {self.page.name}` is keeping {self.page.path} up to date."
            raise MokataError(cause, "Open that file, or stop the other one first.") from None
        self._publish_view(self._view)
        self._write_heartbeat(self._version)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._has_output_directory():
                self.page.write_view(self._view)
                self._write_heartbeat("")
        finally:
            os.close(self._lock)

    def run_refresh_loop(self) -> None:
        """Refresh until interrupted, the dashboard is disabled, or the project is reset."""
        time.sleep(POLL_INTERVAL_SECONDS)
        while self.refresh_page():
            time.sleep(POLL_INTERVAL_SECONDS)

    def refresh_page(self) -> bool:
        """Check for changes once, and return whether to continue."""
        if not self._has_output_directory():
            return False
        try:
            if not is_dashboard_enabled(self.page.project):
                return False
            # Computed before the view is built, so a concurrent change shows next time.
            if (token := compute_change_token(self.page.project)) != self._change_token:
                self._last_valid_view, self._change_token = self.page.build_view(), token
            view = self._last_valid_view
        except (MokataError, OSError) as error:
            view = _add_error_banner(self._last_valid_view, error)
        with suppress(PermissionError):  # Windows replaces no file while a browser reads it
            # A snapshot may have overwritten the page.
            if (
                _has_view_changed(view, self._view)
                or get_file_stamp(self.page.path) != self._page_stamp
            ):
                self._publish_view(view)
            self._write_heartbeat(self._version)
        return True

    def _has_output_directory(self) -> bool:
        """Writing after `mokata reset` would recreate the state directory."""
        return os.path.isdir(os.path.dirname(self.page.path))

    def _publish_view(self, view: PageView) -> None:
        self._view, self._version, self._page_stamp = view, str(time.time_ns()), "not yet"
        title = render_html(format_page_title(self.page.name, view))
        self._write_script("content", version=self._version, title=title, html=view.body.source)
        self.page.write_view(view, self._version)
        self._page_stamp = get_file_stamp(self.page.path)

    def _write_heartbeat(self, version: str) -> None:
        """An empty `version` marks the final heartbeat."""
        self._write_script("pulse", version=version, at=time.time())

    def _write_script(self, kind: str, **fields: object) -> None:
        path = self.page.project.get_local_path(f"{self.page.name}.{kind}.js")
        write_atomic(path, f"mokata.{kind}({json.dumps(fields)});\n", sync=False)


def _has_view_changed(new: PageView, old: PageView) -> bool:
    return (new.title, new.body.source) != (old.title, old.body.source)


def _add_error_banner(view: PageView, error: Exception) -> PageView:
    """Return `view` under a warning. Files are often briefly invalid, as during a merge."""
    warning = build_element(
        "p", render_inline_code(f"What follows is out of date. {error}"), id="fault", role="alert"
    )
    return view.replace(title=f"Out of date: {view.title}", body=join_html(warning, view.body))
