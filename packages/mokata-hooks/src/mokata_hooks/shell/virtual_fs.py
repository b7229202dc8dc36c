"""The predicted file system: the disk, overlaid with the command's writes so far."""

import os
lazy from collections.abc import Callable, Container, Iterator

from mokata.gates import FileWrite
from mokata.records import Record
from mokata_hooks.shell import real_fs
from mokata_hooks.shell.state import UNKNOWN, AnalysisState, join_fragments, limit_text

MAX_WALK_ENTRIES = 20_000
MAX_SAMPLED_ENTRIES = 200


class Stash(Record):
    paths: tuple[str, ...]
    """The files that stashing changed."""

    previous_texts: dict[str, str | None]
    """`VirtualFileSystem.texts` before the stash."""


class VirtualFileSystem:
    def __init__(self, state: AnalysisState) -> None:
        self._state = state
        self.texts: dict[str, str | None] = {}
        """Each changed file's text, or None once it is removed."""
        self.directories: dict[str, bool] = {}
        """Directories that were made (True) or removed (False)."""
        self._cleared: set[str] = set()
        """Directories that were removed at some point, so their content on disk is gone."""
        self._links: dict[str, str] = {}
        self._uncertain: set[str] = set()
        """Files of `texts` that may not change at all."""
        self._touched: dict[str, bool] = {}
        """mokata's files that change in other ways than content, and whether that is certain."""
        self._added: dict[str, set[str]] = {}
        """The new names in each directory."""
        self._pipes: dict[str, str] = {"/dev/null": ""}
        self._real_paths: dict[str, str] = {}

    def resolve_path(self, cwd: str, name: str, follow: bool = True) -> str:
        """Return the absolute path of `name`. Without `follow`, a final link is not resolved."""
        self._state.consume(0)
        path = real_fs.join_cwd(cwd, name)
        if path.startswith(UNKNOWN) and "/.mokata" in path:  # Most likely it is this project's.
            path = self._state.cwd + path[path.index("/.mokata") :]
        if UNKNOWN in path or real_fs.is_foreign_path(path) or path.startswith("/dev/"):
            return path
        directory, basename = os.path.split(path)
        if directory not in self._real_paths:
            self._real_paths[directory] = real_fs.resolve_real_path(directory)
        path = real_fs.join_cwd(self._real_paths[directory], basename)
        if basename in ("", ".", "..") or (
            follow and path not in self.texts and os.path.islink(path)
        ):
            path = real_fs.resolve_real_path(path)
        for link, target in self._links.items():
            if path.startswith(link + "/") or (follow and path == link):
                path = target + path[len(link) :]
        return path

    def create_pipe(self, text: str) -> str:
        """Give `text` a file name, as `<(...)` does."""
        name = f"/dev/fd/{len(self._pipes) + 10}"
        self._pipes[name] = text
        return name

    def _is_backed_by_disk(self, path: str) -> bool:
        """False if a parent directory was removed, or `path` is partly unknown."""
        return UNKNOWN not in path and not any(
            path == directory or path.startswith(directory + "/") for directory in self._cleared
        )

    def is_directory(self, path: str) -> bool:
        """Return whether `path` is a directory after the writes so far."""
        if path in self.directories or path in self.texts:
            return self.directories.get(path, False)
        return self._is_backed_by_disk(path) and os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        """Return whether `path` is a file after the writes so far."""
        if path in self.texts:
            return self.texts[path] is not None
        return self._is_backed_by_disk(path) and os.path.isfile(path)

    def exists(self, path: str) -> bool:
        """Return whether `path` is a file, a directory or a link."""
        return self.is_file(path) or self.is_directory(path) or self.is_link(path)

    def is_link(self, path: str) -> bool:
        """Return whether `path` is a link after the writes so far."""
        untouched = path not in self.texts and self._is_backed_by_disk(path)
        return path in self._links or (untouched and os.path.islink(path))

    def is_missing(self, path: str) -> bool:
        """Return True only if `path` certainly does not exist."""
        is_unknown = self._state.is_opaque or UNKNOWN in path or real_fs.is_foreign_path(path)
        return not is_unknown and not self.exists(path)

    def read(self, path: str) -> str:
        """Return the text of `path`, or UNKNOWN."""
        if path in self._pipes:
            return self._pipes[path]
        if path in self.texts:
            text = self.texts[path]
            return UNKNOWN if text is None else text
        is_readable = self._is_backed_by_disk(path) and not self._state.budget.is_sampling
        text = real_fs.read_disk_text(path) if is_readable else UNKNOWN
        self._state.consume(1 + len(text) // 2000)
        return text

    def list_names(self, directory: str) -> list[str]:
        """List the names in `directory`, sorted."""
        disk_names = (
            real_fs.list_disk_names(directory) if self._is_backed_by_disk(directory) else []
        )
        self._state.consume(1 + len(disk_names) // 10)
        prefix = directory.rstrip("/") + "/"
        names = self._added.get(directory, set()).union(disk_names)
        return sorted(name for name in names if not self._is_removed(prefix + name))

    def _is_removed(self, path: str) -> bool:
        if path in self.directories:
            return not self.directories[path]
        return path in self.texts and self.texts[path] is None

    def walk(
        self,
        directory: str,
        skip: Callable[[str], bool] | None = None,
        limit: int = MAX_WALK_ENTRIES,
        pruned: Container[str] = (),
    ) -> Iterator[tuple[str, bool]]:
        """Yield the relative name of each entry, breadth first, and whether it is a directory.

        A directory that the caller adds to `pruned` is not entered. Past `limit` entries, only
        mokata's state is still listed.
        """
        directory, pending = directory.rstrip("/"), [""]
        entry_count = 0
        for base in pending:
            if self._state.budget.is_sampling:
                limit = min(limit, MAX_SAMPLED_ENTRIES)
            is_state = ".mokata/" in f"{directory}/{base}"
            if entry_count > limit and not is_state:
                continue
            for name in self.list_names(f"{directory}/{base}".rstrip("/") or "/"):
                if skip and skip(name):
                    continue
                entry_count += 1
                if entry_count > limit and not is_state and name != ".mokata":
                    self._state.mark_opaque()
                    continue
                path = f"{directory}/{base}{name}"
                is_directory = self.is_directory(path) and not self.is_link(path)
                yield base + name, is_directory
                if is_directory and base + name not in pruned:
                    pending.append(f"{base}{name}/")

    def _record_change(self, path: str, text: str | None, certain: bool) -> None:
        if path.startswith("/dev/fd/") and path in self._pipes:
            self._pipes[path] = limit_text(text or "")
        if path.startswith("/dev/") and not path.startswith("/dev/shm/"):
            return
        self._state.write_attempts += 1
        if path.startswith(UNKNOWN):
            self._state.mark_opaque()
            return
        self._state.consume(1 + len(text or "") // 20_000)
        # An uncertain change does not undo a certain one: the file holds either text.
        previous = None if path in self._uncertain else self.texts.get(path)
        if certain and not self._state.conditional_depth and UNKNOWN not in path:
            self._uncertain.discard(path)
        elif previous is not None:
            text = previous if text == previous else previous + UNKNOWN + (text or "")
        else:
            self._uncertain.add(path)
        self.texts[path] = text and limit_text(text)
        if text is not None:
            self._add_entry(path)

    def _add_entry(self, path: str) -> None:
        directory, name = os.path.split(path)
        if name:
            self._added.setdefault(directory, set()).add(name)

    def write(self, path: str, text: str, certain: bool = True) -> None:
        """Replace the text of `path`, unless it is a directory."""
        if not self.is_directory(path):
            self._record_change(path, text, certain)

    def append(self, path: str, text: str, certain: bool = True) -> None:
        """Append `text` to `path`, and create the file if it is missing."""
        has_content = self.exists(path) or path in self._pipes or real_fs.is_foreign_path(path)
        certain = certain and (path not in self._uncertain or bool(text))
        self.write(path, (self.read(path) if has_content else "") + text, certain)

    def edit(self, path: str, fragments: tuple[str, ...] = (), certain: bool = True) -> None:
        """Record a change of which only the inserted `fragments` are known."""
        self.write(path, join_fragments(self.texts.get(path) or "", *fragments), certain)

    def mark_incomplete(self, before: dict[str, str | None]) -> None:
        """Append UNKNOWN to each file whose text differs from that in `before`."""
        for path, text in self.texts.items():
            if text is not None and text != before.get(path):
                self.texts[path] = text + UNKNOWN

    def mark_all_uncertain(self) -> None:
        """Record that an unmodeled operation may undo any write so far."""
        self._state.mark_opaque()
        self.mark_incomplete({})
        self._uncertain.update(self.texts)

    def touch(self, path: str, certain: bool = True) -> None:
        """Record a change of metadata, which matters only for mokata's own files."""
        self._state.write_attempts += 1
        if real_fs.is_mokata_path(path):
            self._touched[path] = certain or self._touched.get(path, False)

    def remove(self, path: str, certain: bool = True) -> None:
        """Remove a file, a link, or a directory whose files the caller has removed."""
        self._state.write_attempts += 1
        if (
            self._links.pop(path, None) is None
            and self.is_directory(path)
            and not self.is_link(path)
        ):
            self.directories[path] = False
            self._cleared.add(path)
        if (
            self.is_missing(path)
            and path not in self.directories
            and not real_fs.is_mokata_path(path)
        ):
            return
        self._record_change(path, None, certain)

    def make_directory(self, path: str) -> None:
        """Create the directory `path` and its missing parents."""
        self.touch(path)
        while not self.is_directory(path) and os.path.dirname(path) != path and len(path) < 1000:
            self.directories[path] = True
            self._add_entry(path)
            path = os.path.dirname(path)

    def link(self, path: str, target: str) -> None:
        """Make `path` a link to `target`."""
        self._record_change(path, self.read(target), True)
        if self.is_directory(target):
            self.texts.pop(path, None)
            self.touch(path)
        self._links[path] = target

    def collect_writes(self) -> tuple[FileWrite, ...]:
        """Return the net write to each changed file."""
        net_writes = (
            real_fs.compute_net_write(path, text, path not in self._uncertain)
            for path, text in self.texts.items()
        )
        changed = {write.path: write for write in net_writes if write}
        for path, certain in sorted(self._touched.items()):
            changed.setdefault(path, FileWrite(path.replace(UNKNOWN, "?"), is_certain=certain))
        return tuple(changed.values())

    def is_fully_described_by(self, writes: tuple[FileWrite, ...]) -> bool:
        """Return whether `writes` are certainly all that happens, with every text known."""
        if self._cleared or self._touched or self._uncertain:
            return False
        known_paths = {
            write.path for write in writes if write.is_deletion or write.content is not None
        }
        # A temporary file makes this false, since it stays if the step that removes it fails.
        return known_paths >= self.texts.keys() and not any(
            map(real_fs.is_foreign_path, known_paths)
        )
