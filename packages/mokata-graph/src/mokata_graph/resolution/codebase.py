"""The indexed files of a project, loaded on demand."""

from collections.abc import Iterable

from mokata.project import Project
from mokata_graph.index.store import CorruptIndexError, FileRow, IndexStore, NameTable
from mokata_graph.languages import get_language
from mokata_graph.languages.base import Language
from mokata_graph.layout import ProjectLayout
from mokata_graph.resolution.source_file import Binding, SourceFile


class Codebase:
    def __init__(self, project: Project, store: IndexStore, rows: dict[str, FileRow]) -> None:
        self.project = project
        self.rows = rows
        self.layout = ProjectLayout(project.root, {path: row.package for path, row in rows.items()})
        self._store = store
        self._paths = {row.id: path for path, row in rows.items()}
        self._files: dict[str, SourceFile] = {}
        self._searches: dict[tuple[str, str, Language | None], list[SourceFile]] = {}
        self._definitions: dict[tuple[str, Language | None], list[Binding]] = {}

    def get_file(self, path: str) -> SourceFile | None:
        """Return the file at `path`, or None if it is not indexed."""
        if path not in self._files:
            row = self.rows.get(path)
            if row is None or row.skipped:
                return None
            self._files[path] = SourceFile(path, self._store.load_facts(row.id))
        return self._files[path]

    def get_files(self, paths: Iterable[str], language: Language | None = None) -> list[SourceFile]:
        """Return the indexed files among `paths`, optionally only those in `language`."""
        requested = (
            path for path in paths if path in self.rows and language in (None, get_language(path))
        )
        return [file for path in requested if (file := self.get_file(path))]

    def find_referencing_files(
        self, name: str, language: Language | None = None
    ) -> list[SourceFile]:
        """Return the files that reference `name`."""
        return self._search_files("mentions", name, language)

    def find_definitions(self, name: str, language: Language | None = None) -> list[Binding]:
        """Return the symbols called `name`."""
        if (name, language) not in self._definitions:
            files = self._search_files("defines", name, language)
            bindings = [b for file in files for b in file.get_bindings(name) if b.is_symbol]
            self._definitions[name, language] = bindings
        return self._definitions[name, language]

    def find_module_files(self, module: str, name: str, language: Language) -> list[SourceFile]:
        """Return the files of `module` that may bind `name`."""
        if language.is_dynamic or module in self.rows:
            return self.get_files([module])
        return [
            file for file in self._search_files("defines", name, language) if file.module == module
        ]

    def list_defined_names(self) -> Iterable[str]:
        """Return every name that an indexed file defines."""
        return self._store.get_inverted_index("defines")

    def _search_files(
        self, table: NameTable, name: str, language: Language | None
    ) -> list[SourceFile]:
        key = (table, name, language)
        if key not in self._searches:
            file_ids = self._store.find_file_ids(table, name)
            if not self._paths.keys() >= set(file_ids):
                raise CorruptIndexError("a name refers to a file id that is not in the index")
            self._searches[key] = self.get_files(sorted(self._paths[n] for n in file_ids), language)
        return self._searches[key]
