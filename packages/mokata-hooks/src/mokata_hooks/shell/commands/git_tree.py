"""git commands that restore, remove or move files of the working tree."""

import os

from mokata_hooks.shell.commands import copy, git_queries
from mokata_hooks.shell.commands.fileops import MAX_FILES, remove_tree
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN

ALL_PATHS = [":/"]
CHANGED_NAMES_ARGS = ("diff", "--name-only", "--no-renames", "--no-relative", "-z")
# The options of `git ls-files` that choose among untracked files.
WITH_IGNORED: tuple[str, ...] = ()
WITHOUT_IGNORED: tuple[str, ...] = ("--exclude-standard",)
ONLY_IGNORED: tuple[str, ...] = ("--ignored", "--exclude-standard")


def is_reported_path(path: str, pathspecs: list[str]) -> bool:
    """Report a change to mokata's committed files only if `pathspecs` names them."""
    return "/.mokata/" not in path or any(".mokata" in name for name in pathspecs)


def restore_files(call: Call, revision: str, paths: list[str], removes: bool = True) -> None:
    """Restore tracked files to their content in `revision`, or in the index if it is ""."""
    is_stale = call.findings.has_head_moved and (not revision or revision.startswith(("HEAD", "@")))
    is_stale |= not revision and call.findings.has_index_changed
    if is_stale and revision not in ("", "HEAD"):
        for path in filter(call.files.is_file, map(call.resolve_path, paths)):
            call.files.edit(path, certain=False)
    if is_stale or revision.startswith("-") or UNKNOWN in "".join((revision, *paths)):
        call.files.mark_all_uncertain()
        return
    root = git_queries.find_git_root(call)
    git_args = (*CHANGED_NAMES_ARGS, "--ignore-submodules", *filter(None, [revision]), "--", *paths)
    names = git_queries.query_git_names(call, *git_args)
    names = list(dict.fromkeys(names + git_queries.list_simulated_changes(call, root, paths)))
    names = [name for name in names if is_reported_path(f"{root}/{name}", paths)][:MAX_FILES]
    for name, text in zip(names, git_queries.read_blobs(call, revision, names), strict=True):
        if text is not None:
            call.files.write(f"{root}/{name}", text)
        elif removes:
            call.files.remove(f"{root}/{name}")


def simulate_git_restore(call: Call) -> None:
    """Simulate `git restore`."""
    options = Options(call.args, "-s --source")
    is_staged = options.has("-S --staged")
    if options.has("-p --patch --ours --theirs -m --merge") or not options.operands:
        call.findings.mark_opaque()
    elif not is_staged or options.has("-W --worktree"):
        restore_files(
            call, options.get("-s --source", "HEAD" if is_staged else ""), options.operands
        )
    if is_staged:
        call.findings.has_index_changed = True


def simulate_git_checkout(call: Call) -> None:
    """Simulate `git checkout` of paths or of a branch."""
    options = Options(call.args, "-b -B --orphan")
    operands, revision_count = options.operands, options.separator_index
    has_simple_options = options.has_only("-f --force -q --quiet")
    if has_simple_options and revision_count is None and operands:
        revision_count = int(git_queries.is_revision(call, operands[0]))
    # A name that is neither a revision nor a file is a branch that only a remote has so far.
    if (
        has_simple_options
        and operands[revision_count:]
        and (revision_count or git_queries.query_git(call, "ls-files", "--", *operands))
    ):
        restore_files(
            call, operands[0] if revision_count else "", operands[revision_count:], removes=False
        )
    elif not operands and options.has("-f --force"):
        restore_files(call, "HEAD", ALL_PATHS)
    else:
        _change_branch(call, options, creates=options.has("-b -B"))


def simulate_git_switch(call: Call) -> None:
    """Simulate `git switch`."""
    create_options = "-c -C --create --force-create"
    options = Options(call.args, create_options + " --orphan")
    _change_branch(call, options, creates=options.has(create_options))


def _change_branch(call: Call, options: Options, creates: bool) -> None:
    """Report only discarded edits: the other branch's content is not this command's write."""
    # Without a start point, `switch -f -c` keeps edits, unlike `checkout -f -b`.
    keeps_edits = call.name == "switch" and not options.operands
    discards_edits = options.has("-f --force --discard-changes") and not keeps_edits
    if discards_edits and not call.findings.has_head_moved:
        names = git_queries.query_git_names(call, *CHANGED_NAMES_ARGS, "HEAD", "--")[:MAX_FILES]
        edited = [f":(top,literal){name}" for name in names if is_reported_path(f"/{name}", [])]
        revision = (options.operands or ["HEAD"])[0]
        if edited and git_queries.is_revision(call, revision):
            restore_files(call, revision, edited)
    # A new branch starts at the same commit.
    if options.operands or not creates:
        call.findings.has_head_moved = True
    call.findings.mark_opaque()


