"""All of a project's saved specs, from the disk or from a commit."""

from collections.abc import Callable, Iterable, Mapping

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata.project import Project
from mokata.records import Record
from mokata.specs.model import Spec
from mokata.specs.stored import SPECS_DIRECTORY, StoredSpec, get_spec_name
from mokata.storage.documents import load_document, parse_json_object, read_committed
from mokata.storage.files import list_directory
from mokata.text import format_list


class SpecCorpus(Record):
    specs: dict[str, StoredSpec]
    """By file path."""
    unreadable: dict[str, str]
    """Why each of the other files cannot be read."""

    def resolve_path(self, name: str) -> str:
        """Return the path of the one spec that a name, a name prefix or a path identifies."""
        paths = {get_spec_name(path): path for path in (*self.specs, *self.unreadable)}
        requested = get_spec_name(name.replace("\\", "/"))
        names = [requested] if requested in paths else [n for n in paths if n.startswith(requested)]
        if len(names) != 1:
            fix = (
                f"Choose from: {format_list(names)}." if names else "`mokata spec list` names them."
            )
            raise InvalidInputError(f"`{name}` does not name one saved spec.", fix)
        path = paths[names[0]]
        if path in self.unreadable:
            cause = f"{path} cannot be read. {self.unreadable[path]}"
            raise InvalidInputError(cause, "Correct it, or restore it from git.")
        return path

    def check_supersedes(self, spec: Spec, own_file: str) -> None:
        """Raise unless each `supersedes` entry names another saved spec or one of its criteria."""
        for reference in spec.supersedes:
            name, _, criterion_id = reference.partition("#")
            path = self.resolve_path(name)
            if path == own_file:
                raise InvalidInputError(
                    "A spec cannot supersede itself.", f"Take out `{reference}`."
                )
            if name != get_spec_name(path):
                fix = f"Write `{get_spec_name(path)}`."
                raise InvalidInputError(f"`supersedes` needs the whole name for `{name}`.", fix)
            known = [criterion.id for criterion in self.specs[path].spec.criteria]
            if "#" in reference and criterion_id not in known:
                cause = f"`supersedes` names `{reference}`, which is no criterion."
                raise InvalidInputError(cause, suggest(criterion_id, known))


def read_corpus(project: Project) -> SpecCorpus:
    """Read the saved specs from the working tree."""
    paths = (
        f"{SPECS_DIRECTORY}/{name}" for name in list_directory(project.get_path(SPECS_DIRECTORY))
    )
    return _build_corpus(paths, lambda path: read_committed(project.get_path(path), "It") or "")


def parse_corpus(texts: Mapping[str, str]) -> SpecCorpus:
    """Parse spec files, given their text by path."""
    return _build_corpus(texts, texts.__getitem__)


def _build_corpus(paths: Iterable[str], read: Callable[[str], str]) -> SpecCorpus:
    specs, unreadable = {}, {}
    for path in paths:
        if path.endswith(".json"):
            try:
                specs[path] = load_document(StoredSpec, parse_json_object(read(path), "It"))
            except InvalidInputError as error:
                unreadable[path] = error.cause
    return SpecCorpus(specs, unreadable)


def get_binding_specs(specs: Mapping[str, StoredSpec]) -> dict[str, StoredSpec]:
    """Return the specs in effect, each without the criteria that a later one supersedes."""
    live = {
        path: effective
        for path, stored in specs.items()
        if (effective := stored.get_effective_version())
    }
    superseded = {reference for stored in live.values() for reference in stored.spec.supersedes}
    affected = {reference.partition("#")[0] for reference in superseded}
    for path in [path for path in live if get_spec_name(path) in affected]:
        name, spec = get_spec_name(path), live[path].spec
        remaining = tuple(
            c for c in spec.criteria if superseded.isdisjoint((name, f"{name}#{c.id}"))
        )
        live[path] = live[path].replace(spec=spec.replace(criteria=remaining))
    return {path: stored for path, stored in live.items() if stored.spec.criteria}
