"""The HTML document around a view. It embeds its style and script and may load no others."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from mokata.clock import get_timestamp
from mokata.dashboards.components import PageView, render_time
from mokata.dashboards.markup import Html, build_element, render_html

POLL_INTERVAL_SECONDS = 2
"""How often a live writer checks the project for changes."""


def render_html_document(name: str, project_name: str, view: PageView, *, version: str = "") -> str:
    """Render the page. With a `version` it is live, and its script polls the writer's files."""
    style, script = _read_asset("page.css"), _read_asset("page.js")
    # A live page's script loads its writer's two files. Nothing else can, whatever the text says.
    strict_dynamic = " 'strict-dynamic'" if version else ""
    policy = (
        f"default-src 'none'; style-src {_compute_csp_hash(style)}; "
        f"script-src {_compute_csp_hash(script)}{strict_dynamic}; "
        "base-uri 'none'; form-action 'none'"
    )
    refresh = build_element("meta", http_equiv="refresh", content=str(POLL_INTERVAL_SECONDS))
    head = build_element(
        "head",
        build_element("meta", charset="utf-8"),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        build_element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        version and build_element("noscript", refresh),
        build_element("title", format_page_title(name, view)),
        build_element("style", Html(style)),
    )
    bar = build_element(
        "header.bar",
        build_element(
            "p", build_element("b", f"mokata {name}"), " ", build_element("span.note", project_name)
        ),
        build_element(
            "p", "Live" if version else ("Snapshot, ", render_time(get_timestamp())), id="state"
        ),
        version and build_element("button", "Pause", type="button", id="pause"),
    )
    stopped_alert = version and build_element(
        "p",
        "The writer has stopped, so this page may be out of date. Start it again with ",
        build_element("code", "mokata watch" if name == "watch" else f"mokata {name} --live"),
        ".",
        id="stopped",
        role="alert",
        hidden=True,
    )
    body = build_element(
        "body",
        bar,
        stopped_alert,
        build_element("main", view.body),
        build_element(
            "footer", "This page only reads. Every change goes through a command and its gate."
        ),
        build_element("p.unseen", id="news", role="status"),
        build_element("script", Html(script)),
        data_page=name,
        data_version=version,
    )
    return "<!doctype html>\n" + render_html(build_element("html", head, body, lang="en"))


def format_page_title(name: str, view: PageView) -> str:
    """Return the browser title for `view` on the page `name`."""
    return f"{view.title} · mokata {name}"


@cache
def _read_asset(name: str) -> str:
    return Path(__file__).with_name("assets").joinpath(name).read_text(encoding="utf-8")


def _compute_csp_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
