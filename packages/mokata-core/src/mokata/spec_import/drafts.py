"""The local drafts: what was imported, and is not yet part of a spec."""

from mokata.digests import hash_json
from mokata.project import Project
from mokata.spec_import.model import ImportDraft
from mokata.storage.documents import read_disposable
from mokata.storage.files import list_directory

_DRAFT_DIRECTORY = "imports"


def read_import_drafts(project: Project) -> dict[str, ImportDraft]:
    """Return the local drafts, keyed by file path."""
    paths = (
        project.get_local_path(f"{_DRAFT_DIRECTORY}/{name}")
        for name in list_directory(project.get_local_path(_DRAFT_DIRECTORY))
    )
    return {path: draft for path in paths if (draft := read_disposable(ImportDraft, path))}


def get_draft_path(project: Project, draft: ImportDraft) -> str:
    """Return the path of the file for `draft`, derived from its source documents."""
    return project.get_local_path(
        f"{_DRAFT_DIRECTORY}/{hash_json([source.file for source in draft.sources])[:16]}.json"
    )
