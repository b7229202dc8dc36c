"""The `watch` and `govern` pages: what each shows, its markup, and keeping it up to date."""

lazy from mokata.dashboards.live import LivePageWriter
lazy from mokata.dashboards.page_writer import (
    DASHBOARD_DISABLED_MESSAGE,
    DashboardPage,
    create_govern_page,
    create_watch_page,
    is_dashboard_enabled,
    write_page_snapshot,
    write_watch_snapshot,
)

__all__ = [
    "DASHBOARD_DISABLED_MESSAGE",
    "DashboardPage",
    "LivePageWriter",
    "create_govern_page",
    "create_watch_page",
    "is_dashboard_enabled",
    "write_page_snapshot",
    "write_watch_snapshot",
]
