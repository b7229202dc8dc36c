"""`mokata watch` and `mokata govern`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated
lazy import webbrowser

import typer

from mokata.dashboards import (
    DASHBOARD_DISABLED_MESSAGE,
    DashboardPage,
    create_govern_page,
    create_watch_page,
    is_dashboard_enabled,
    write_page_snapshot,
    write_watch_snapshot,
)
from mokata.text import join_lines
from mokata_cli.console import (
    JsonOption,
    PathOption,
    RunOption,
    open_project,
    print_result,
    print_stderr,
    print_text,
)
lazy from mokata.dashboards import LivePageWriter

OnceOption = Annotated[bool, typer.Option("--once", help="Write one snapshot, and end.")]
OpenOption = Annotated[bool, typer.Option("--open", help="Open the page in your browser.")]


def watch_run(
    once: OnceOption = False,
    open_browser: OpenOption = False,
    run: RunOption = "",
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Keep a local page up to date with a run, its proof, and what waits for you."""
    project, caller = open_project(path)
    if once or as_json or not is_dashboard_enabled(project):
        _report_snapshot(
            write_watch_snapshot(project, caller, run), open_browser=open_browser, as_json=as_json
        )
    else:
        _update_until_interrupted(
            create_watch_page(project, caller, run), open_browser=open_browser
        )


def write_govern_page(
    open_browser: OpenOption = False,
    live: Annotated[bool, typer.Option("--live", help="Keep the page up to date.")] = False,
    once: OnceOption = False,
    path: PathOption = ".",
    as_json: JsonOption = False,
) -> None:
    """Write a local page of the rules, memory, and what changed since the last session."""
    page = create_govern_page(open_project(path)[0])
    if live and not (once or as_json):
        if is_dashboard_enabled(page.project):
            _update_until_interrupted(page, open_browser=open_browser)
            return
        print_stderr(f"This is a snapshot, not a live page. {DASHBOARD_DISABLED_MESSAGE}")
    _report_snapshot(write_page_snapshot(page), open_browser=open_browser, as_json=as_json)


def _report_snapshot(result: dict[str, object], *, open_browser: bool, as_json: bool) -> None:
    if result["path"] is None:
        print_result(result, DASHBOARD_DISABLED_MESSAGE, as_json=as_json)
        return
    lines = (f"Wrote {result['path']}", result.get("nudge"))
    print_result(result, join_lines(str(line) for line in lines if line), as_json=as_json)
    if open_browser:
        _open_in_browser(str(result["path"]))


def _update_until_interrupted(page: DashboardPage, *, open_browser: bool) -> None:
    # SIGTERM unwinds like Ctrl-C, so that the writer marks the page as stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LivePageWriter(page) as writer:
        print_text(f"Wrote {page.path}")
        print_stderr("It is kept up to date until you press Ctrl-C.")
        if open_browser:
            _open_in_browser(page.path)
        writer.run_refresh_loop()
        print_stderr("Stopped: the dashboard was turned off, or the project was reset.")


def _open_in_browser(path: str) -> None:
    if not webbrowser.open(Path(path).as_uri()):
        print_stderr("No browser could be started. Open the file in one yourself.")
