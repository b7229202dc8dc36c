"""`release-check`: every version field of a checkout is the intended tag."""

import os
import shlex
from pathlib import Path

import mokata
from mokata.admin.release.verdict import ReleaseVerdict
from mokata.admin.release.versions import list_version_fields, parse_version_tag
from mokata.installation import PACKAGE_PATH
from mokata.project import Project
from mokata.storage.files import read_text
from mokata.text import format_count

_EXIT_MISMATCH, _EXIT_WRONG_COPY, _EXIT_NO_LOCATION = 1, 3, 4
_VERSIONS_MODULE_PATH = "admin/release/versions.py"


def check_release_versions(tag: str, directory: str) -> ReleaseVerdict:
    """Check that every version field of the checkout at `directory` equals `tag`."""
    version = parse_version_tag(tag or mokata.__version__)
    root = Path(Project.from_root(directory).root)
    source = shlex.quote(str((root / PACKAGE_PATH).parent))
    rerun = f"python -m mokata release-check {version} --root {shlex.quote(str(root))}"
    remedy = f"Let the checkout's own code answer: PYTHONPATH={source} {rerun}"
    if not (location := getattr(mokata, "__file__", None)):
        summary = "REFUSED: this mokata has no location, so it may be any copy."
        return ReleaseVerdict(_EXIT_NO_LOCATION, summary, fix=remedy)
    package, fields = Path(os.path.realpath(location)).parent, list_version_fields(root)
    heading = (
        f"answered by mokata {mokata.__version__} from {package} — "
        f"{format_count(len(fields), 'guarded field')}; checking {root}"
    )
    if not _is_checkout_package(package, root):
        summary = "REFUSED: this mokata is not the checkout's, and may not know all of its fields."
        return ReleaseVerdict(_EXIT_WRONG_COPY, summary, fix=remedy, heading=heading)
    mismatches = tuple(
        f"{field.path}: {field.name} is {field.value or 'missing'}"
        for field in fields
        if field.value != version
    )
    if mismatches:
        summary = f"FAIL: {len(mismatches)} of {len(fields)} fields do not say {version}."
        fix = f"python dev.py set_version {version}"
        return ReleaseVerdict(_EXIT_MISMATCH, summary, mismatches, fix, heading)
    return ReleaseVerdict(0, f"PASS: every field says {version}.", heading=heading)


def _is_checkout_package(package: Path, root: Path) -> bool:
    """An environment inside the checkout can hold an old copy too."""
    running_source, checkout_source = (
        read_text(str(base / _VERSIONS_MODULE_PATH)) for base in (package, root / PACKAGE_PATH)
    )
    return package.is_relative_to(root) and running_source == checkout_source
