"""Distinguishing a fetch from another repository from one out of this one or its worktrees."""

import os
import re
from collections.abc import Iterable, Iterator

from mokata.git.layout import get_common_directory, get_git_directory
from mokata.git.repo import Repo
from mokata.storage.files import read_text


class Remotes:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        urls = re.findall(r"(?m)^(.+?)\t(.+) \(fetch\)", repo.query("remote", "--verbose"))
        self._is_external = {name: self._is_url_external(url) for name, url in urls}
        self._prefixes = tuple(
            f"refs/remotes/{name}/" for name, _ in urls if self._is_external[name]
        )

    def is_tracking_ref(self, ref: str) -> bool:
        """Whether `ref` tracks a branch of another repository."""
        return ref.startswith(self._prefixes)

    def is_source_external(self, arguments: Iterable[str]) -> bool | None:
        """Whether the `arguments` of a fetch or pull name another repository; None if no source."""
        for argument in arguments:
            if argument in self._is_external:
                return self._is_external[argument]
            if re.search(r"://|@.+:", argument) or self._resolve_path(argument):
                return self._is_url_external(argument)
        return None

    def list_tips(self) -> list[str]:
        """Return the commits of the refs that track another repository."""
        if not self._prefixes:
            return []
        return self._repo.query("for-each-ref", "--format=%(objectname)", *self._prefixes).split()

    def read_fetch_head(self) -> Iterator[tuple[str, int]]:
        """Yield each commit of the last fetch from another repository, with the fetch time."""
        path = os.path.join(get_git_directory(self._repo.top), "FETCH_HEAD")
        for commit, url in re.findall(r"(?m)^(\w+)\t.*\t(?:.*?' of )?(.+)$", read_text(path) or ""):
            if self._is_url_external(url):
                yield commit, int(os.path.getmtime(path))

    def _is_url_external(self, url: str) -> bool:
        url = re.sub(r"^file://(localhost)?", "", url)
        path = self._resolve_path(url)
        if path is None:
            return ":" in url  # a path that no longer exists may have been a worktree
        is_worktree = os.path.exists(os.path.join(path, ".git"))
        directory = get_common_directory(path) if is_worktree else os.path.realpath(path)
        own_directory = get_common_directory(self._repo.top)
        if f"{directory}{os.sep}".startswith(f"{own_directory}{os.sep}"):
            return False
        return not (is_worktree and self._is_origin_of(path))

    def _is_origin_of(self, checkout: str) -> bool:
        """Whether `checkout` was cloned from this repository, and so is one more worktree of it."""
        config_file = os.path.join(get_common_directory(checkout), "config")
        url = self._repo.query("config", "--file", config_file, "remote.origin.url")
        origin = os.path.realpath(os.path.join(checkout, url.removeprefix("file://")))
        return origin in (os.path.realpath(self._repo.top), get_common_directory(self._repo.top))

    def _resolve_path(self, url: str) -> str | None:
        path = os.path.join(self._repo.top, os.path.expanduser(url))
        return next(filter(os.path.exists, (path, f"{path}.git")), None)
