"""Writing a page."""

import os
from collections.abc import Callable

from mokata.config.manifest import Manifest
from mokata.config.settings import ProgressDisplay
from mokata.dashboards.components import PageView
from mokata.dashboards.document import render_html_document
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.storage.files import write_atomic
lazy from mokata.dashboards.govern_model import load_govern_state
lazy from mokata.dashboards.govern_page import build_govern_view
lazy from mokata.dashboards.watch_model import load_watch_state
lazy from mokata.dashboards.watch_page import build_watch_view

DASHBOARD_DISABLED_MESSAGE = (
    "The dashboard is off, as `settings.ux.progress` is `terminal`. "
    "Turn it on with `mokata config set settings.ux.progress both`."
)


class DashboardPage(Record):
    project: Project
    name: str
    build_view: Callable[[], PageView]

    @property
    def path(self) -> str:
        return self.project.get_local_path(f"{self.name}.html")

    def write_view(self, view: PageView, version: str = "") -> None:
        """Write `view` to the page's file. With a `version` the page is live."""
        self.project.create_local_directory()
        text = render_html_document(
            self.name, os.path.basename(self.project.root), view, version=version
        )
        write_atomic(self.path, text, sync=False)


def create_watch_page(project: Project, caller: Caller, run_name: str = "") -> DashboardPage:
    """Return the `watch` page for the selected run."""
    return DashboardPage(
        project, "watch", lambda: build_watch_view(load_watch_state(project, caller, run_name))
    )


def create_govern_page(project: Project) -> DashboardPage:
    """Return the project's `govern` page."""
    return DashboardPage(project, "govern", lambda: build_govern_view(load_govern_state(project)))


def is_dashboard_enabled(project: Project) -> bool:
    """Return whether `settings.ux.progress` enables the dashboard."""
    return Manifest.read(project).get_setting("ux.progress") is not ProgressDisplay.TERMINAL


def write_page_snapshot(page: DashboardPage) -> dict[str, object]:
    """Write `page` once, and return its path and summary."""
    view = page.build_view()
    page.write_view(view)
    return {"path": page.path, **view.summary}


def write_watch_snapshot(project: Project, caller: Caller, run_name: str = "") -> dict[str, object]:
    """Write the `watch` page once if the dashboard is enabled, and return its summary."""
    if not is_dashboard_enabled(project):
        return {"enabled": False, "path": None, "next_step": DASHBOARD_DISABLED_MESSAGE}
    return {"enabled": True, **write_page_snapshot(create_watch_page(project, caller, run_name))}
