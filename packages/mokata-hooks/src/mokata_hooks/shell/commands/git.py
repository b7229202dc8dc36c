"""Classify git's subcommands, and dispatch those that change the working tree."""

lazy from collections.abc import Callable

from mokata_hooks.shell.budget import GitTimeoutError, contains_mokata
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.state import UNKNOWN, Outcome
lazy from mokata_hooks.shell.commands import git_changes, git_queries, git_tree

READ_ONLY_SUBCOMMANDS = (
    *("status", "log", "diff", "show", "blame", "annotate", "grep", "ls-files", "ls-tree"),
    *("ls-remote", "rev-parse", "rev-list", "describe", "shortlog", "cat-file", "show-ref"),
    *("for-each-ref", "merge-base", "name-rev", "reflog", "whatchanged", "check-ignore"),
    *("count-objects", "diff-tree", "diff-index", "diff-files", "range-diff", "cherry"),
    *("version", "help", "branch", "tag", "remote", "fetch", "add", "--version", "--help"),
)
"""These may change the repository, but never a file of the working tree."""

LISTING_ARGUMENTS = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "config": ("--get", "--list", "-l"),
}
SUBCOMMAND_SIMULATORS: dict[str, Callable[[], Callable[[Call], None]]] = {
    "restore": lambda: git_tree.simulate_git_restore,
    "checkout": lambda: git_tree.simulate_git_checkout,
    "switch": lambda: git_tree.simulate_git_switch,
    "checkout-index": lambda: git_tree.simulate_git_checkout_index,
    "read-tree": lambda: git_tree.simulate_git_read_tree,
    "reset": lambda: git_tree.simulate_git_reset,
    "clean": lambda: git_tree.simulate_git_clean,
    "rm": lambda: git_tree.simulate_git_rm,
    "mv": lambda: git_tree.simulate_git_mv,
    "stash": lambda: git_changes.simulate_git_stash,
    "apply": lambda: git_changes.simulate_git_apply,
    "am": lambda: git_changes.simulate_git_apply,
    "cherry-pick": lambda: git_changes.simulate_git_cherry_pick,
    "revert": lambda: git_changes.simulate_git_cherry_pick,
}
HEAD_PRESERVING_SUBCOMMANDS = (
    "push",
    "config",
    "init",
    "clone",
    "worktree",
    "format-patch",
    "archive",
)


def simulate_git(call: Call) -> Outcome:
    """Parse git's global options and simulate its subcommand."""
    args = call.args[::-1]
    while args and args[-1].startswith("-") and args[-1] not in READ_ONLY_SUBCOMMANDS:
        option = args.pop()
        value = args.pop() if args and option in ("-C", "-c") else ""
        if option == "-C":
            call.cwd = call.resolve_path(value or ".")
        elif option == "-c":
            call.findings.has_unmodeled_effects |= not value.startswith(
                ("color.", "core.quotepath")
            )
        elif option not in ("--no-pager", "-P", "--no-optional-locks"):
            call.findings.runs_git = True
            return call.findings.mark_opaque()
    call.name, call.args = args.pop() if args else "help", args[::-1]
    if call.name in READ_ONLY_SUBCOMMANDS or "".join(call.args[:1]) in LISTING_ARGUMENTS.get(
        call.name, ()
    ):
        return _simulate_read_only(call)
    call.findings.runs_git = True
    if call.name in SUBCOMMAND_SIMULATORS:
        call.findings.has_unmodeled_effects = True
        _analyze_write(call)
        return Outcome()
    if call.name not in HEAD_PRESERVING_SUBCOMMANDS:
        call.findings.has_head_moved = True
    return call.findings.mark_opaque()


def _analyze_write(call: Call) -> None:
    """In a slow repository, changes to tracked files are left to the comparison afterwards."""
    try:
        SUBCOMMAND_SIMULATORS[call.name]()(call)
    except GitTimeoutError:
        removes_ignored_files = call.name == "clean" or not {"-a", "--all"}.isdisjoint(call.args)
        if removes_ignored_files or contains_mokata(call.args):
            raise
        call.findings.mark_opaque()


def _query_output(call: Call) -> str:
    try:
        return git_queries.predict_git_output(call)
    except GitTimeoutError:
        return UNKNOWN


def _simulate_read_only(call: Call) -> Outcome:
    if call.name == "add":
        call.findings.has_index_changed = True
    for arg, next_arg in zip(call.args, [*call.args[1:], ""], strict=False):
        if arg.partition("=")[0] == "--output":
            call.files.write(call.resolve_path(arg.partition("=")[2] or next_arg), UNKNOWN)
        elif arg.startswith(("-O", "--open-files", "--ext-diff", "--upload-pack")):
            call.findings.mark_opaque()
    return Outcome(None, lambda: _query_output(call))
