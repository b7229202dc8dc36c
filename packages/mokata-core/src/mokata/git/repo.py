"""Running git for a project, which may be a subdirectory of its repository."""

import io
import os
import sys
import time
lazy import select
lazy import shlex
lazy import signal
lazy import subprocess
lazy from collections.abc import Iterable
lazy from subprocess import CompletedProcess

from mokata.errors import MokataError
from mokata.git.layout import find_worktree_top, get_common_directory, get_git_directory
from mokata.storage.files import read_text

# Git sets these for its own hooks, and they would point us at another repository or index.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# An editor that runs `git --literal-pathspecs commit` passes such a variable to the hooks.
_PATHSPEC_VARIABLES = tuple(
    f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")
)
# User settings that would change git's output or make a command fail.
_DISABLED_SETTINGS = (
    "color.grep",
    "core.safecrlf",
    "grep.fullName",
    "log.follow",
    "log.showSignature",
    "submodule.recurse",
)
_GIT_ARGV = (
    "git",
    *(word for setting in _DISABLED_SETTINGS for word in ("-c", f"{setting}=false")),
)
_TIMEOUT_SECONDS = 120
SHORT_TIMEOUT_SECONDS = 10
"""For the health check, and for the queries that the hook makes around every shell command."""
_HEALTH_TTL_SECONDS = 5
_SUCCESS_EXIT_CODES = range(1)
_QUERY_EXIT_CODES = range(3)  # a query that finds nothing exits with 1, or 2 for a remote
_ANY_EXIT_CODE = range(256)  # a negative one is a signal
_REPAIR_FIX = "Repair git or the repository, so that `git status` works here."
LIST_UNIGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
"""An ignored directory is one record, with a trailing slash."""


class GitError(MokataError):
    """git returned no usable result. It never means "no repository" or "no changes"."""


class GitTimeoutError(GitError):
    def __init__(self, timeout_seconds: float) -> None:
        super().__init__(
            f"git did not finish within timeout_seconds={timeout_seconds}.",
            "Find what `git status` waits for here, such as a wrapper, a prompt or core.fsmonitor.",
        )


class GitOutputError(GitError):
    def __init__(self) -> None:
        super().__init__(
            "git printed unexpected text, such as a wrapper's banner, on standard output.",
            "Make the wrapper print to standard error, or put the real git first on PATH.",
        )


_health_checks: dict[tuple[str, str], tuple[float, GitTimeoutError | None]] = {}
"""By working tree and PATH: the expiry time of the last check, and its timeout if it had one."""


