"""`mokata docs`: where each page of the manual is. The pages are not part of the package."""

import os
import re
from urllib.parse import urlsplit

from mokata.installation import Installation
from mokata.records import Record

_GUIDE_TITLES = {
    "getting-started": "Getting started",
    "setup": "Set up a project",
    "workflow": "Work with an agent",
    "verification": "Resolve a blocked write or a failed proof",
    "project-memory": "Record decisions and rules",
    "impact-analysis": "Check the impact of a change",
    "pull-requests": "Check pull requests",
    "collaboration": "Work in a team",
    "troubleshooting": "Troubleshooting",
}
_REFERENCE_TITLES = {
    "commands": "Commands",
    "tools": "MCP tools",
    "mcp": "MCP server",
    "clients": "Coding clients",
    "skills": "Skills",
    "dashboards": "Dashboards",
    "settings": "Settings",
    "configuration": "Configuration",
    "storage": "Storage",
    "diagnostics": "Diagnostics",
    "runs": "Runs",
    "specs": "Specs",
    "lanes": "Lanes and worktrees",
    "approvals": "Approvals",
    "guard": "Gates",
    "secrets": "Secret scanner",
    "proof": "Proof",
    "runners": "Test runners",
    "ci": "CI check",
    "memory": "Memory",
    "graph": "Code graph",
    "docsync": "Documentation check",
    "sharing": "Sharing",
    "teams": "Team database",
    "glossary": "Glossary",
    "releasing": "Releasing",
}
_TOP_LEVEL_TITLES = {
    "performance": "Performance",
    "architecture": "Architecture",
    "index": "The mokata manual",
}
MANUAL_TOPICS = _GUIDE_TITLES | _REFERENCE_TITLES | _TOP_LEVEL_TITLES
_TOPIC_ALIASES = {
    "config": "configuration",
    "execution-model": "lanes",
    "graph-index": "graph",
    "pipeline": "runs",
    "team": "teams",
}


class ManualPage(Record):
    topic: str
    title: str
    location: str


def list_manual_pages(installation: Installation) -> tuple[ManualPage, ...]:
    """Return every page of the manual with its location."""
    return tuple(
        ManualPage(t, title, _locate_page(installation, t)) for t, title in MANUAL_TOPICS.items()
    )


def normalize_manual_topic(name: str) -> str:
    """Return the topic for `name`: `docs/Guard.md` and `concepts/guard` both give `guard`."""
    topic = name.lower().strip("/").rpartition("/")[2].removesuffix(".md")
    return _TOPIC_ALIASES.get(topic, topic)


def _get_page_path(topic: str) -> str:
    """Return the path of the page for `topic`, relative to the repository root."""
    if topic in _GUIDE_TITLES:
        return f"docs/guide/{topic}.md"
    if topic in _REFERENCE_TITLES:
        return f"docs/reference/{topic}.md"
    return f"docs/{topic}.md"


def _locate_page(installation: Installation, topic: str) -> str:
    """Locate the page in the source that this copy was installed from."""
    page = _get_page_path(topic)
    file = os.path.join(installation.directory, *page.split("/"))
    if installation.directory and os.path.isfile(file):
        return file
    url = urlsplit(installation.url)
    if url.hostname in ("github.com", "gitlab.com"):
        repository = re.sub(r"\.git/?$", "", url.path)
        return f"https://{url.hostname}{repository}/blob/{installation.commit}/{page}"
    # Rebuild the URL without the credentials that an install URL may contain.
    source = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    return f"{page} in {source or 'the repository of mokata'}"