def simulate_git_checkout_index(call: Call) -> None:
    """Simulate `git checkout-index --force`."""
    options = Options(call.args)
    paths = ["."] if options.has("-a --all") else options.operands
    if paths and options.has("-f --force") and options.has_only("-f --force -a --all -q -u"):
        restore_files(call, "", paths, removes=False)
    else:
        call.findings.mark_opaque()


def simulate_git_read_tree(call: Call) -> None:
    """Simulate `git read-tree -u --reset`."""
    options = Options(call.args)
    if options.has("-u") and options.has("--reset") and options.has_only("-u --reset"):
        restore_files(call, (options.operands or ["HEAD"])[-1], ALL_PATHS)
    else:
        call.findings.mark_opaque()
    call.findings.has_index_changed = True


def simulate_git_reset(call: Call) -> None:
    """Simulate `git reset`."""
    options = Options(call.args)
    revision = (options.operands or ["HEAD"])[0]
    if options.has("--hard") and not _is_upstream(call, revision):
        restore_files(call, revision, ALL_PATHS)
    elif options.has("--hard --merge --keep"):
        call.findings.mark_opaque()
    if revision != "HEAD" and not call.files.exists(call.resolve_path(revision)):
        call.findings.has_head_moved = True
    if not options.has("--hard"):
        call.findings.has_index_changed = True


def _is_upstream(call: Call, revision: str) -> bool:
    """A reset to a remote branch is like a pull: its changes are not this command's writes."""
    if revision == "HEAD" or revision.startswith("-"):
        return False
    full_name = git_queries.query_git(call, "rev-parse", "--symbolic-full-name", revision)
    return full_name is None or full_name.startswith((b"refs/remotes/", b"FETCH_HEAD"))


def list_untracked(
    call: Call, paths: list[str], ignored: tuple[str, ...], groups_directories: bool = False
) -> list[str]:
    """List untracked paths. With `groups_directories`, a trailing slash marks a directory."""
    flags = (*ignored, "--directory") if groups_directories else ignored
    names = git_queries.query_git_names(call, "ls-files", "-z", "-o", *flags, "--", *paths)
    cwd = call.resolve_path(".")
    untracked = [
        call.resolve_path(name.rstrip("/"), follow=False) + "/" * name.endswith("/")
        for name in names
    ]
    if ignored != ONLY_IGNORED and paths in (["."], ALL_PATHS):
        created = [path for path in call.files.texts if not os.path.lexists(path)]
        untracked += [path for path in created if path.startswith(cwd + "/")]
    return untracked


def simulate_git_clean(call: Call) -> None:
    """Simulate `git clean`."""
    options = Options(call.args, "-e --exclude")
    if options.has("-n --dry-run -i --interactive") or not options.has("-f --force"):
        return
    ignored = ONLY_IGNORED if options.has("-X") else WITHOUT_IGNORED
    ignored = WITH_IGNORED if options.has("-x") else ignored
    exclusions = [
        f":(exclude,glob)**/{pattern.strip('/')}" for pattern in options.get_all("-e --exclude")
    ]
    exclusions += [pattern + "/**" for pattern in exclusions]
    for path in list_untracked(
        call, (options.operands or ["."]) + exclusions, ignored, groups_directories=True
    ):
        if not path.endswith("/"):
            call.files.remove(path)
        elif not (options.has("-d") or options.operands) or os.path.exists(path + ".git"):
            continue
        elif ignored == WITH_IGNORED and not exclusions:
            remove_tree(call, path[:-1])
        else:
            for file in list_untracked(call, [path, *exclusions], ignored)[:MAX_FILES]:
                call.files.remove(file)


def simulate_git_rm(call: Call) -> None:
    """Simulate `git rm`."""
    options = Options(call.args)
    call.findings.has_index_changed = True
    if options.operands and not options.has("--cached -n --dry-run"):
        names = git_queries.query_git_names(call, "ls-files", "-z", "--", *options.operands)
        for name in names[:MAX_FILES] or options.operands:
            if not call.files.is_directory(call.resolve_path(name)):
                call.files.remove(call.resolve_path(name, follow=False))


def simulate_git_mv(call: Call) -> None:
    """Simulate `git mv`."""
    options = Options(call.args)
    call.findings.has_index_changed = True
    if not options.has("-n --dry-run"):
        call.args = ["--", *options.operands]
        copy.simulate_mv(call)
