"""Earlier versions of files, as a checkout has them and not as git stores them.

The two differ under git-lfs, git-crypt and other filters, and where line ends are converted.
"""

import os
import re
import tempfile

from mokata.git.repo import Repo, encode_batch_input, join_records, split_records
from mokata.git.trees import Tree, get_blob_id, get_mode

_POINTER_PATTERN = rb"version https://git-lfs\.github\.com/spec/v1\n(?s:.*)\nsize (\d+)\n"
_MAX_POINTER_BYTES = 1024
_MAX_FILTERED_BYTES = 20_000_000
_GIT_OPTIONS = (
    *("-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false"),
    # What git-lfs cannot fetch stays a pointer, and the caller decides whether that matters.
    *("-c", "lfs.skipDownloadErrors=true"),
)


def check_out_files(repo: Repo, commit: str, files: Tree, top: str) -> list[str]:
    """Write each of `files` whose blob git has under `top`, and return their paths.

    They are converted by the attributes of `commit`.
    """
    request = encode_batch_input(map(get_blob_id, files.values()))
    kinds = repo.run("cat-file", "--batch-check=%(objecttype)", stdin=request) if files else b""
    blob_paths = [
        path for path, kind in zip(files, kinds.splitlines(), strict=True) if kind == b"blob"
    ]
    if not blob_paths:
        return []
    top_repo = Repo(repo.top, repo.top)
    entries = (
        f"{get_mode(files[path])} {get_blob_id(files[path])}\t{repo.prefix}{path}"
        for path in blob_paths
    )
    with tempfile.TemporaryDirectory(prefix="mokata-index-") as directory:

        def run_git(*args: str, stdin: bytes = b"") -> None:
            top_repo.run(*_GIT_OPTIONS, *args, stdin=stdin, index=os.path.join(directory, "index"))

        run_git("read-tree", commit or "--empty")
        run_git(
            "update-index", "--add", "--replace", "-z", "--index-info", stdin=join_records(entries)
        )
        names = join_records(repo.prefix + path for path in blob_paths)
        run_git("checkout-index", "--force", f"--prefix={top}/", "-z", "--stdin", stdin=names)
    return blob_paths


def apply_checkout_filters(
    repo: Repo, commit: str, tree: Tree, stored: dict[str, bytes]
) -> dict[str, bytes]:
    """Return the `stored` contents, with each file's git filter applied."""
    small_paths = [
        path
        for path, content in stored.items()
        if _get_content_size(content) <= _MAX_FILTERED_BYTES
    ]
    if not (filtered := _find_filtered_paths(repo, small_paths)):
        return stored
    contents = dict(stored)
    with tempfile.TemporaryDirectory(prefix="mokata-base-") as top:
        for path in check_out_files(repo, commit, {path: tree[path] for path in filtered}, top):
            if not os.path.islink(file := os.path.join(top, repo.prefix, path)):
                with open(file, "rb") as stream:
                    contents[path] = stream.read()
    return contents


def is_lfs_pointer(file: str) -> bool:
    """Return whether `file` is a git-lfs pointer instead of the content."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as stream:
        return bool(re.match(_POINTER_PATTERN, stream.read(_MAX_POINTER_BYTES)))


def _get_content_size(stored: bytes) -> int:
    pointer = re.match(_POINTER_PATTERN, stored[:_MAX_POINTER_BYTES])
    return int(pointer[1]) if pointer else len(stored)


def _find_filtered_paths(repo: Repo, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    arguments = ("check-attr", "-z", "--stdin", "filter", "working-tree-encoding", "ident")
    fields = split_records(
        repo.run(*arguments, stdin=join_records(paths))
    )  # a path, a name, a value
    values = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in values if value not in ("unspecified", "unset")}
