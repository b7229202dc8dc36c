"""Find the JUnit files that a run wrote. A file that predates the run is never read."""

import os
import re

from mokata.storage.files import get_file_stamp
from mokata.testing.runner.sources import iter_source_entries

ReportStamps = dict[str, str]

_XML_PATH_PATTERN = re.compile(r"""'([^']+\.xml)'|"([^"]+\.xml)"|([^\s'"=:<>]+\.xml)\b""")
# A build copies the tests' own data here, and some of that may look like a report.
_COPIED_RESOURCE_PATTERN = re.compile(
    r"[/\\](?:target[/\\](?:test-)?classes|build[/\\]resources)[/\\]"
)


def snapshot_xml_files(root: str, cwd: str, command: str) -> ReportStamps:
    """Return the stamps of the XML files under `root`, and of any that `command` names."""
    named_paths = (
        os.path.join(cwd, "".join(groups)) for groups in _XML_PATH_PATTERN.findall(command)
    )
    paths = (
        *(entry.path for entry in iter_source_entries(root, (".xml",))),
        *map(os.path.realpath, named_paths),
    )
    return {path: get_file_stamp(path) for path in paths if os.path.exists(path)}


def list_written_reports(before: ReportStamps, after: ReportStamps) -> list[str]:
    """Return the XML files that were created or modified between two snapshots."""
    changed = (path for path in after if before.get(path) != after[path])
    return sorted(path for path in changed if not _COPIED_RESOURCE_PATTERN.search(path))
