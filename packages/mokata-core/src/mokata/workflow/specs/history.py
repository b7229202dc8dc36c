"""Finding the current and earlier versions of a spec."""

from mokata.config.manifest import Manifest
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.runs.model import Run
from mokata.runs.selection import require_run
from mokata.runs.store import list_open_runs
from mokata.sessions.caller import Caller
from mokata.specs.corpus import read_corpus
from mokata.specs.model import Spec
from mokata.workflow.specs.spec_file import get_latest_spec, read_spec_file


def find_spec_owner(project: Project, name: str) -> Run:
    """Return the open run that owns the saved spec `name`, or else an unopened run with no id."""
    path = read_corpus(project).resolve_path(name)
    unopened = Run("", "", 0, Manifest.read(project).build_policy(), spec_file=path)
    return next((run for run in list_open_runs(project) if run.spec_file == path), unopened)


def list_spec_versions(
    project: Project, caller: Caller, run_name: str = "", name: str = ""
) -> tuple[Spec, ...]:
    """Return every version of the run's spec, or of the saved spec `name`, oldest first."""
    run = find_spec_owner(project, name) if name else require_run(project, caller, run_name)
    stored = read_spec_file(project, run)
    current = (name and get_latest_spec(project, run)) or run.approved_spec
    return (*(old.spec for old in (stored.history if stored else ())), current)


def get_spec_version(
    project: Project, caller: Caller, run_name: str = "", version: int = 0, name: str = ""
) -> Spec:
    """Return the spec at `version`, or the current one if `version` is 0."""
    if not (version or name):  # the run has a copy, even if the file is gone
        return require_run(project, caller, run_name).approved_spec
    versions = list_spec_versions(project, caller, run_name, name)
    matches = [spec for spec in versions if spec.version == (version or versions[-1].version)]
    if not matches:
        raise InvalidInputError(
            f"There is no v{version}.", f"The latest is v{versions[-1].version}."
        )
    return matches[-1]
