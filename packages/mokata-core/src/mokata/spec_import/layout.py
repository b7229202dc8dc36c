"""The directory layouts of the three tools, and the names derived from a document's path."""

import os
from collections.abc import Iterator

from mokata.gates.roles import TOOL_DIRECTORIES
from mokata.project import STATE_DIRECTORY
from mokata.records import Record

SPEC_DOCUMENT_NAMES = ("spec.md", "requirements.md", "bugfix.md")
# Spec Kit keeps a checklist named requirements.md, and each tool has templates named as specs are.
_SKIPPED_DIRECTORIES = TOOL_DIRECTORIES | {STATE_DIRECTORY, ".specify"}
_SKIPPED_IN_FEATURE = ("checklists", "contracts")
_SKIPPED_IN_OPENSPEC = {"changes": ("archive",), "openspec": ("schemas",)}


class DocumentOrigin(Record):
    directory: str
    """The documents in it make one draft."""
    name: str
    prefix: str
    """The start of the ids of this document's criteria."""


def list_spec_documents(directory: str) -> list[str]:
    """List the documents with standard names or, if none, the Markdown files in `directory`."""
    standard_files = sorted(_walk_documents(directory))
    other_files = (os.path.join(directory, name) for name in sorted(os.listdir(directory)))
    return list(
        filter(
            os.path.isfile, standard_files or (f for f in other_files if f.lower().endswith(".md"))
        )
    )


def get_document_origin(file: str, *, is_openspec: bool) -> DocumentOrigin:
    """Derive the origin of `file`, which is absolute so that the working directory has
    no effect.
    """
    *directories, name = file.replace(os.sep, "/").split("/")
    if name.lower() not in SPEC_DOCUMENT_NAMES:
        stem = name.rpartition(".")[0] or name
        return DocumentOrigin(file, stem, stem)
    lowercase = [directory.lower() for directory in directories]
    specs_indexes = (
        [index for index in range(1, len(directories) - 1) if lowercase[index] == "specs"]
        if is_openspec
        else []
    )
    for index in reversed(specs_indexes):
        capability = "/".join(directories[index + 1 :])
        if lowercase[index - 1] == "openspec":
            return DocumentOrigin("/".join(directories), capability, capability)
        change = "/".join(directories[:index])
        if lowercase[index - 2] in ("changes", "archive") or os.path.isfile(
            f"{change}/proposal.md"
        ):
            return DocumentOrigin(
                change, directories[index - 1], f"{directories[index - 1]}/{capability}"
            )
    return DocumentOrigin("/".join(directories), directories[-1], directories[-1])


def is_in_openspec_change(file: str) -> bool:
    """Return whether `file` is in a change directory, which OpenSpec archives when done."""
    return "openspec/changes/" in file.lower()


def _walk_documents(root: str) -> Iterator[str]:
    for directory, directories, names in os.walk(root):
        files = [name for name in names if name.lower() in SPEC_DOCUMENT_NAMES]
        default_skipped = _SKIPPED_IN_FEATURE if files else ()
        skipped = _SKIPPED_IN_OPENSPEC.get(os.path.basename(directory).lower(), default_skipped)
        directories[:] = [
            n for n in directories if n not in _SKIPPED_DIRECTORIES and n.lower() not in skipped
        ]
        yield from (os.path.join(directory, name) for name in files)