class Repo:
    def __init__(self, root: str, top: str) -> None:
        self.root = root
        self.top = top
        self.prefix = "" if root == top else os.path.relpath(root, top).replace(os.sep, "/") + "/"

    @classmethod
    def find(cls, root: str) -> Repo | None:
        """Return the repository that contains `root`, or None."""
        top = find_worktree_top(root)
        return cls(root, top) if top else None

    def run(self, *args: str, stdin: bytes = b"", index: str = "", check: bool = True) -> bytes:
        """Return git's standard output. `check=False` accepts any exit code of this command."""
        return self._run_accepting(
            _SUCCESS_EXIT_CODES if check else _ANY_EXIT_CODE, args, stdin, index
        )

    def query(self, *args: str) -> str:
        """Return git's stripped output, or "" if there is no result. Raises on a failure."""
        return os.fsdecode(self._run_accepting(_QUERY_EXIT_CODES, args)).strip()

    def check_health(self) -> None:
        """Raise GitError unless git starts, accepts this repository and prints no extra text."""
        key = (self.top, os.environ.get("PATH", ""))
        expiry, timeout = _health_checks.get(key, (0, None))
        if time.monotonic() >= expiry:
            try:
                self._probe_git()
                timeout = None
            except GitTimeoutError as error:
                timeout = error  # cached, so that one operation waits for it only once
            _health_checks[key] = (time.monotonic() + _HEALTH_TTL_SECONDS, timeout)
        if timeout:
            raise timeout

    def _probe_git(self) -> None:
        # Before `git clone` there is no repository to accept, and --sq-quote needs none.
        has_repository = os.path.exists(os.path.join(self.top, ".git"))
        query = ("--is-inside-git-dir",) if has_repository else ("--sq-quote", "false")
        process = self._spawn_git(("rev-parse", *query), SHORT_TIMEOUT_SECONDS)
        if process.returncode:
            raise self._describe_failure(process)
        if process.stdout.strip(b" '\r\n") != b"false":
            raise GitOutputError

    def _run_accepting(
        self, exit_codes: range, args: tuple[str, ...], stdin: bytes = b"", index: str = ""
    ) -> bytes:
        self.check_health()
        process = self._spawn_git(args, _TIMEOUT_SECONDS, stdin, index)
        if process.returncode not in exit_codes:
            raise self._describe_failure(process)
        return process.stdout

    def _spawn_git(
        self, args: tuple[str, ...], timeout_seconds: float, stdin: bytes = b"", index: str = ""
    ) -> CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [*_GIT_ARGV, *args],
                cwd=self.root,
                env=_build_environment() | ({"GIT_INDEX_FILE": index} if index else {}),
                input=stdin,
                capture_output=True,
                timeout=timeout_seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GitTimeoutError(timeout_seconds) from None
        except OSError as error:
            fix = "Install git, and put it on the PATH that mokata and the coding client use."
            raise GitError(f"git could not be run: {error}.", fix) from None

    def _describe_failure(self, process: CompletedProcess[bytes]) -> GitError:
        stderr = " ".join(process.stderr.decode(errors="replace").split())
        if "dubious ownership" in stderr or "unsafe repository" in stderr:
            command = f"git config --global --add safe.directory {shlex.quote(self.top)}"
            cause = "git refuses this repository, which another user owns (dubious ownership)."
            return GitError(cause, f"Change its owner or, if you trust it, run `{command}`.")
        detail = stderr.rstrip(".") or "no message"
        return GitError(f"git failed with exit code {process.returncode}: {detail}.", _REPAIR_FIX)

    def read_records(self, *args: str, index: str = "") -> list[str]:
        """Return the NUL-terminated records that a command with `-z` prints."""
        return split_records(self.run(*args, index=index))

    def spawn_and_read(self, *args: str) -> bytes:
        """Like `run`, but without importing `subprocess`, which is a fifth of the hook's time.

        It skips the health check, so the caller validates the output.
        """
        if sys.platform == "win32":
            return self.run(*args)
        try:
            output = _capture_output([*_GIT_ARGV, "-C", self.root, *args])
        except OSError:
            output = None
        return self.run(*args) if output is None else output  # `run` describes the failure

    def get_head(self) -> str:
        """Return the current commit, or "" before the first commit."""
        return self.query("rev-parse", "--quiet", "--verify", "HEAD")

    def get_merge_heads(self) -> list[str]:
        """Return the commits that an unfinished merge is merging."""
        return (read_text(os.path.join(get_git_directory(self.top), "MERGE_HEAD")) or "").split()

    def list_branches(self) -> tuple[str, ...]:
        """Return the names of the local branches."""
        return tuple(
            self.query("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
        )

    def has_commit(self, commit: str) -> bool:
        """Return whether `commit` exists in this clone."""
        return bool(self.query("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}"))

    def read_blobs(self, names: list[str]) -> list[bytes | None]:
        """Return the content of each named blob, or None if it is absent, using one process."""
        if not names:
            return []
        return parse_batch_output(self.run("cat-file", "--batch", stdin=encode_batch_input(names)))

    def read_text_at(self, commit: str, path: str) -> str | None:
        """Return the text of `path` in `commit`, or None if it is absent."""
        return self.read_texts_at(commit, [path])[0]

    def read_texts_at(self, commit: str, paths: list[str]) -> list[str | None]:
        """Like `read_text_at`, for several paths. An empty `commit` means HEAD."""
        blobs = self.read_blobs([f"{commit or 'HEAD'}:./{path}" for path in paths])
        return [None if blob is None else decode_blob(blob) for blob in blobs]

    def add_worktree(self, top: str, *options: str) -> None:
        """Check out HEAD in a new worktree at `top`."""
        is_new = find_worktree_top(top) != top
        try:
            self.run("worktree", "add", "--quiet", *options, top, "HEAD")
        except MokataError:
            # Git removes what it could not finish, but passes on a post-checkout hook's failure.
            if not (is_new and find_worktree_top(top) == top):
                raise

    def read_local_excludes(self) -> str:
        """Return the ignore rules in `info/exclude`, which are never committed."""
        return read_text(os.path.join(get_common_directory(self.top), "info", "exclude")) or ""

    def find_ignored(self, paths: Iterable[str]) -> set[str]:
        """Return those of `paths` that git ignores."""
        names = join_records(f"./{path}" for path in paths)  # a leading colon would be magic
        output = self.run("check-ignore", "-z", "--stdin", stdin=names, check=False)
        return {name.removeprefix("./") for name in split_records(output)}


def _capture_output(argv: list[str]) -> bytes | None:
    """Return the standard output of `argv`, or None if it exits with an error."""
    read_end, write_end = os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, write_end, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    deadline = time.monotonic() + SHORT_TIMEOUT_SECONDS
    chunks: list[bytes] = []
    with open(read_end, "rb", buffering=0) as pipe:
        with open(write_end, "wb"):
            pid = os.posix_spawnp(argv[0], argv, _build_environment(), file_actions=streams)
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (chunk := pipe.read(io.DEFAULT_BUFFER_SIZE)):
                return None if os.waitpid(pid, 0)[1] else b"".join(chunks)
            chunks.append(chunk)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    raise GitTimeoutError(SHORT_TIMEOUT_SECONDS)


def _build_environment() -> dict[str, str]:
    unset = (*_LOCATION_VARIABLES, *_PATHSPEC_VARIABLES)
    inherited = {name: value for name, value in os.environ.items() if name not in unset}
    # `git replace` could substitute the run's work for the base commit.
    return inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}


def split_records(output: bytes) -> list[str]:
    """Split NUL-terminated output into strings."""
    return os.fsdecode(output).split("\0")[:-1]


def join_records(records: Iterable[str]) -> bytes:
    """Encode `records` as NUL-terminated input."""
    return os.fsencode("".join(f"{record}\0" for record in records))


def encode_batch_input(names: Iterable[str]) -> bytes:
    """Encode object names one per line, for commands such as `git cat-file --batch`."""
    return os.fsencode("".join(name.replace("\n", "?") + "\n" for name in names))


def parse_batch_output(output: bytes) -> list[bytes | None]:
    """Return the blobs in `git cat-file --batch` output, with None for any other entry."""
    stream, blobs = io.BytesIO(output), []
    while header := stream.readline():
        *_, kind, size = header.split()
        content = stream.read(int(size) + 1)[:-1] if size.isdigit() else None
        blobs.append(content if kind == b"blob" else None)
    return blobs


def decode_blob(content: bytes) -> str:
    """Decode a blob as `read_text` would read the same file."""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
