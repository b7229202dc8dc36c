"""git commands that bring changes into the working tree: patches, stashes and single commits."""

from mokata_hooks.shell.commands import git_queries, git_tree
from mokata_hooks.shell.commands.patch import apply_diffs, strip_components
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.globs import matches_glob
from mokata_hooks.shell.options import Options, parse_int
from mokata_hooks.shell.state import UNKNOWN
from mokata_hooks.shell.virtual_fs import Stash

REPORT_OPTIONS = "--check --stat --numstat --summary --cached"
RESUME_OPTIONS = "--abort --continue --skip --quit --show-current-patch"


def simulate_git_apply(call: Call) -> None:
    """Simulate `git apply` and `git am`."""
    options = Options(call.args, "-p -C --directory --include --exclude --whitespace")
    if options.has(RESUME_OPTIONS):
        call.findings.mark_opaque()
    if options.has(f"{REPORT_OPTIONS} {RESUME_OPTIONS}") and not options.has("--apply"):
        return
    strip_count = parse_int(options.get("-p"))
    cwd = call.resolve_path(".")
    for source in options.operands or ["-"]:
        text = call.read(source)
        # The names of git's own diffs start at the top; those of others, where the command runs.
        root = git_queries.find_git_root(call) if "diff --git " in text else cwd
        root = cwd if UNKNOWN in root else root

        def resolve_name(name: str, root: str = root) -> str:
            name = strip_components(name, 1 if strip_count is None else strip_count)
            path = call.resolve_path(
                f"{root}/{options.get('--directory', '.')}/{name}", follow=False
            )
            is_included = any(
                matches_glob(pattern, name) for pattern in options.get_all("--include") or ["*"]
            )
            is_included &= not any(
                matches_glob(pattern, name) for pattern in options.get_all("--exclude")
            )
            return path if is_included and (call.name == "am" or path.startswith(cwd + "/")) else ""

        apply_diffs(call, text, resolve_name, options.has("-R --reverse"))
    if call.name == "am":
        call.findings.has_head_moved = True


def _apply_git_diff(call: Call, *git_args: str, reverse: bool = False) -> None:
    """Apply the diff that git prints for `git_args`."""
    root = git_queries.find_git_root(call)
    prefixes = ("--src-prefix=a/", "--dst-prefix=b/", "--no-renames", "--no-relative")
    diff = git_queries.query_git(
        call, git_args[0], *git_queries.PLAIN_DIFF_OPTIONS, *prefixes, *git_args[1:], "--"
    )

    def resolve_name(name: str) -> str:
        path = f"{root}/{strip_components(name, 1)}"
        return path if git_tree.is_reported_path(path, []) else ""

    apply_diffs(call, git_queries.decode_git_output(diff), resolve_name, reverse)


def simulate_git_cherry_pick(call: Call) -> None:
    """Simulate `git cherry-pick` and `git revert`."""
    options = Options(call.args, "-m --mainline -X --strategy --strategy-option")
    is_revert = call.name == "revert"
    for revision in options.operands:
        is_stale = call.findings.has_head_moved and revision.startswith(("HEAD", "@"))
        if not is_stale and not revision.startswith("-"):
            first, dots, last = revision.partition("..")
            endpoints = (f"{first}...{last}",) if dots else (revision + "^", revision)
            _apply_git_diff(call, "diff", *endpoints, reverse=is_revert)
    call.findings.has_head_moved = True
    call.findings.mark_opaque()


def simulate_git_stash(call: Call) -> None:
    """Simulate `git stash` and its subcommands."""
    options = Options(call.args, "-m --message")
    subcommand, *rest = (
        options.operands if options.operands and options.separator_index != 0 else ["push"]
    )
    stashes = call.findings.stashes
    if subcommand in ("push", "save") and not options.has("-p --patch -S --staged"):
        paths = (
            []
            if subcommand == "save"
            else options.operands
            if options.separator_index == 0
            else rest
        )
        stashes.append(_push_stash(call, options, paths or git_tree.ALL_PATHS))
    elif subcommand in ("pop", "apply") and stashes and rest in ([], ["0"], ["stash@{0}"]):
        _apply_stash(call, stashes.pop() if subcommand == "pop" else stashes[-1])
    elif subcommand in ("pop", "apply"):
        name = (rest or ["0"])[0]
        name = f"stash@{{{name}}}" if name.isdigit() else name
        if git_queries.is_revision(call, name):
            _apply_git_diff(call, "diff", name + "^1", name)
        if git_queries.is_revision(call, name + "^3"):
            _apply_git_diff(call, "show", "--format=", name + "^3")
    elif subcommand not in ("drop", "clear"):
        call.findings.mark_opaque()


def _push_stash(call: Call, options: Options, paths: list[str]) -> Stash:
    files = call.files
    before = dict(files.texts)
    git_tree.restore_files(call, "" if options.has("-k --keep-index") else "HEAD", paths)
    if options.has("-u --include-untracked -a --all"):
        ignored = git_tree.WITH_IGNORED if options.has("-a --all") else git_tree.WITHOUT_IGNORED
        for path in git_tree.list_untracked(call, paths, ignored):
            if git_tree.is_reported_path(path, paths) or "/temp_local/" in path:
                files.remove(path)
    return Stash(tuple(path for path, _ in files.texts.items() - before.items()), before)


def _apply_stash(call: Call, stash: Stash) -> None:
    for path in stash.paths:
        if path in stash.previous_texts:
            call.files.texts[path] = stash.previous_texts[path]
        else:
            call.files.texts.pop(path, None)
