"""Anchor a fact to the code that it describes, and detect when that code changes."""

import os
import re
import zlib
from functools import cached_property

from mokata.memory.item import Anchor, MemoryItem
from mokata.project import STATE_DIRECTORY, Project
from mokata.storage.files import read_small_file
lazy from mokata.git.repo import Repo, split_records
lazy from mokata.graph.files import is_code_path, list_project_files
lazy from mokata.memory.definitions import extract_definitions
lazy from mokata.memory.normalizer import choose_search_term, fingerprint_code

_MAX_FILE_BYTES = 20_000_000
_MAX_ANCHOR_COUNT = 3
_MAX_CANDIDATE_COUNT = 40


class AnchorResolver:
    """Resolves anchors against the current files, and caches each read and search."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._texts: dict[str, str | None] = {}
        self._paths_by_word: dict[str, list[str]] = {}

    def resolve_reference(self, reference: str) -> tuple[Anchor, ...]:
        """Resolve `path`, `path::symbol` or `symbol`. Return () if it is unknown or ambiguous."""
        reference = re.sub(r"\(\)$|(?::|#L)[\d:L-]+$", "", reference.strip().replace("\\", "/"))
        path, _, symbol = re.sub(r"^([^:]+\.\w+)[:#](?=\w)", r"\1::", reference).partition("::")
        path = self.project.get_relative_path(
            os.path.normpath(os.path.join(self.project.root, path))
        )
        if os.path.isabs(path) or STATE_DIRECTORY in path.split("/"):
            return ()
        if os.path.isdir(self.project.get_path(path)) and not symbol:
            return (Anchor(path),)
        paths = [path] if self._read_text(path) is not None else self._find_files_by_suffix(path)
        if not paths and "/" not in path:
            symbol, paths = self._resolve_dotted_name(reference)
        anchors = tuple(
            filter(None, (self._build_anchor(p, symbol) for p in paths[:_MAX_CANDIDATE_COUNT]))
        )
        return anchors if len(anchors) <= _MAX_ANCHOR_COUNT else ()

    def find_stale_reason(self, item: MemoryItem) -> str:
        """Return why `item` is stale, or "" if it is current."""
        if item.has_expired():
            return f"it expired on {(item.expires_at or '')[:10]}"
        return next(filter(None, map(self._describe_change, item.anchors)), "")

    def _describe_change(self, anchor: Anchor) -> str:
        if not anchor.fingerprint:
            has_path = os.path.exists(self.project.get_path(anchor.path))
            return "" if has_path else f"{anchor} was removed"
        text = self._read_text(anchor.path)
        if text is not None and _compute_checksum(text) == anchor.checksum:
            return ""
        fingerprint = self._compute_fingerprint(anchor.path, anchor.symbol)
        if fingerprint == anchor.fingerprint:
            return ""
        # A definition that still exists has not moved, even if another file has an identical one. A
        # moved file may leave a stub.
        other_fingerprints = (
            [] if fingerprint and anchor.symbol else self._fingerprint_other_files(anchor)
        )
        if anchor.fingerprint in other_fingerprints:
            return ""
        exists = fingerprint or (anchor.symbol and any(other_fingerprints))
        return f"{anchor} {'has changed' if exists else 'was removed'}"

    def _fingerprint_other_files(self, anchor: Anchor) -> list[str | None]:
        name, extension = os.path.splitext(os.path.basename(anchor.path))
        paths = (
            self._find_defining_files(anchor.search_term)
            if anchor.symbol
            else self._find_files_with_word(anchor.search_term)
        )
        other_paths = (p for p in paths if p != anchor.path)
        candidates = sorted(
            other_paths, key=lambda p: (f"/{name}." not in f"/{p}", not p.endswith(extension))
        )
        return [
            self._compute_fingerprint(path, anchor.symbol)
            for path in candidates[:_MAX_CANDIDATE_COUNT]
        ]

    def _build_anchor(self, path: str, symbol: str) -> Anchor | None:
        text, fingerprint = self._read_text(path) or "", self._compute_fingerprint(path, symbol)
        search_term = _get_unqualified_name(symbol) or choose_search_term(text)
        if fingerprint is None:
            return None
        return Anchor(path, symbol, fingerprint, _compute_checksum(text), search_term)

    def _compute_fingerprint(self, path: str, symbol: str) -> str | None:
        text = self._read_text(path)
        if text is None or _get_unqualified_name(symbol) not in text:
            return None
        return fingerprint_code(path, text, symbol)

    def _read_text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = read_small_file(self.project.get_path(path), _MAX_FILE_BYTES)
        return self._texts[path]

    def _resolve_dotted_name(self, name: str) -> tuple[str, list[str]]:
        """Return the symbol of a module-qualified `name`, and the files that may define it."""
        parts, paths = name.split("."), self._find_defining_files(_get_unqualified_name(name))
        for length in range(len(parts) - 1, 0, -1):
            module = "/" + "/".join(parts[:length])
            if module_paths := [p for p in paths if os.path.splitext(f"/{p}")[0].endswith(module)]:
                return ".".join(parts[length:]), module_paths
        return name, paths

    def _find_files_by_suffix(self, path: str) -> list[str]:
        return [file for file in self._files if file.endswith(f"/{path}")]

    @cached_property
    def _files(self) -> list[str]:
        return list_project_files(self.project)

    def _find_defining_files(self, name: str) -> list[str]:
        """Return the files that appear to define `name`. A regex is much cheaper than parsing."""
        code_paths = filter(is_code_path, self._find_files_with_word(name))
        return [
            path for path in code_paths if extract_definitions(self._read_text(path) or "", [name])
        ]

    def _find_files_with_word(self, word: str) -> list[str]:
        if word and word not in self._paths_by_word:
            if repo := Repo.find(self.project.root):
                options = ("--untracked", "-Ilwz", "--fixed-strings", "-e", word)
                paths = split_records(repo.run("grep", *options, check=False))
            else:
                paths = [path for path in self._files if word in (self._read_text(path) or "")]
            self._paths_by_word[word] = paths
        return self._paths_by_word.get(word, [])


def _get_unqualified_name(symbol: str) -> str:
    return symbol.replace("::", ".").replace("#", ".").rpartition(".")[2]


def _compute_checksum(text: str) -> int:
    return zlib.crc32(text.encode())
